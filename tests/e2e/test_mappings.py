"""What a program maps itself is credited to the call that mapped it, and nothing else is."""

import json
import os
import signal

import pytest
from support import ALLOCATORS, LARGE, both_heaps, both_samplers, process_state, wait_until

PAGE = 4096
# programs/mappings.c: the pages that each function of `calls` is left with.
ANONYMOUS = {
    "holed": 65,
    "covered": 42,
    "cover": 8,
    "gone": 0,
    "odd_length": 3,
    "grown": 300,
    "shrunk": 11,
    "placed": 6,
    "target": 14,
    "left_behind": 13,
    "moved_out": 13,
    "zeroes": 19,
    "by_sbrk": 20,
    "by_brk": 7,
    "survivor": 4,
    "last_step": 1,
}
SHARED = {"shared": 17, "twinned": 5}


def record(sonde, command, *options, **how):
    """Returns the trace as it is while the program waits at its end."""
    running = sonde.start_recording(command, "--memory-interval=100ms", *options, **how)
    running.read("ready")
    sonde.trace.await_value("resident_space", "last_step", PAGE)
    return sonde.trace


def assert_pages(trace, expected):
    resident = trace.profile("resident_space")
    assert {name: resident.flat(name) / PAGE for name in expected} == expected


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_call_on_every_allocator(sonde, stage, allocator):
    command = [stage.build("mappings.c"), "calls"]
    trace = record(sonde, command, env={"LD_PRELOAD": ALLOCATORS[allocator]})
    assert_pages(trace, ANONYMOUS | SHARED)
    assert trace.profile("resident_space").flat("main", "calls", "holed") == 65 * PAGE

    (process,) = trace.json("memory")["processes"]
    assert process["ledger"]["mapped"] == sum(ANONYMOUS.values()) * PAGE
    assert process["ledger"]["heap_live"] >= 3 * LARGE


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_small_block_counts_with_its_padding(sonde, stage, allocator):
    command = [stage.build("mappings.c"), "small_blocks"]
    trace = record(sonde, command, "--heap=exact", env={"LD_PRELOAD": ALLOCATORS[allocator]})
    (process,) = trace.json("memory")["processes"]
    # All four give 80 bytes for 65. The C++ runtime of some has a pool of 72 KiB.
    assert process["ledger"]["heap_live"] == pytest.approx(20_000 * 80, abs=100_000)


@both_samplers
def test_a_child_has_its_own_copy(sonde, stage):
    trace = record(sonde, [stage.build("mappings.c"), "forks"])
    trace.await_value("resident_space", "after_vfork", 3 * PAGE)
    assert_pages(trace, {"inherited": 20, "in_child": 9})


@both_heaps
@pytest.mark.parametrize("scenario, threads", [("races", 4), ("signals", 1)])
def test_addresses_reused_at_once(sonde, stage, heap, scenario, threads):
    trace = record(sonde, [stage.build("mappings.c"), scenario], heap)
    assert_pages(trace, {"gone": 0, "survivor": 250 * threads, "grown": 500 * threads})


def test_mappings_outlive_a_segment_but_not_an_exec(sonde, stage):
    options = ["--heap=exact", "--segment-size=16KiB", "--memory-interval=100ms"]
    running = sonde.start_recording([stage.build("mappings.c"), "execs"], *options)
    running.read("mapped")
    sonde.trace.await_value("resident_space", "survivor", 4 * PAGE)
    segments = sonde.trace.info()["segments"]
    wait_until(lambda: sonde.trace.info()["segments"] > segments)
    running.ask("ready", 0)
    sonde.trace.await_value("resident_space", "last_step", PAGE)
    assert_pages(sonde.trace, {"survivor": 4, "gone": 0})


def test_a_mapping_from_before_the_agent_started(sonde, stage):
    env = {"LD_PRELOAD": str(stage.library("early_mapper.c"))}
    assert_pages(record(sonde, [stage.build("mappings.c"), "finish"], env=env), {"map_early": 6})


def test_dropped_mappings_are_reported(sonde, stage):
    running = sonde.start_recording([stage.build("mappings.c"), "flood"])
    running.read("ready")
    os.kill(running.pid, signal.SIGSTOP)
    wait_until(lambda: process_state(running.pid) == "T")
    running.ask("done", 0)
    os.kill(running.pid, signal.SIGCONT)
    running.finish()
    assert "calls of mmap" in sonde.trace.text("info")


def test_mappings_are_seen_where_the_heap_is_not(sonde, stage):
    program = stage.build("mappings.c", stage.sources / "bump_allocator.c")
    sonde.start_recording([program, "forks"], "--memory-interval=100ms").read("ready")

    def mapped_bytes():
        outcome = sonde.trace.attempt("memory", "--json")
        processes = json.loads(outcome.stdout)["processes"] if outcome.status == 0 else []
        return {(process["ledger"] or {}).get("mapped") for process in processes}

    wait_until(lambda: mapped_bytes() >= {3 * PAGE, 30 * PAGE})
