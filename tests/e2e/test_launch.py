"""`sonde record` stands between the user and the program without being in the way."""

import os
import signal

import pytest
from support import LARGE, both_heaps, both_samplers, every_mode, has_ended, wait_until


@every_mode
def test_input_output_and_status_pass_through(sonde):
    script = "cat; echo complaint >&2; exit 42"
    run = sonde.record(["sh", "-c", script], stdin="one\ntwo", status=42).run
    assert run.stdout == "one\ntwo"
    assert [line for line in run.stderr.splitlines() if "sonde" not in line] == ["complaint"]


def test_arguments_after_the_command_belong_to_it(sonde):
    words = ["", "two words", "--quiet", "-o", "*"]
    run = sonde.run([sonde.path, "record", "printf", "<%s>", *words])
    assert run.stdout == "".join(f"<{word}>" for word in words)


def test_summary_goes_to_standard_error_unless_quiet(sonde, stage):
    command = [stage.build("chain.c")]
    run = sonde.run([sonde.path, "record", "--", *command])
    assert run.stdout == ""
    assert "inner" in run.stderr
    assert sonde.run([sonde.path, "summary"]).stdout in run.stderr
    assert "inner" not in sonde.record(command).run.stderr


@pytest.mark.parametrize(
    "probe",
    [
        "exec grep -E '^(SigBlk|SigIgn|Umask|Cpus_allowed|NoNewPrivs):' /proc/self/status",
        "exec cat /proc/self/limits",
        "exec ls /proc/self/fd",
        "env | grep -Ev '^(LD_PRELOAD|SONDE_[A-Z]*)=' | sort; nice; pwd",
    ],
    ids=["signals", "limits", "descriptors", "environment"],
)
@both_samplers
def test_program_inherits_what_it_would_have(sonde, probe):
    before = ["prlimit", "--nofile=500:", "env", "--ignore-signal=HUP,PIPE", "--block-signal=USR1"]
    command = ["bash", "-c", probe]
    assert (
        sonde.record(command, before=before).run.stdout == sonde.run(command, before=before).stdout
    )


def test_status_survives_an_ignored_sigchld(sonde):
    before = ["env", "--ignore-signal=CHLD"]
    command = ["grep", "SigIgn", "/proc/self/status", "missing"]
    plain = sonde.run(command, before=before, status=2)
    assert sonde.record(command, before=before, status=2).run.stdout == plain.stdout


def test_closed_output_stays_closed(sonde):
    before = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-"]
    script = "! test -e /proc/$$/fd/0 && ! test -e /proc/$$/fd/1 && ! test -e /proc/$$/fd/2"
    assert sonde.record(["sh", "-c", script], before=before).info()["complete"]


def test_reader_sees_the_end_of_output_when_the_program_closes_it(sonde):
    running = sonde.start_recording(["sh", "-c", "echo last; exec >&-; read line; true"])
    assert running.process.stdout.read() == "last\n"
    assert running.process.poll() is None
    running.process.stdin.close()
    assert running.process.wait() == 0


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "USR1", "USR2"])
def test_signal_to_the_recorder_is_passed_on_once(sonde, puppet, name):
    number = signal.Signals[f"SIG{name}"]
    running = sonde.start_recording(puppet, before=["env", "--default-signal"])
    running.read("pid")
    running.ask("catch", number)
    os.kill(running.pid, number)
    assert running.ask("count", 200) == 1
    running.finish(7)


@pytest.fixture
def terminal():
    """A pseudo-terminal's two ends, and the command that makes it the controlling one."""
    keyboard, device = os.openpty()
    os.fchmod(device, 0o666)
    yield keyboard, [
        "env",
        "--default-signal",
        "sh",
        "-c",
        f': <>{os.ttyname(device)}; exec "$@"',
        "-",
    ]
    os.close(keyboard)
    os.close(device)


def test_program_reads_from_the_terminal(sonde, terminal):
    keyboard, before = terminal
    command = ["sh", "-c", "stty -g </dev/tty; head -n 1 /dev/tty"]
    os.write(keyboard, b"typed\n")
    plain = sonde.run(command, before=before)
    os.write(keyboard, b"typed\n")
    assert sonde.record(command, before=before).run.stdout == plain.stdout


def test_control_c_reaches_the_program_once(sonde, puppet, terminal):
    keyboard, before = terminal
    running = sonde.start_recording(puppet, before=before)
    running.read("pid")
    running.ask("catch", signal.SIGINT)
    os.write(keyboard, b"\x03")
    assert running.ask("count", 200) == 1
    running.finish(7)
    assert sonde.trace.info()["complete"]


@every_mode
@both_heaps
def test_daemon_that_closes_everything_is_recorded_to_its_end(sonde, stage, heap):
    trace = sonde.record([stage.build("sensitive.c"), "daemonize"], heap, status=3)
    assert [(sonde.directory / f"file-{fd}").read_text() for fd in range(16)] == ["intact"] * 16
    assert trace.profile("alloc_space").flat("daemonize", "work") == 2 * LARGE
    assert trace.profile("cpu").cum("daemonize", "work") == pytest.approx(400e6, rel=0.1)
    assert len(trace.info()["processes"]) == 4


def test_interrupt_after_the_first_process_ends_only_the_recording(sonde, puppet):
    command = ["sh", "-c", f"exec 3<&0; {puppet[0]} <&3 & exit 5"]
    running = sonde.start_recording(command, before=["env", "--default-signal"])
    daemon = running.read("pid")
    running.ask("hold", 1)
    wait_until(lambda: "Ctrl-C" in running.errors.read_text())
    os.kill(running.pid, signal.SIGINT)
    assert running.process.wait() == 5
    assert running.ask("hold", 1) == 1
    assert sonde.trace.profile("inuse_space").flat("hold") == LARGE
    running.finish(5)
    wait_until(lambda: has_ended(daemon))


@pytest.mark.parametrize(
    "options",
    [
        ["record"],
        ["record", "--heap=everything", "--", "touch", "ran"],
        ["record", "--heap-interval=0", "--", "touch", "ran"],
        ["record", "--heap-interval=5parsecs", "--", "touch", "ran"],
        ["record", "--frequency=-1", "--", "touch", "ran"],
        ["record", "--no-such-option", "--", "touch", "ran"],
    ],
    ids=" ".join,
)
def test_wrong_usage_runs_nothing(sonde, options):
    run = sonde.run([sonde.path, *options], status=2)
    assert run.stderr and not run.stdout
    assert not (sonde.directory / "ran").exists() and not sonde.trace.path.exists()
