"""What --help shows works, and the docs lead somewhere."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]

# These need a program or a server, and have tests of their own.
RUNNING = {"record", "web", "ctl"}


def helps(sonde):
    overview = sonde.run([sonde.path, "--help"]).stdout
    verbs = re.findall(r"^  (\w+) ", overview.split("Verbs:")[1].split("\n\n")[0], re.M)
    assert {"summary", "top", "doctor", *RUNNING} <= set(verbs)
    return {verb: sonde.run([sonde.path, verb, "--help"]).stdout for verb in verbs}


def test_every_example_works(sonde, stage):
    trace = sonde.record([stage.instrumented("help_subject.c")])
    for name in "server", "old", "new", "main", "branch":
        shutil.copyfile(trace.path, sonde.directory / f"{name}.sonde")
    for name in "cpu", "heap", "old", "new":
        measure = "cpu" if name == "cpu" else "alloc_space"
        trace.text("proto", f"--sample_index={measure}", "-o", f"{name}.pb.gz")
    [routine] = trace.json("disasm", "^checksum$")["routines"]
    stand_ins = {
        "4242": str(trace.info()["processes"][0]["pid"]),
        "0x11a0": str(routine["instructions"][0]["address"]),
        r"main\.handle": "handle",
    }

    failures = {}
    for verb, text in helps(sonde).items():
        examples = text.partition("\nExamples:\n")[2].splitlines()
        assert examples, verb
        for example in [] if verb in RUNNING else examples:
            # Without the viewer that may follow.
            command = re.sub(r"(sonde .*?) (&&|\|) .*", r"\1", example)
            for placeholder, value in stand_ins.items():
                command = command.replace(placeholder, value)
            script = f'PATH="{stage.path}:$PATH"; {command}'
            outcome = sonde.run(["sh", "-c", script], status=None)
            if outcome.status:
                failures[example] = outcome.stderr
    assert list(failures.values()) == ["sonde: no garbage collector was seen\n"], failures


def test_no_verb_lists_an_option_that_it_refuses(sonde):
    texts = helps(sonde)
    for verb in "summary", "info", "memory", "chrome":
        assert "--zone" not in texts[verb] and "--thread" in texts[verb]
    assert "--pool" not in texts["memory"] and "--diff-base" not in texts["check"]
    assert all(f"--{name}" in texts["top"] for name in ("zone", "pool", "diff-base"))


def test_p_chooses_a_process_in_reports_too(sonde):
    trace = sonde.record(["sh", "-c", "/bin/true; /bin/true"])
    pid = trace.info()["processes"][1]["pid"]
    assert [process["pid"] for process in trace.json("info", "-p", str(pid))["processes"]] == [pid]


def test_links_in_the_docs_lead_to_pages_and_headings():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                names = [
                    re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-") for name in headings
                ]
                assert anchor in names, (page.name, path, anchor)
