"""`record --rotate` and `--last`, and reports on the files that they write."""

import http.client
import json
import os
import re
import signal
from pathlib import Path

import pytest
from pyroscope import Pyroscope, sums
from served import Served, serve
from support import LARGE, SMALL_DISK, Profile, Trace, both_samplers, has_ended, needs_root
from support import wait_until

SECOND = 10**9
FAST = "--rotate=100ms"
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
needs_reaped_status = pytest.mark.skipif(
    KERNEL < (6, 16), reason="the kernel keeps no status of a reaped process"
)


def files(sonde, stem="recording"):
    return sorted(sonde.directory.glob(f"{stem}.2*.sonde"))


def number(path):
    return int(path.name.split(".")[-2])


def await_files(sonde, count, stem="recording"):
    """Returns when the latest run has begun so many more."""

    def newest():
        return number(wait_until(lambda: files(sonde, stem))[-1])

    wanted = newest() + count
    wait_until(lambda: newest() >= wanted)


def report(sonde, *words, status=0):
    return sonde.run([sonde.path, *words], status=status)


def profile(sonde, measure, paths):
    return Profile.parse(report(sonde, "folded", f"--sample_index={measure}", *paths).stdout)


def info(sonde, paths):
    return json.loads(report(sonde, "info", "--json", *paths).stdout)


def record_two_holds(sonde, puppet):
    running = sonde.start_recording(puppet, FAST, "--heap=exact", "--stats-interval=100ms")
    running.read("pid")
    for count in 3, 2:
        running.ask("hold", count)
        running.ask("churn", 1000)
        running.ask("burn", 50)
        await_files(sonde, 3)
    return running.finish(7), files(sonde)


@both_samplers
def test_each_file_stands_alone_and_together_they_are_one_recording(sonde, puppet):
    outcome, paths = record_two_holds(sonde, puppet)
    assert not sonde.trace.path.exists()
    assert all(path.stat().st_mode & 0o777 == 0o600 for path in paths)
    infos = [info(sonde, [path]) for path in paths]
    assert all(one["complete"] for one in infos)
    for measure in "cpu", "alloc_objects":
        alone = [profile(sonde, measure, [path]) for path in paths]
        joined = profile(sonde, measure, paths[::-1])
        assert {name for one in alone for name in one.names} == set(joined.names)
        assert sum(one.total for one in alone) == joined.total
    for chosen in paths[-1:], paths[::-1], [sonde.trace.path]:
        assert profile(sonde, "inuse_space", chosen).flat("main", "hold") == 5 * LARGE
    assert profile(sonde, "alloc_objects", paths).flat("churn") == 2000
    assert profile(sonde, "alloc_objects", paths[-1:]).flat("hold") == 0

    whole = info(sonde, paths[::-1])
    assert whole["complete"] and whole["segments"] == len(paths)
    # A sampled wait may end a moment after its file.
    durations = [one["duration_ns"] for one in infos]
    assert sum(durations) - max(durations) < whole["duration_ns"] <= sum(durations)
    printed = [line for line in outcome.stderr.splitlines() if not line.startswith("sonde:")]
    assert report(sonde, "stats", *paths[::-1]).stdout.splitlines() == printed
    for verb in "summary", "leaks", "memory", "waits", "allocs", "messages", "top":
        assert "incomplete" not in report(sonde, verb, *paths).stdout
    assert serve(sonde, *paths).api("info")["duration_ns"] == whole["duration_ns"]


def test_a_late_file_has_what_was_open_before_it(sonde, stage):
    running = sonde.start_recording([stage.instrumented("eventful.c")], "--rotate=200ms")
    running.read("ready")
    await_files(sonde, 4)
    late = Trace(sonde, files(sonde)[-2])
    running.finish()
    paths = files(sonde)
    duration_ns = late.info()["duration_ns"]

    assert late.profile("zone_time").cum("queue") == pytest.approx(duration_ns, rel=0.01)
    assert late.profile("wait").total >= duration_ns
    assert late.profile("inuse_space", "--pool=cache").total > 0
    assert "cells" in late.text("gc") and "cells" in report(sonde, "gc", *paths).stdout
    assert profile(sonde, "zone_calls", paths).flat("queue") == 1


def test_suggested_commands_name_the_same_files(sonde, puppet):
    running = sonde.start_recording(puppet, FAST)
    await_files(sonde, 6)
    running.finish(status=7)
    names = [path.name for path in files(sonde)]
    for given, is_short in (names, True), (names[1:], False):
        words = re.search(r"more: sonde \w+ (.*)", report(sonde, "summary", *given).stdout)[1]
        expanded = sonde.run(["sh", "-c", f"echo {words}"]).stdout.split()
        assert [word for word in expanded if word.endswith(".sonde")] == given
        assert ("*" in words) == is_short


def test_repeated_and_missing_files_are_said_and_miscount_nothing(sonde, puppet):
    _, paths = record_two_holds(sonde, puppet)
    assert profile(sonde, "alloc_objects", paths + paths[:2]).flat("churn") == 2000
    assert "2 files repeated" in report(sonde, "summary", *paths, *paths[:2]).stdout

    some = paths[:-2] + paths[-1:]
    assert profile(sonde, "alloc_objects", some).flat("churn") == 2000
    assert profile(sonde, "inuse_space", some).flat("hold") == 5 * LARGE
    for verb in "top", "leaks":
        assert "files are missing" in report(sonde, verb, *some).stdout
    early = [f"--to={info(sonde, paths[:-2])['duration_ns']}ns", *some]
    summary = json.loads(report(sonde, "summary", "--json", *early).stdout)
    page = report(sonde, "html", *early).stdout.partition('"summary":')[2]
    assert json.JSONDecoder().raw_decode(page)[0]["duration_ns"] == summary["duration_ns"]

    sonde.record(puppet, FAST, "--heap=exact", stdin="churn 500\n", status=7)
    assert profile(sonde, "alloc_objects", files(sonde)).flat("churn") == 2500
    assert "of another run" in report(sonde, "leaks", *files(sonde), status=2).stderr
    assert profile(sonde, "alloc_objects", [sonde.trace.path]).flat("churn") == 500


def test_files_keep_to_their_size_and_number(sonde, puppet):
    running = sonde.start_recording(puppet, "--rotate=64KiB", "--keep=3", "--heap=exact")
    running.read("pid")
    running.ask("hold", 1)
    while not files(sonde) or number(files(sonde)[-1]) < 5:
        running.ask("churn", 5000)
    running.finish(7)
    paths = files(sonde)
    assert [number(path) - number(paths[0]) for path in paths] == [0, 1, 2]
    assert all(path.stat().st_size >= 64 << 10 for path in paths[:2])
    assert profile(sonde, "inuse_space", paths[:1]).flat("hold") == LARGE


def test_restarts_stay_bounded_and_keep_the_run_that_was_killed(sonde, puppet):
    foreign = sonde.directory / "recording.20010101T000000Z.000001.sonde"
    sonde.run(["sh", "-c", f"echo notes > {foreign}"])
    running = sonde.start_recording(puppet, FAST, "--keep=2")
    running.read("pid")
    running.ask("hold", 3)
    await_files(sonde, 3)
    running.kill()
    killed = files(sonde)[1:][-2:]

    for _ in range(4):
        sonde.record(["true"], "--rotate=1h", "--keep=2")
    paths = files(sonde)
    assert paths[:3] == [foreign, *killed] and len(paths) == 3 + 2 + 1
    for path in killed:
        assert profile(sonde, "inuse_space", [path]).total >= 3 * LARGE


def await_told(running, text):
    wait_until(lambda: text in running.errors.read_text())


def start_and_take_the_folder_away(sonde, puppet, *options):
    sonde.run(["mkdir", "out"])
    running = sonde.start_recording(puppet, *options, "--heap=exact", "-o", "out/recording.sonde")
    pid = running.read("pid")
    running.ask("hold", 3)
    (sonde.directory / "out").rename(sonde.directory / "away")
    await_told(running, "No such file or directory")
    return running, pid


def test_the_recording_goes_on_when_its_folder_is_back(sonde, puppet):
    running, pid = start_and_take_the_folder_away(sonde, puppet, FAST, "--stats-interval=100ms")
    running.ask("hold", 2)
    running.ask("churn", 1000)
    for request in ["mark", "lost"], ["snapshot", "now.sonde"]:
        assert "cannot write its trace" in report(sonde, "ctl", pid, *request, status=1).stderr
    line_count = running.errors.read_text().count("\n")
    wait_until(lambda: running.errors.read_text().count("\n") > line_count + 3)
    (sonde.directory / "away").rename(sonde.directory / "out")
    await_told(running, "the recording goes on")
    running.ask("churn", 500)
    told = running.finish(7).stderr

    paths = files(sonde, "out/recording")
    assert number(paths[-1]) == len(paths) + 1
    assert profile(sonde, "alloc_objects", paths).flat("churn") == 500
    assert profile(sonde, "inuse_space", paths).flat("hold") == 5 * LARGE
    notes = report(sonde, "summary", *paths).stdout
    assert "1 gap" in notes and "could not be written" in notes
    assert told.count("cannot write") == 1


def test_keep_and_a_pusher_go_on_after_a_gap(sonde, puppet):
    server = Pyroscope().start()
    try:
        options = FAST, "--keep=2", f"--push={server.url}"
        running, _ = start_and_take_the_folder_away(sonde, puppet, *options)
        running.ask("hold", 2)
        (sonde.directory / "away").rename(sonde.directory / "out")
        await_told(running, "the recording goes on")
        await_files(sonde, 2, "out/recording")
        running.finish(7)
    finally:
        server.stop()
    paths = files(sonde, "out/recording")
    assert len(paths) == 2 and info(sonde, paths)["complete"]
    assert profile(sonde, "inuse_space", paths).flat("hold") == 5 * LARGE
    assert sums(server.of("memory")[-1:], 3).total() >= 5 * LARGE


@needs_reaped_status
def test_a_crash_that_cannot_be_written_is_told(sonde, puppet):
    command = ["sh", "-c", '"$0"; read _', *puppet]
    running, pid = start_and_take_the_folder_away(sonde, command, "--last=1s")
    os.kill(pid, signal.SIGSEGV)
    await_told(running, "SIGSEGV; there is no snapshot")
    running.finish(None)


def fill_small_disk(running):
    folder = Path(f"/proc/{running.pid}/cwd/small")
    with pytest.raises(OSError, match="No space"):
        (folder / "ballast").write_bytes(bytes(1 << 20))
    while "No space left" not in running.errors.read_text():
        running.ask("churn", 5000)
    return folder


@needs_root
@pytest.mark.parametrize("bound", ["--rotate=1h", "--last=1h"])
def test_the_recording_and_its_readers_go_on_after_a_full_disk(sonde, puppet, bound):
    options = bound, "--heap=exact", "--listen=:0", "-o", "small/out.sonde"
    running = sonde.start_recording(puppet, *options, before=SMALL_DISK)
    served = Served(running)
    pid = running.read("pid")
    running.ask("hold", 3)
    folder = fill_small_disk(running)
    running.ask("hold", 2)
    report(sonde, "ctl", pid, "mark", "lost", status=1)
    (folder / "ballast").unlink()
    await_told(running, "the recording goes on")

    report(sonde, "ctl", pid, "snapshot", "now.sonde")
    assert profile(sonde, "inuse_space", ["now.sonde"]).flat("hold") == 5 * LARGE
    assert profile(sonde, "alloc_space", ["now.sonde"]).flat("hold") == 0
    assert any("No space left" in text for text in info(sonde, ["now.sonde"])["warnings"])
    wait_until(lambda: held(sonde, served, "/debug/pprof/heap") == 5 * LARGE)
    kept = sorted(map(number, folder.iterdir()))
    assert kept == ([1, 3] if "rotate" in bound else [3])
    running.finish(7)


@needs_root
def test_deleting_the_file_that_filled_the_disk_makes_room(sonde, puppet):
    options = "--rotate=1h", "--heap=exact", "-o", "small/out.sonde"
    running = sonde.start_recording(puppet, *options, before=SMALL_DISK)
    running.read("pid")
    (own,) = fill_small_disk(running).glob("*.sonde")
    own.unlink()
    await_told(running, "the recording goes on")
    running.finish(7)


def held(sonde, served, path):
    """A server that has lost files, as when it is starved of CPU, fails the request in hand."""
    try:
        reply = served.get(path)
    except http.client.IncompleteRead:
        return None
    (sonde.directory / "got").write_bytes(reply.body)
    folded = Trace(sonde, "got").attempt("folded", "--sample_index=inuse_space")
    return Profile.parse(folded.stdout).flat("hold")


def test_a_server_and_ctl_follow_files_that_come_and_go(sonde, puppet):
    running = sonde.start_recording(puppet, FAST, "--keep=1", "--heap=exact", "--listen=:0")
    served = Served(running)
    pid = running.read("pid")
    running.ask("hold", 3)
    await_files(sonde, 3)
    running.ask("hold", 2)
    await_files(sonde, 2)

    for path in "/debug/pprof/heap", "/trace":
        wait_until(lambda: held(sonde, served, path) == 5 * LARGE)
    wait_until(lambda: served.get("/api/status").json.get("is_live"))
    report(sonde, "ctl", pid, "snapshot", "now.sonde")
    assert profile(sonde, "inuse_space", ["now.sonde"]).flat("hold") == 5 * LARGE
    assert json.loads(report(sonde, "ctl", pid, "stats", "--json").stdout)
    running.finish(7)


def test_a_flight_recorder_keeps_the_latest_stretch(sonde, puppet):
    options = ["--last=1s", "--heap=exact", "--memory-limit=1"]
    running = sonde.start_recording(puppet, *options)
    pid = running.read("pid")
    running.ask("hold", 3)
    running.ask("churn", 1000)
    await_files(sonde, 8, "recording.last")
    report(sonde, "ctl", pid, "snapshot", "now.sonde")
    running.finish(7)

    assert not files(sonde, "recording.last") and not files(sonde, "recording.crash")
    assert info(sonde, ["recording.limit.sonde"])["complete"]
    for name in "now.sonde", "recording.sonde":
        facts = info(sonde, [name])
        assert facts["complete"] and facts["duration_ns"] >= SECOND and facts["segments"] <= 5
        assert profile(sonde, "inuse_space", [name]).flat("main", "hold") == 3 * LARGE
        assert profile(sonde, "alloc_objects", [name]).flat("churn") == 0


def test_a_pusher_reads_a_flight_recorders_last_file(sonde, puppet):
    server = Pyroscope().start()
    try:
        options = "--last=1m", "--heap=exact", f"--push={server.url}"
        sonde.record(puppet, *options, stdin="hold 3\n", status=7)
    finally:
        server.stop()
    assert sums(server.of("memory"), 1).total() == sonde.trace.profile("alloc_space").total > 0


def test_the_stretch_outlives_a_killed_flight_recorder(sonde, puppet):
    running = sonde.start_recording(puppet, "--last=1s")
    pid = running.read("pid")
    running.ask("hold", 3)
    sonde.trace.await_value("inuse_space", "hold", 3 * LARGE)
    running.kill()
    wait_until(lambda: has_ended(pid))
    assert sonde.trace.profile("inuse_space").flat("hold") == 3 * LARGE


def test_the_crash_of_the_command_is_written(sonde, puppet):
    running = sonde.start_recording(puppet, "--last=1m")
    pid = running.read("pid")
    running.ask("hold", 3)
    os.kill(pid, signal.SIGSEGV)
    assert f"{pid} was killed by SIGSEGV" in running.finish(128 + signal.SIGSEGV).stderr
    (crash,) = files(sonde, "recording.crash")
    assert Trace(sonde, crash).profile("inuse_space").flat("hold") == 3 * LARGE


@needs_reaped_status
@both_samplers
def test_a_child_crashes_and_its_parent_carries_on(sonde, stage):
    running = sonde.start_recording([stage.build("crashing_child.c")], "--last=1s", "--keep=1")
    running.ask("crash", signal.SIGTERM)
    for count in 1, 2:
        child = running.ask("crash", signal.SIGABRT)
        told = f"process {child} was killed by SIGABRT; wrote a snapshot to (.*)\n"
        path = wait_until(lambda: re.search(told, running.errors.read_text()))[1]
        assert number(Path(path)) == count
        source = [f"--pid={child}", path]  # names that are slow come with a second copy
        wait_until(lambda: profile(sonde, "alloc_space", source).flat("doomed") == LARGE)
    running.finish()
    assert [path.name for path in files(sonde, "recording.crash")] == [path]


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--keep=3", "needs --rotate or --last"),
        ("--rotate=10", "seconds or bytes"),
        ("--rotate=1ms", "at least 100"),
        ("--rotate=soon", "neither a time"),
        ("--rotate=1m --last=1m", "cannot both"),
        ("--rotate=1m -o /dev/null", "/dev/null is not one"),
    ],
)
def test_bad_options_are_refused(sonde, options, complaint):
    assert complaint in sonde.record(["true"], *options.split(), status=2).run.stderr
    assert not list(sonde.directory.glob("*.sonde"))
