"""However the program or the recorder ends, what was recorded can be read."""

import os
import signal
import time

import pytest
from support import (
    CPU_EDGE_NS,
    LARGE,
    both_heaps,
    both_samplers,
    every_block,
    every_mode,
    has_ended,
    process_state,
    wait_until,
)


@both_samplers
@both_heaps
@pytest.mark.parametrize(
    "command, number, fatal",
    [
        ("exit", 3, None),
        ("_exit", 4, None),
        ("abort", 0, signal.SIGABRT),
        ("crash", 8, signal.SIGSEGV),
        ("raise", signal.SIGTERM, signal.SIGTERM),
        ("raise", signal.SIGKILL, signal.SIGKILL),
    ],
    ids=["exit", "_exit", "abort", "SIGSEGV", "SIGTERM", "SIGKILL"],
)
def test_nothing_is_lost_at_any_ending(sonde, puppet, heap, command, number, fatal):
    script = f"burn 100\nhold 5\n{command} {int(number)}\n"
    trace = sonde.record(puppet, heap, stdin=script, status=128 + fatal if fatal else number)
    assert trace.profile("inuse_space").flat("hold") == 5 * LARGE
    assert trace.profile("cpu").cum("burn") > 100e6 - CPU_EDGE_NS
    info = trace.info()
    ending = info["ending"]
    assert info["complete"] and info["processes"][0]["ending"] == ending
    if fatal:
        assert (ending["how"], ending["signal_number"]) == ("signal", fatal)
        assert fatal.name in trace.text("info")
    else:
        assert (ending["how"], ending["status"]) == ("exit", number)


@every_mode
@both_heaps
def test_trace_is_readable_while_it_is_written(sonde, puppet, heap):
    running = sonde.start_recording(puppet, heap)
    running.read("pid")
    running.ask("hold", 2)
    sonde.trace.await_value("inuse_space", "hold", 2 * LARGE)
    info = sonde.trace.info()
    assert not info["complete"] and info["ending"]["how"] in ("running", "unknown")
    running.ask("hold", 1)
    running.finish(7)
    assert sonde.trace.profile("inuse_space").flat("hold") == 3 * LARGE


@every_mode
@every_block
def test_program_outlives_a_killed_recorder(sonde, puppet, heap):
    running = sonde.start_recording(puppet, heap)
    program = running.read("pid")
    running.ask("burn", 100)
    running.ask("hold", 2)
    time.sleep(1.2)  # only the last second may be missing
    os.kill(running.pid, signal.SIGKILL)
    # The recorder is not reaped yet, and this is far more than the rings hold.
    running.ask("churn", 2000000)
    running.ask("burn", 50)
    running.finish(-signal.SIGKILL)
    wait_until(lambda: has_ended(program))

    assert not sonde.trace.info()["complete"]
    assert sonde.trace.json("top")["warnings"]
    assert sonde.trace.profile("inuse_space").flat("hold") == 2 * LARGE
    assert sonde.trace.profile("cpu").cum("burn") > 100e6 - CPU_EDGE_NS


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process_state(pid) == "T")


@every_mode
def test_stopped_recorder_costs_counted_samples_and_no_false_leaks(sonde, puppet):
    running = sonde.start_recording(puppet, "--heap-interval=1")
    running.read("pid")
    running.ask("borrow", 1000)
    stop(running.pid)
    running.ask("churn", 200000)
    running.ask("return", 1000)
    used_ns = running.ask("burn", 2000)
    os.kill(running.pid, signal.SIGCONT)
    running.finish(7)

    trace, info = sonde.trace, sonde.trace.info()
    lost = info["losses"]["allocations"]
    assert lost > 0
    assert trace.profile("alloc_objects").flat("churn") + lost == pytest.approx(200000, abs=20)
    assert trace.profile("inuse_space").names.isdisjoint({"borrow", "churn"})
    assert any(
        "lost" in text for text in trace.json("top", "--sample_index=alloc_space")["warnings"]
    )

    cpu = trace.profile("cpu")
    assert cpu.total == pytest.approx(info["cpu"]["kernel_accounted_ns"], rel=0.1)
    assert cpu.cum("burn") > 0.9 * used_ns or info["losses"]["cpu_samples"] > 0


def test_exact_mode_waits_for_a_slow_recorder(sonde, puppet):
    running = sonde.start_recording(puppet, "--heap=exact")
    running.read("pid")
    stop(running.pid)
    running.send("churn", 1000000)
    time.sleep(1)
    os.kill(running.pid, signal.SIGCONT)
    running.read("churn")
    running.finish(7)
    assert sonde.trace.profile("alloc_objects").flat("churn") == 1000000
