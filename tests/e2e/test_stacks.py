"""Stacks reach their root, without frame pointers, or say that they do not."""

import pytest
from support import CPU_EDGE_NS, LARGE, both_heaps, every_mode

PSEUDO_FRAMES = ("[system]", "[unsampled]")


def record(sonde, stage, scenario, *options):
    return sonde.record([stage.build("stacks.c"), scenario], *options)


def stacks_of_work(trace):
    """The CPU and heap stacks through `work`, which uses 300 ms and allocates one block."""
    cpu = trace.profile("cpu").through("work")
    heap = trace.profile("alloc_space").through("work")
    assert cpu.total == pytest.approx(300e6, rel=0.1)
    assert heap.flat("work") == LARGE
    return cpu, heap


@every_mode
@pytest.mark.parametrize(
    "scenario, callers, inner_path",
    [
        ("signal_at_entry", ["main", "signal_at_entry", "traps_at_entry"], ["on_trap", "work"]),
        ("noreturn_call", ["main", "noreturn_call"], ["noreturn_call", "never_returns", "work"]),
        ("tiny_thread", ["thread_entry"], ["thread_entry", "work"]),
    ],
    ids=["signal_at_entry", "noreturn_call", "tiny_thread"],
)
def test_awkward_frames_are_unwound(sonde, stage, scenario, callers, inner_path):
    for profile in stacks_of_work(record(sonde, stage, scenario)):
        assert (
            profile.through(*callers).through(*inner_path).without("[cut]").total == profile.total
        )


@every_mode
def test_stacks_under_an_untouched_buffer_are_whole(sonde, stage):
    cpu, heap = stacks_of_work(record(sonde, stage, "untouched_buffer"))
    path = ("main", "untouched_buffer", "under_buffer", "under_buffer", "work")
    assert heap.cum(*path) == LARGE
    # The kernel's copy stops at the gap until the recorder has seen one such sample, which takes as
    # long as the scheduler keeps it waiting. Without its help no stack at all would be whole.
    assert cpu.cum(*path) >= 0.5 * cpu.total
    assert cpu.cum(*path) + cpu.cum("[cut]") == cpu.total


@every_mode
def test_deep_stack_is_whole_or_marked_at_its_root(sonde, stage):
    for profile in stacks_of_work(record(sonde, stage, "deep")):
        for stack in profile.stacks:
            if stack[0] == "[cut]":
                assert stack.count("descend") >= 20
            else:
                assert stack.count("descend") == 200 and "main" in stack


@every_mode
@pytest.mark.parametrize("scenario, leaf", [("vdso", "clock_gettime"), ("plt", "labs@plt")])
def test_vdso_and_plt_unwind_to_main(sonde, stage, scenario, leaf):
    cpu = record(sonde, stage, scenario).profile("cpu").without(*PSEUDO_FRAMES)
    assert cpu.cum("[cut]") == 0
    assert cpu.cum("main", scenario) >= cpu.total - CPU_EDGE_NS
    assert any(leaf in name for name in cpu.through("main", scenario).names)


@every_mode
@both_heaps
def test_fiber_stack_ends_at_its_entry(sonde, stage, heap):
    for profile in stacks_of_work(record(sonde, stage, "fiber", heap)):
        for stack in profile.stacks:
            # Only libc's trampoline may come before it.
            assert stack.index("fiber_entry") <= 1 and "[cut]" not in stack


@every_mode
@both_heaps
def test_alternate_signal_stack_leads_back_to_main_or_is_marked(sonde, stage, heap):
    for profile in stacks_of_work(record(sonde, stage, "alternate_stack", heap)):
        assert profile.cum("on_trap", "work") == profile.total
        assert profile.cum("main", "alternate_stack") + profile.cum("[cut]") == profile.total


@every_mode
@pytest.mark.parametrize(
    "command",
    [
        ["sqlite3", ":memory:", ".read {}/queries.sql"],
        ["lua5.4", "{}/trees.lua"],
        ["python3", "{}/documents.py", "serial"],
        ["g++", "-S", "-o", "/dev/null", "{}/templates.cpp"],
    ],
    ids=lambda command: command[0],
)
def test_stock_programs_have_whole_stacks(sonde, stage, command):
    trace = sonde.record([word.format(stage.sources) for word in command])
    everything = trace.profile("cpu")
    cpu = everything.without(*PSEUDO_FRAMES)
    assert cpu.total > 0.5 * everything.total
    whole = cpu.without("[cut]", "[lost]")
    # In a run of a second, 1% is only two of a timer's samples.
    assert whole.total >= min(0.99 * cpu.total, cpu.total - CPU_EDGE_NS)
    # A stack that is not marked as cut really starts where programs do.
    from_start = whole.where(lambda stack: any("libc_start_main" in name for name in stack[:3]))
    assert from_start.total >= 0.97 * whole.total

    heap = trace.profile("alloc_space")
    assert heap.total > 0 and heap.cum("[cut]") <= 0.01 * heap.total
