"""Where the heap cannot be seen the program still runs, and every heap report says why."""

import pytest
from support import LARGE, every_mode


def assert_explained(trace, reason):
    info = trace.info()
    assert not info["processes"][-1]["heap_seen"]
    assert any("heap not seen" in text and reason in text for text in info["warnings"]), info[
        "warnings"
    ]
    for report in (["summary"], ["top", "--sample_index=inuse_space"], ["leaks"], ["allocs"]):
        run = trace.attempt(*report)
        assert reason in run.stdout + run.stderr, report


def assert_cpu_recorded(trace, has_agent):
    """Without perf_event only the agent can take stacks. The total is known even so."""
    cpu = trace.profile("cpu")
    assert cpu.total == pytest.approx(trace.info()["cpu"]["kernel_accounted_ns"], rel=0.15)
    if has_agent or trace.info()["cpu"]["source"] != "timers":
        assert cpu.cum("main", "outer") > 90e6


@every_mode
def test_static_binary(sonde, stage):
    trace = sonde.record([stage.build("chain.c", "-static")])
    assert_explained(trace, "static")
    assert_cpu_recorded(trace, has_agent=False)


@every_mode
def test_allocator_linked_into_the_executable(sonde, stage):
    trace = sonde.record([stage.build("chain.c", stage.sources / "bump_allocator.c")])
    assert_explained(trace, "own malloc")
    assert_cpu_recorded(trace, has_agent=True)


def test_exec_with_an_empty_environment(sonde, stage):
    trace = sonde.record(["env", "-i", stage.build("chain.c")])
    assert_explained(trace, "environment")
    assert_cpu_recorded(trace, has_agent=False)


def test_setuid_binary(sonde):
    command = ["/usr/bin/mount", "--version"]
    trace = sonde.record(command)
    assert trace.run.stdout == sonde.run(command).stdout
    assert_explained(trace, "setuid")


def test_child_of_an_unseen_process_is_seen(sonde, stage):
    trace = sonde.record([stage.build("refuse_perf.c", "-static"), stage.build("chain.c")])
    assert trace.profile("alloc_space").flat("inner") == LARGE
