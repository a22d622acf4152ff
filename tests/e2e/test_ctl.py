"""`sonde ctl` and --memory-limit."""

import json
import os
import re
import signal
import socket
import struct
from pathlib import Path

import pytest
from support import LARGE, Sonde, Trace, every_mode, needs_root, process_state, wait_until

MS = 1_000_000
MARK = 3  # these three follow src/record/control_protocol.h
FAILED = 2
REQUEST = struct.Struct("III4096s")


@pytest.fixture
def grower(stage):
    return [stage.build("grower.c")]


def ctl(sonde, pid, *words, status=0):
    return sonde.run([sonde.path, "ctl", pid, *words], status=status)


def moment(sonde, pid, *words):
    return json.loads(ctl(sonde, pid, *words, "--json").stdout)["time_ns"]


def snapshot(sonde, pid):
    ctl(sonde, pid, "snapshot", "now.sonde")
    return Trace(sonde, sonde.directory / "now.sonde")


def marks(trace, kind):
    return [mark for mark in trace.info()["marks"] if mark["kind"] == kind]


def connect(recorder):
    name = re.search(f"@(sonde-ctl-{recorder.pid}-.*)", Path("/proc/net/unix").read_text())[1]
    client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    client.connect(f"\0{name}")
    return client


def outcome_of(reply):
    return struct.unpack_from("II", reply)[1]


@every_mode
def test_a_snapshot_stands_alone_and_the_recording_goes_on(sonde, puppet):
    running = sonde.start_recording(puppet)
    pid = running.read("pid")
    running.ask("hold", 3)
    running.ask("burn", 100)
    wait_until(lambda: process_state(pid) == "S")
    now = snapshot(sonde, pid)
    running.ask("hold", 2)
    running.finish(7)
    assert sonde.trace.profile("inuse_space").flat("hold") == 5 * LARGE
    assert [mark["text"] for mark in marks(sonde.trace, "snapshot")] == ["now.sonde"]
    sonde.trace.path.unlink()

    assert now.path.stat().st_mode & 0o777 == 0o600
    assert now.info()["complete"]
    assert now.profile("inuse_space").flat("main", "hold") == 3 * LARGE
    assert now.profile("cpu").cum("main", "burn") > 50 * MS
    assert now.profile("wait").cum("main") > 0
    assert "incomplete" not in now.text("summary")


def test_a_snapshot_has_a_ledger_of_its_moment(sonde, grower):
    running = sonde.start_recording(grower, "--memory-interval=1000s")
    pid = running.read("pid")
    running.ask("fill", 3)
    (process,) = snapshot(sonde, pid).json("memory")["processes"]
    assert process["ledger"]["heap_live"] == pytest.approx(3 * LARGE, rel=0.05)


def test_a_snapshot_has_every_segment(sonde, puppet):
    running = sonde.start_recording(puppet, "--heap=exact", "--segment-size=1")
    pid = running.read("pid")
    running.ask("hold", 2)
    running.ask("churn", 20000)
    wait_until(lambda: sonde.trace.info()["segments"] > 1)
    now = snapshot(sonde, pid)
    assert now.profile("alloc_objects").flat("churn") == 20000
    assert now.profile("inuse_space").flat("hold") == 2 * LARGE


def test_a_snapshot_replaces_nothing_that_it_should_not(sonde, puppet):
    running = sonde.start_recording(puppet)
    pid = running.read("pid")
    (sonde.directory / "link").symlink_to("recording.sonde")
    os.mkfifo(sonde.directory / "fifo")
    for path, cause in {
        "recording.sonde": "being recorded",
        "link": "being recorded",
        "fifo": "not a regular file",
        ".": "not a regular file",
        "missing/now.sonde": "No such file",
    }.items():
        assert cause in ctl(sonde, pid, "snapshot", path, status=1).stderr
    limited = ["prlimit", "--fsize=200", sonde.path, "ctl", pid, "snapshot", "now.sonde"]
    assert "too large" in sonde.run(limited, status=1).stderr
    running.finish(7)
    assert sonde.trace.info()["complete"]
    assert not [*sonde.directory.glob(".sonde*"), *sonde.directory.glob("now*")]


def test_a_trace_that_cannot_be_read_back_has_no_snapshot(sonde, puppet):
    running = sonde.start_recording(puppet, "-o", "/dev/null")
    assert "pipe" in ctl(sonde, running.read("pid"), "snapshot", "now.sonde", status=1).stderr
    refused = sonde.record(["echo", "ran"], "-o", "/dev/null", "--memory-limit=1G", status=1).run
    assert "pipe" in refused.stderr and not refused.stdout


def test_statistics_are_of_now(sonde, grower):
    running = sonde.start_recording(grower, "--heap=off", "--memory-interval=1000s")
    pid = running.read("pid")
    running.ask("fill", 3)
    before_ns = moment(sonde, pid, "mark", "filled")
    record = json.loads(ctl(sonde, running.pid, "stats", "--json").stdout)
    assert record["uptime_ns"] > before_ns
    assert 3 * LARGE < record["memory"]["rss_bytes"] < 4 * LARGE
    assert re.fullmatch(r"\s*\d+\.\d+.*\n", ctl(sonde, pid, "stats").stdout)


def test_a_mark_divides_the_recording(sonde, puppet):
    running = sonde.start_recording(puppet)
    pid = running.read("pid")
    running.ask("hold", 1)
    time = ctl(sonde, pid, "mark", "cache", "is\x1b warm").stdout.strip()
    running.ask("hold", 2)
    running.finish(7)
    assert sonde.trace.profile("alloc_space", "--to", time).flat("hold") == LARGE
    assert sonde.trace.profile("alloc_space", "--from", time).flat("hold") == 2 * LARGE
    assert [mark["text"] for mark in marks(sonde.trace, "mark")] == ["cache is\x1b warm"]


@every_mode
def test_nothing_from_a_pause_turns_up(sonde, grower):
    running = sonde.start_recording(grower, "--segment-size=1")
    pid = running.read("pid")
    paused_ns = moment(sonde, pid, "pause")
    ctl(sonde, pid, "pause")
    running.ask("spawn", 0)
    running.ask("burn", 600)
    running.ask("fill", 1)
    wait_until(lambda: process_state(pid) == "S")
    resumed_ns = moment(sonde, pid, "resume")
    ctl(sonde, pid, "resume")
    after = f"--from={resumed_ns}ns"  # it has not woken since, and yet its wait is recorded
    wait_until(lambda: snapshot(sonde, pid).profile("wait", after).cum("main") > 0)
    running.ask("work", 100)
    running.ask("fill", 2)
    running.finish()

    trace = sonde.trace
    assert [mark["time_ns"] for mark in marks(trace, "pause")] == [paused_ns]
    assert [mark["time_ns"] for mark in marks(trace, "resume")] == [resumed_ns]
    cpu = trace.profile("cpu")
    assert "burn_unseen" not in cpu.names
    assert cpu.cum("burn_in_thread") > 50 * MS and cpu.cum("burn_in_child") > 50 * MS
    assert cpu.cum("[unsampled]") + cpu.cum("[system]") < 400 * MS
    assert trace.profile("alloc_space").flat("fill") == 2 * LARGE
    during = [f"--from={paused_ns + 1}ns", f"--to={resumed_ns}ns"]
    assert trace.profile("cpu", *during).total == 0
    # Sampled states place a wait only roughly, so one may reach a little way into the pause.
    slack_ns = (resumed_ns - paused_ns) // 2 if sonde.mode == "refused" else 0
    assert trace.profile("wait", *during).total <= slack_ns


def test_a_block_freed_in_a_pause_is_no_leak(sonde, puppet):
    running = sonde.start_recording(puppet, "--heap=exact")
    pid = running.read("pid")
    running.ask("borrow", 100)
    ctl(sonde, pid, "pause")
    running.ask("return", 60)
    running.finish(7)
    assert sonde.trace.profile("inuse_objects").flat("borrow") == 40


@every_mode
def test_an_attached_recording_is_found_by_any_of_its_processes(sonde, grower):
    target = sonde.start(grower)
    pid = target.read("pid")
    recorder = sonde.start([sonde.path, "record", "--quiet", "-p", pid])
    wait_until(lambda: f"@sonde-ctl-{recorder.pid}-" in Path("/proc/net/unix").read_text())
    members = [pid, recorder.pid] + ([target.ask("child", 0)] if sonde.mode != "refused" else [])
    for member in members:
        ctl(sonde, member, "mark", member)
    assert [int(mark["text"]) for mark in marks(snapshot(sonde, pid), "mark")] == members


def test_a_process_that_is_not_recorded(sonde, puppet):
    other = sonde.start(puppet)
    assert "not being recorded" in ctl(sonde, other.read("pid"), "stats", status=1).stderr
    assert "no process" in ctl(sonde, 2**31 - 1, "pause", status=1).stderr


def test_wrong_usage(sonde):
    pid = 2**31 - 1
    for words in (
        ["x", "stats"],
        [pid],
        [pid, "dance"],
        [pid, "mark"],
        [pid, "mark", "x" * 1025],
        [pid, "snapshot"],
        [pid, "snapshot", "a", "b"],
        [pid, "pause", "now"],
    ):
        assert ctl(sonde, *words, status=2).stderr


@needs_root
def test_only_the_owner_and_root_are_served(sonde, stage, puppet):
    running = sonde.start_recording(puppet)
    pid = running.read("pid")
    root = Sonde(stage, "root", sonde.directory)
    root.started = sonde.started
    stranger = ["setpriv", "--reuid=65533", "--regid=65533", "--clear-groups", sonde.path]
    refused = root.run([*stranger, "ctl", pid, "mark", "stranger"], status=1)
    assert "permission denied" in refused.stderr

    os.seteuid(65533)  # the recorder must not rely on the client's own check
    try:
        client = connect(running)
    finally:
        os.seteuid(0)
    with client:
        assert b"permission denied" in client.recv(1024)

    ctl(root, pid, "mark", "root")
    now = snapshot(root, pid)
    assert now.path.stat().st_uid == 0
    assert [mark["text"] for mark in marks(now, "mark")] == ["root"]


def test_silent_and_garbled_clients_lock_nobody_out(sonde, puppet):
    running = sonde.start_recording(puppet)
    pid = running.read("pid")
    silent = [connect(running) for _ in range(100)]
    for garbage in (
        b"x",
        b"x" * 10000,
        REQUEST.pack(1, 99, pid, b""),
        REQUEST.pack(1, MARK, pid, b"x" * 4096),
    ):
        with connect(running) as client:
            client.send(garbage)
            assert outcome_of(client.recv(1024)) == FAILED
    ctl(sonde, pid, "mark", "served")
    running.finish(7)
    assert [mark["text"] for mark in marks(sonde.trace, "mark")] == ["served"]
    for client in silent:
        client.close()


def test_a_stopped_recorder_times_out_and_does_not_act_later(sonde, puppet):
    running = sonde.start_recording(puppet)
    pid = running.read("pid")
    os.kill(running.pid, signal.SIGSTOP)
    wait_until(lambda: process_state(running.pid) == "T")
    with connect(running) as client:
        client.send(REQUEST.pack(1, MARK, pid, b"given up"))
    assert "did not answer" in ctl(sonde, pid, "pause", status=1).stderr
    os.kill(running.pid, signal.SIGCONT)
    assert [mark["kind"] for mark in snapshot(sonde, pid).info()["marks"]] == ["snapshot"]


@every_mode
def test_the_limit_leaves_evidence_of_a_program_that_dies_at_once(sonde, grower):
    trace = sonde.record(grower, "--memory-limit=56MiB", stdin="die 4\n", status=137)
    assert trace.run.stderr.count("recording.limit.sonde") == 1
    evidence = Trace(sonde, sonde.directory / "recording.limit.sonde")
    assert evidence.profile("inuse_space").flat("fill") >= 3 * LARGE
    for each in (trace, evidence):
        assert len(marks(each, "snapshot")) == 1
        assert any("memory limit" in warning for warning in each.info()["warnings"])


def test_the_limit_fires_once_for_any_process_and_not_before(sonde, grower):
    options = ["-o", "run", "--memory-limit=56MiB", "--memory-interval=1000s"]
    running = sonde.start_recording(grower, *options)
    pid = running.read("pid")
    running.ask("fill", 1)
    assert len(marks(snapshot(sonde, pid), "snapshot")) == 1
    child = running.ask("child", 3)
    wait_until(lambda: "run.limit.sonde" in running.errors.read_text())
    assert f"process {child} " in running.errors.read_text()
    running.ask("fill", 4)
    os.kill(child, signal.SIGKILL)
    assert running.finish().stderr.count("run.limit.sonde") == 1
    evidence = Trace(sonde, sonde.directory / "run.limit.sonde")
    assert evidence.profile("inuse_space", f"--pid={pid}").flat("fill") == LARGE
