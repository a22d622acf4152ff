"""Where the trace goes, and what happens when it cannot."""

import pytest
from support import LARGE, SMALL_DISK, Trace, both_heaps, needs_root


def test_earlier_trace_is_kept_as_old(sonde):
    for word in ("first", "second", "third"):
        sonde.record(["echo", word], "-o", "named.sonde")
    assert "third" in Trace(sonde, "named.sonde").info()["command"]
    assert "second" in Trace(sonde, "named.sonde.old").info()["command"]
    assert not sonde.trace.path.exists()


@pytest.mark.parametrize("command, status", [("no-such-command", 127), ("/etc/passwd", 126)])
def test_command_that_cannot_start_leaves_earlier_traces_alone(sonde, command, status):
    sonde.record(["echo", "first"])
    sonde.record(["echo", "second"])
    earlier = {path: path.read_bytes() for path in sonde.directory.glob("*.sonde*")}
    assert command in sonde.record([command], status=status).run.stderr
    assert {path: path.read_bytes() for path in sonde.directory.glob("*.sonde*")} == earlier


@pytest.mark.parametrize("path", ["missing/out.sonde", "read-only/out.sonde", "read-only"])
def test_unwritable_path_fails_before_the_program_starts(sonde, path):
    (sonde.directory / "read-only").mkdir(0o555)
    assert path in sonde.record(["touch", "ran"], "-o", path, status=1).run.stderr
    assert not (sonde.directory / "ran").exists()
    assert (sonde.directory / "read-only").is_dir()


def fill_the_disk(sonde, running, path, complaint):
    """The first block is on the disk before it fills, and the program outlives the recording."""
    trace = Trace(sonde, path)
    running.read("pid")
    running.ask("hold", 1)
    trace.await_value("inuse_space", "hold", LARGE)
    while complaint not in running.errors.read_text():
        running.ask("churn", 20000)
    running.ask("churn", 1000000)
    assert not trace.info()["complete"]
    assert trace.profile("inuse_space").flat("hold") == LARGE
    running.finish(7)


dense_heaps = pytest.mark.parametrize("heap", ["--heap-interval=1KiB", "--heap=exact"])


@dense_heaps
def test_file_size_limit_ends_only_the_recording(sonde, puppet, heap):
    running = sonde.start_recording(puppet, heap, before=["prlimit", "--fsize=400000"])
    fill_the_disk(sonde, running, sonde.trace.path, "File too large")


@needs_root
@dense_heaps
def test_full_disk_ends_only_the_recording(sonde, puppet, heap):
    running = sonde.start_recording(puppet, heap, "-o", "small/out.sonde", before=SMALL_DISK)
    fill_the_disk(sonde, running, f"/proc/{running.pid}/cwd/small/out.sonde", "No space left")


@both_heaps
def test_tiny_file_size_limit_does_not_kill_the_program(sonde, stage, heap):
    trace = sonde.record([stage.build("chain.c")], heap, before=["prlimit", "--fsize=65536"])
    assert any("heap not seen" in warning for warning in trace.info()["warnings"])
