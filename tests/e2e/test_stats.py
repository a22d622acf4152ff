"""Statistics at intervals: `record --stats-*` and `sonde stats`."""

import fcntl
import json
import os
import signal
from pathlib import Path

import pytest
from support import LARGE, every_mode, modes, process_state, wait_until

EVERYTHING = "--stats-opts=memory,heap,cpu,threads,top,gc,json"


def parse(text):
    """The whole lines among what has been written so far."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def fields(line):
    uptime, *pairs = line.split()
    return {"uptime": float(uptime), **dict(pair.split("=") for pair in pairs)}


def await_record(path, condition):
    return wait_until(lambda: [r for r in parse(path.read_text()) if condition(r)])[0]


def start_puppet(sonde, puppet, *options):
    run = sonde.start_recording(puppet, "--stats-output=stats", *options)
    pid = run.read("pid")
    return run, pid, sonde.directory / f"stats.{pid}"


@every_mode
def test_records_come_while_it_runs_and_after_sigkill(sonde, puppet):
    options = ["--stats-interval=50ms", "--memory-interval=50ms", EVERYTHING]
    run, pid, path = start_puppet(sonde, puppet, *options)
    assert str(path) not in [os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()]
    run.ask("hold", 3)
    run.ask("burn", 100)
    held = await_record(path, lambda r: (r["heap"]["live_bytes"] or 0) >= 3 * LARGE)
    assert held["top"]["heap"][0] == {"function": "hold", "live_bytes": 3 * LARGE}
    assert (held["processes"], held["threads"]) == (1, {"live": 1, "started": 1})
    await_record(path, lambda r: r["memory"]["pss_bytes"])
    os.kill(pid, signal.SIGKILL)
    run.finish(128 + signal.SIGKILL)

    assert sonde.trace.text("stats") == path.read_text()
    first, *middle, last = records = parse(path.read_text())
    assert (first["uptime_ns"], first["reason"], last["reason"]) == (0, "start", "end")
    assert {record["reason"] for record in middle} == {"interval"}
    assert (last["processes"], last["threads"]["live"], last["gc"]) == (0, 0, None)
    assert last["memory"]["rss_bytes"] > 0 and last["memory"]["age_ns"] > 0
    assert last["heap"]["live_bytes"] == sonde.trace.profile("inuse_space").total
    cpu_ns = sonde.trace.profile("cpu").total
    assert last["cpu"]["total_ns"] == sum(r["cpu"]["interval_ns"] for r in records) == cpu_ns

    (process,) = sonde.trace.json("memory")["processes"]
    series = {point["uptime_ns"]: point for point in process["series"]}
    for key in ("rss_bytes", "swap_bytes", "anonymous_bytes", "stacks", "recorder_rss_bytes"):
        assert held["memory"][key] == series[held["uptime_ns"]][key]
    assert last["memory"]["ledger"] == process["ledger"]


def test_an_amount_gives_a_record_each_time_it_is_allocated(sonde, puppet):
    options = ["--stats-interval=32MiB", "--heap=exact"]
    trace = sonde.record(puppet, *options, stdin="hold 7\n", status=7)
    assert trace.text("stats") == trace.run.stderr
    records = [fields(line) for line in trace.run.stderr.splitlines()]
    assert [int(r["heap.allocated"]) // LARGE for r in records] == [0, 2, 4, 6, 7]
    assert records[0]["uptime"] == 0 and records[0]["pss"] == "-"
    assert {"rss", "cpu.total", "threads"} < set(records[0]) and "top.cpu" not in records[0]


@pytest.mark.parametrize("heap", ["--heap-interval=4KiB", "--heap=exact"])
def test_real_programs_agree_with_top_across_segments(sonde, heap):
    lua = "t = {} for i = 1, 30000 do t[i % 999] = {i} for _ = 1, 500 do end end os.exit()"
    script = f"for i in 1 2 3; do lua5.4 -e '{lua}' & done; wait"
    options = ["--stats-interval=256KiB", EVERYTHING, "--stats-output=stdout", "--segment-size=1"]
    trace = sonde.record(["sh", "-c", script], heap, *options)
    assert trace.text("stats") == trace.run.stdout
    last = parse(trace.run.stdout)[-1]
    assert last["threads"]["started"] == 4
    assert last["heap"]["allocated_bytes"] == trace.profile("alloc_space").total
    assert last["heap"]["live_objects"] == trace.profile("inuse_objects").total
    live = sonde.trace.profile("inuse_space")
    assert last["top"]["heap"]
    for row in last["top"]["heap"]:
        assert row["live_bytes"] == live.flat(row["function"])


def test_a_moment_agrees_with_top(sonde, puppet):
    run, _, path = start_puppet(sonde, puppet, "--stats-interval=50ms", "--heap=exact", EVERYTHING)
    run.ask("borrow", 1000)
    run.ask("return", 400)
    run.ask("hold", 1)
    held = await_record(path, lambda r: (r["heap"]["live_bytes"] or 0) > LARGE)
    run.ask("hold", 1)
    run.finish(7)
    profile = sonde.trace.profile("inuse_space", f"--to={held['uptime_ns']}ns")
    assert held["heap"]["live_bytes"] == profile.total
    rows = {row["function"]: row["live_bytes"] for row in held["top"]["heap"]}
    assert rows["borrow"] == profile.flat("borrow") == 600 * 1000

    moment = [f"--from={held['uptime_ns']}ns", f"--to={held['uptime_ns'] + 1}ns"]
    assert parse(sonde.trace.text("stats", *moment)) == [held]


@modes("unprivileged", "refused")
def test_attached_with_what_is_not_measured_as_null(sonde, puppet):
    target = sonde.start(puppet)
    target.read("pid")
    target.ask("hold", 1)
    wait_until(lambda: process_state(target.pid) == "S")
    path = sonde.directory / f"stats.{target.pid}"
    path.write_text("an earlier file, longer than the next\n" * 1000)
    path.chmod(0o666)
    options = ["--duration=100ms", "--stats-output=stats", "--stats-opts=json"]
    sonde.run([sonde.path, "record", "-q", "-p", target.pid, *options])

    first, *_, last = parse(path.read_text())
    assert list(first)[4:] == ["memory", "heap", "cpu", "threads"]
    assert (last["processes"], last["memory"]["age_ns"]) == (1, 0)
    status = Path(f"/proc/{target.pid}/status").read_text()
    assert last["memory"]["anonymous_bytes"] == int(status.split("RssAnon:")[1].split()[0]) << 10
    assert first["heap"]["live_bytes"] is last["heap"]["allocated_bytes"] is None
    assert (last["cpu"]["total_ns"] is None) == (sonde.mode == "refused")


def test_any_trace_has_records_even_cut_or_growing(sonde, puppet):
    run = sonde.start_recording(puppet, "--memory-interval=20ms")
    run.read("pid")
    wait_until(lambda: sonde.trace.attempt("stats").stdout.count("\n") > 3)
    early = sonde.trace.attempt("stats")
    assert early.status == 0 and "incomplete" in early.stderr
    assert "reason=" not in run.finish(7).stderr

    whole = sonde.trace.text("stats")
    assert whole.startswith(early.stdout) and fields(whole.splitlines()[-1])["reason"] == "end"
    cut = sonde.run(["sh", "-c", f"head -c -1 recording.sonde | {sonde.path} stats -"])
    assert whole.startswith(cut.stdout) and cut.stdout and "incomplete" in cut.stderr
    chosen = parse(sonde.trace.text("stats", "--json", "--stats-opts=cpu"))
    assert [list(record)[4:] for record in chosen] == [["cpu"]] * whole.count("\n")
    assert "not a Sonde trace" in sonde.run([sonde.path, "stats", puppet[0]], status=1).stderr


def test_a_reader_that_never_reads_stalls_nothing(sonde, puppet):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    command = ["sh", "-c", f"exec {puppet[0]} >/dev/null"]
    options = ["--stats-interval=16MiB", "--stats-output=stdout"]
    run = sonde.start_recording(command, *options, stdout=writer)
    assert "that the reader did not take" in run.finish(7, "hold 50\n").stderr
    os.close(reader)
    os.close(writer)
    assert sonde.trace.profile("inuse_space").flat("hold") == 50 * LARGE


@pytest.mark.parametrize("cause", ["Broken pipe", "No space left on device"])
def test_a_failed_write_is_told_once_and_the_recording_goes_on(sonde, puppet, cause):
    if cause == "Broken pipe":
        reader, writer = os.pipe()
        os.close(reader)
    else:
        writer = os.open("/dev/full", os.O_WRONLY)
    command = ["sh", "-c", f"exec {puppet[0]} >/dev/null"]
    options = ["--stats-interval=16MiB", "--stats-output=stdout"]
    trace = sonde.record(command, *options, stdout=writer, stdin="hold 5\n", status=7)
    os.close(writer)
    (message,) = trace.run.stderr.splitlines()
    assert f"cannot write statistics to stdout: {cause}" in message
    assert trace.profile("inuse_space").flat("hold") == 5 * LARGE


@pytest.mark.parametrize(
    "options, status, message",
    [
        (["--stats-output=missing/stats"], 1, "cannot write statistics to missing/stats."),
        (["--stats-output=stats", "-o", "missing/trace"], 1, "cannot write the trace"),
        (["--stats-opts=heap,disk"], 2, "'disk' is not one of memory, heap, cpu, threads, top"),
        (["--stats-interval=often"], 2, "neither a time"),
        (["--stats-interval=1MiB", "--heap=off"], 2, "needs the heap"),
    ],
)
def test_a_refusal_comes_before_the_program_and_changes_no_file(sonde, options, status, message):
    sonde.trace.path.write_text("earlier")
    sonde.trace.path.chmod(0o666)
    assert message in sonde.record(["touch", "ran"], *options, status=status).run.stderr
    assert sorted(os.listdir(sonde.directory)) == ["recording.sonde", "stderr-0"]
    assert sonde.trace.path.read_text() == "earlier"
