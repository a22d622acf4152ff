"""CPU time agrees with the clocks that the program reads itself.

Samples come at a fixed period of 4 ms at most, so a stretch of 300 ms is off by a period or two, or
under 3%. The bound of 10% is the product's promise.
"""

import pytest
from support import every_mode, modes


def close_to(value):
    return pytest.approx(value, rel=0.1)


@pytest.fixture
def program(stage):
    return stage.build("cpu.c")


@every_mode
def test_time_by_call_path_across_threads_forks_and_execs(sonde, program):
    trace = sonde.record([program, "paths"])
    facts, cpu, info = trace.run.facts, trace.profile("cpu"), trace.info()
    for caller in ("heavy", "light", "in_thread", "in_child", "after_exec"):
        assert cpu.cum(caller, "work") == close_to(facts[caller]), caller
    assert cpu.cum("main", "paths", "heavy") == cpu.cum("heavy")

    assert trace.profile("cpu", "--thread", facts["tid"]).total == close_to(facts["in_thread"])
    in_child = trace.profile("cpu", "--pid", facts["child_pid"])
    assert in_child.total == close_to(facts["in_child"] + facts["after_exec"])

    (worker,) = [thread for thread in info["threads"] if thread["tid"] == facts["tid"]]
    assert worker["name"] == "worker"
    assert worker["cpu_ns"] == close_to(facts["in_thread"])
    parent, child = info["processes"]
    assert (child["pid"], child["parent_pid"]) == (facts["child_pid"], parent["pid"])
    assert "after_exec" in child["command"]
    assert info["cpu"]["total_ns"] == cpu.total == close_to(info["cpu"]["kernel_accounted_ns"])
    assert not any(info["losses"].values())


@every_mode
def test_system_time_appears_in_its_thread_and_its_time(sonde, program):
    trace = sonde.record([program, "system_calls"])
    facts = trace.run.facts
    assert trace.profile("cpu").total == close_to(facts["total"])

    reader = trace.profile("cpu", "--thread", facts["tid"])
    assert reader.total == close_to(facts["in_kernel"])
    source = trace.info()["cpu"]["source"]
    assert reader.cum("[system]" if source == "user_clock" else "read_zeros") == close_to(
        reader.total
    )
    if sonde.mode == "root":
        assert reader.where(
            lambda stack: {"read_zeros", "vfs_read"} <= set(stack)
        ).total == close_to(reader.total)

    start, end = (
        f"{mark['alloc_ns']}ns"
        for mark in trace.allocations("^system_calls$")
        if mark["size_bytes"] > 1e6
    )
    assert trace.profile("cpu", "--to", start).total == close_to(300e6)
    assert trace.profile("cpu", "--from", start, "--to", end).total == close_to(facts["in_kernel"])
    assert trace.profile("cpu", "--from", end).total == close_to(300e6)


@every_mode
@pytest.mark.parametrize("scenario", ["brief_threads", "naps", "blocked_signals"])
def test_total_is_the_time_really_used(sonde, program, scenario):
    trace = sonde.record([program, scenario])
    assert trace.profile("cpu").total == close_to(trace.run.facts["total"])


@every_mode
def test_thread_that_outlives_the_main_thread(sonde, program):
    trace = sonde.record([program, "main_thread_exits"])
    assert trace.profile("cpu").cum("finish_alone", "steady") == close_to(trace.run.facts["total"])


@every_mode
@pytest.mark.parametrize("frequency", [100, 1000, 4000])
def test_frequency_changes_the_samples_and_not_the_total(sonde, program, frequency):
    trace = sonde.record([program, "steady"], "--frequency", frequency)
    used_ns, cpu = trace.run.facts["total"], trace.info()["cpu"]
    assert cpu["frequency_hz"] == frequency
    assert trace.profile("cpu").cum("work") == close_to(used_ns)
    # Timers tick no faster than the kernel does, which is 100 times a second at least.
    slowest = 100 if cpu["source"] == "timers" else frequency
    assert 0.8 * slowest < trace.profile("samples").total / used_ns * 1e9 < 1.25 * frequency


@modes("refused")
def test_fallback_says_so(sonde, program):
    trace = sonde.record([program, "steady"])
    assert trace.info()["cpu"]["source"] == "timers"
    assert any("perf_event" in warning for warning in trace.json("top")["warnings"])


@pytest.mark.parametrize("locked_bytes", [64 << 10, 0])
def test_little_locked_memory_still_gives_true_totals_and_a_note(
    sonde, puppet, program, locked_bytes
):
    # A user's first recording takes the allowance that the kernel grants beyond `ulimit -l`.
    sonde.start_recording(puppet, "-o", "other.sonde").read("pid")
    trace = sonde.record([program, "steady"], before=["prlimit", f"--memlock={locked_bytes}"])
    assert trace.profile("cpu").cum("work") == close_to(trace.run.facts["total"])
    info = trace.info()
    assert any("lock" in warning or "timers" in warning for warning in info["warnings"])


def test_cpu_that_was_not_measured_is_not_reported_as_zero(sonde, program):
    trace = sonde.record([program, "steady"], "--frequency=0")
    assert trace.info()["cpu"]["source"] == "none"
    run = trace.attempt("top", "--sample_index=cpu")
    assert run.status == 1 and "CPU" in run.stderr
