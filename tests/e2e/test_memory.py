"""The ledger explains RSS, and resident_space says who holds it."""

import os
import shlex
import signal

import pytest
from support import ALLOCATORS, LARGE, Trace, every_mode, modes, sampling_error, wait_until

MIB = 1 << 20
# programs/resident.c: {size: count} of what is live and touched.
LEAKED, SURVIVORS, FREED = {2040: 40_000}, {248: 40_000}, {248: 360_000}
# With it the standard error of the live heap is 0.7% of the server's RSS.
INTERVAL = 32 << 10


def total(*sets):
    return sum(size * count for blocks in sets for size, count in blocks.items())


def kernel_rss(pid):
    with open(f"/proc/{pid}/smaps_rollup") as rollup:
        return next(int(line.split()[1]) << 10 for line in rollup if line.startswith("Rss:"))


def await_last_step(trace):
    wait_until(lambda: "last_step" in trace.attempt("folded", "--measure=resident_space").stdout)


def record_until_killed(sonde, command, *options, **how):
    """Returns the report on the process, and its RSS as the kernel gave it to us."""
    running = sonde.start_recording(command, "--memory-interval=200ms", *options, **how)
    pid = running.read("ready")
    await_last_step(sonde.trace)
    rss = kernel_rss(pid)
    os.kill(pid, signal.SIGKILL)
    running.finish(128 + signal.SIGKILL)
    (process,) = sonde.trace.json("memory")["processes"]
    ledger = process["ledger"]
    assert sum(ledger.values()) == 2 * ledger["rss"]
    return process, rss


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
@pytest.mark.parametrize("order", ["apart", "mixed"])
def test_the_ledger_of_a_killed_server(sonde, stage, allocator, order):
    process, rss = record_until_killed(
        sonde,
        [stage.build("resident.c"), "server", order],
        f"--heap-interval={INTERVAL}",
        env={"LD_PRELOAD": ALLOCATORS[allocator]},
    )
    truth = dict.fromkeys(process["ledger"], 0)
    truth.update(rss=rss, heap_live=total(LEAKED, SURVIVORS), heap_free=total(FREED))
    truth.update(mapped=48 * MIB)
    assert process["ledger"] == pytest.approx(truth, abs=0.05 * rss)
    assert process["ledger"]["mapped"] == 48 * MIB

    resident = sonde.trace.profile("resident_space")
    assert resident.cum("make_pool") == 48 * MIB
    assert resident.flat("reserve_untouched") <= 2 * MIB  # a huge page, at most
    error = sampling_error(LEAKED, INTERVAL)
    assert resident.flat("leak_one") == pytest.approx(total(LEAKED), abs=5 * error)
    assert sonde.trace.profile("inuse_space").flat("reserve_untouched") == 400 * MIB

    # Between the survivors of glibc's single heap, the leaked blocks pin pages too.
    pinners = {pin["function"] for pin in process["pins"]}
    if (allocator, order) == ("glibc", "mixed"):
        assert "leak_one" in pinners
    else:
        assert pinners == {"make_small"}


def test_threads_that_were_never_joined_keep_their_stacks(sonde, stage):
    process, _ = record_until_killed(sonde, [stage.build("unjoined.c"), "unjoined"])
    ledger = process["ledger"]
    assert 10 * MIB < ledger["stacks"] < 12 * MIB
    assert 4 * MIB <= ledger["other"] < 5 * MIB


@every_mode
def test_each_kind_of_memory_has_its_row(sonde, stage):
    process, rss = record_until_killed(sonde, [stage.build("resident.c"), "kinds"])
    ledger = process["ledger"]
    assert ledger["rss"] == pytest.approx(rss, abs=MIB)
    assert ledger["mapped"] == 0
    assert ledger["shared"] == 20 * MIB + 4096
    assert 12 * MIB < ledger["files"] < 15 * MIB
    assert 6 * MIB < ledger["stacks"] < 7 * MIB
    assert 0 < ledger["profiler"] < 8 * MIB
    assert 24 * MIB <= ledger["other"] < 25 * MIB  # static data, and a mapping made past libc
    in_threads = 2 * (4 * MIB + 4000 * 1000)
    heap = ledger["heap_live"] + ledger["heap_free"]
    assert heap == pytest.approx(2 * LARGE + in_threads, abs=5 * MIB)

    resident = sonde.trace.profile("resident_space")
    assert resident.flat("half_touched") == pytest.approx(2 * LARGE, abs=4096)
    assert resident.flat("only_read") <= 2 * MIB
    assert (resident.cum("map_file"), resident.cum("map_shared")) == (12 * MIB, 20 * MIB)


def test_an_exact_heap_is_resident_to_the_byte_across_segments(sonde, stage):
    command = [stage.build("resident.c"), "server"]
    record_until_killed(sonde, command, "--heap=exact", "--segment-size=16KiB")
    resident = sonde.trace.profile("resident_space")
    assert resident.flat("leak_one") == total(LEAKED)
    assert resident.flat("make_small") == total(SURVIVORS)
    assert resident.cum("make_pool") == 48 * MIB


@pytest.mark.parametrize(
    "step, cause, blame",
    [
        ("map", "the program's own mappings", "was mapped (mmap) by map_segment"),
        ("fragment", "fragmentation", "is free, but pinned by blocks from keep_headers"),
    ],
)
def test_the_summary_starts_with_growth_that_is_no_leak(sonde, stage, step, cause, blame):
    running = sonde.start_recording([stage.build("grower.c")], "--heap=exact")
    pid = running.read("pid")
    now = Trace(sonde, sonde.directory / "so far.sonde")
    # The verdict is on a shape in time, which a stall of the machine can spoil for a few steps.
    for count in range(64):
        running.ask(step, 4)
        sonde.run([sonde.path, "ctl", pid, "snapshot", now.path])
        if count >= 5 and (now.json("summary")["growth"] or {}).get("shape") == "ongoing":
            break
    running.finish()

    verdict, site, more = now.text("summary").split("\n\n")[1].splitlines()
    assert verdict.startswith("Growth: RSS kept growing from ") and verdict.endswith(cause)
    assert blame in site
    label, program, *words = shlex.split(more)
    assert (label, program) == ("more:", "sonde")
    details = sonde.run([sonde.path, *words]).stdout
    assert "Ledger at" in details and blame.split()[-1] in details


@modes("unprivileged", "refused")
def test_readings_of_a_running_process(sonde, stage):
    program = sonde.start([stage.build("resident.c"), "kinds"])
    pid = program.read("ready")
    recorder = sonde.start([sonde.path, "record", "-q", "-p", pid, "--memory-interval=100ms"])
    wait_until(lambda: sonde.trace.attempt("memory").status == 0)
    wait_until(lambda: len(sonde.trace.json("memory")["processes"][0]["series"]) > 3)
    recorder.process.send_signal(signal.SIGINT)
    recorder.finish()

    (process,) = sonde.trace.json("memory")["processes"]
    series, ledger = process["series"], process["ledger"]
    assert series[0]["uptime_ns"] == 0
    slots = [reading["uptime_ns"] // 100_000_000 for reading in series]
    assert slots == sorted(set(slots))
    for reading in series:
        assert reading["rss_bytes"] == pytest.approx(kernel_rss(pid), abs=MIB)
        assert (reading["threads"], reading["threads_started"]) == (3, 3)
        assert reading["recorder_rss_bytes"] > MIB
    assert (ledger["heap_live"], ledger["heap_free"], ledger["mapped"]) == (None, None, None)
    assert (ledger["shared"], ledger["profiler"]) == (20 * MIB + 4096, 0)
    assert 6 * MIB < ledger["stacks"] < 7 * MIB
    assert sum(value or 0 for value in ledger.values()) == 2 * ledger["rss"]


def test_without_readings_there_is_no_ledger(sonde):
    trace = sonde.record(["true"], "--memory-interval=0")
    for report in (["memory"], ["top", "--sample_index=resident_space"]):
        run = trace.attempt(*report)
        assert run.status == 1 and "--memory-interval" in run.stderr, report


def test_redis_after_most_keys_are_deleted(sonde):
    command = ["redis-server", "--port", 0, "--unixsocket", "redis.sock", "--save", ""]
    command += ["--enable-debug-command", "yes", "--logfile", "redis.log"]
    server = sonde.start_recording(command, "--heap-interval=8KiB", "--memory-interval=200ms")
    wait_until((sonde.directory / "redis.sock").exists)

    def ask(*words):
        return sonde.run(["redis-cli", "-s", "redis.sock", *words]).stdout

    def figure(name):
        lines = ask("info", "memory").split()
        return int(dict(line.split(":") for line in lines if ":" in line)[name])

    def ledger_agrees():
        processes = sonde.trace.json("memory")["processes"]
        ledger = processes[0]["ledger"] if processes else None
        # The standard error of 20 MB at this interval is 2%.
        return ledger and [ledger["rss"], ledger["heap_live"]] == pytest.approx(
            [figure("used_memory_rss"), figure("used_memory")], rel=0.1
        )

    ask("debug", "populate", 500_000, "key", 200)
    ask("eval", "for i = 0, 499999 do if i % 10 > 0 then redis.call('del', 'key:' .. i) end end", 0)
    assert figure("used_memory_rss") > 4 * figure("used_memory")
    wait_until(ledger_agrees)
    ask("shutdown", "nosave")
    server.finish()
    assert "allocator" in sonde.trace.text("summary")
