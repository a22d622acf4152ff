"""The interactive shell, and pprof's way of spelling a command line."""

import os
import pty

import pytest

FOLDED = "main;parse;lex 50\nmain;parse 20\nmain;paint 25\nmain;std::sort 5\n"


@pytest.fixture
def profile(sonde):
    (sonde.directory / "stacks.txt").write_text(FOLDED)
    return "stacks.txt"


def rows(text):
    return text.partition("cum%")[2]


@pytest.mark.parametrize(
    "commands, flags",
    [
        ("top", ["-top"]),
        ("top2 -cum", ["-top", "-cum", "-nodecount=2"]),
        ("text 3 parse -lex", ["-text", "-nodecount", "3", "-focus=parse", "-ignore", "lex"]),
        ("hide = parse //: why\r\nsort=cum\r\n\r\ntree", ["-tree", "-hide=parse", "-cum"]),
        ("focus=paint\n:\ntop", ["-top"]),
        (
            "focus=paint\nrelative_percentages\ntop",
            ["-top", "-focus=paint", "-relative_percentages"],
        ),
        ("peek ^parse", ["-peek", "^parse"]),
        ("nodecount=many\nsample_index=none\ntop\nquit\ntree", ["-top"]),
    ],
)
def test_commands_equal_flags(sonde, profile, commands, flags):
    shown = sonde.run([sonde.path, profile], stdin=commands).stdout
    assert rows(shown) == rows(sonde.run([sonde.path, *flags, profile]).stdout) != ""


def test_a_command_leaves_the_profile_and_the_options_as_they_were(sonde, profile):
    sonde.run([sonde.path, profile], stdin="top >a\ntop 1 lex --hide=lex > b\ntop >c\nproto\n")
    first, second, third = ((sonde.directory / name).read_text() for name in "abc")
    assert first == third != second
    assert rows(sonde.run([sonde.path, "top", "profile001.pb.gz"]).stdout) == rows(first)


def test_mistakes_are_told_and_the_shell_goes_on(sonde, profile):
    lines = f"tpo\nlist\nfocus x\ntop (\ntop >{profile}\nhtml\ntop --from=2s --to=1s\no\n"
    run = sonde.run([sonde.path, profile], stdin=lines)
    for complaint in "'tpo'", "REGEX", "focus=x", "focus", "overwrite", "`sonde html`", "later":
        assert complaint in run.stderr
    assert "nodefraction" in run.stdout
    assert (sonde.directory / profile).read_text() == FOLDED


def test_a_trace_has_every_measure_and_report(sonde, stage):
    sonde.record([stage.build("stages.c"), 50, 50])
    shown = sonde.run([sonde.path, "shell"], stdin="wall\nfolded stage\ninfo\n").stdout
    assert shown.startswith(sonde.trace.text("folded", "--sample_index=wall", "--focus=stage"))
    assert shown.endswith(sonde.trace.text("info"))


def type_on_terminal(sonde, profile, *lines):
    """Types each line at a prompt, and returns all that the terminal showed."""
    ours, theirs = pty.openpty()
    running = sonde.start([sonde.path, profile], stdin=theirs, stdout=theirs, env={"TERM": "vt100"})
    shown = b""
    for count, line in enumerate([*lines, "quit\n"], start=1):
        while (b"\n" + shown).count(b"\n(sonde) ") < count:
            shown += os.read(ours, 4096)
        os.write(ours, line.encode())
    running.finish()
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def test_completion_and_history(sonde, profile):
    assert "main;std::sort 5" in type_on_terminal(sonde, profile, "fold\tstd:\t\n")
    again = type_on_terminal(sonde, profile, "\x10\x10\n")  # Ctrl-P, past "quit"
    assert "main;std::sort 5" in again and "paint" not in again


@pytest.mark.parametrize("flag", ["-kcachegrind", "-gv", "-symbolize=remote", "-no_such_flag"])
def test_what_we_lack_is_refused_by_name(sonde, profile, flag):
    assert flag in sonde.run([sonde.path, "-top", flag, profile], status=2).stderr
