"""Each process has its own heap, however it was started."""

import pytest
from support import LARGE, both_heaps, both_samplers, every_mode, modes

SITES = ("first", "second", "third", "retained")


def in_large_blocks(profile):
    return [profile.flat(name) / LARGE for name in SITES]


@every_mode
@both_heaps
def test_child_inherits_live_blocks_and_then_goes_its_own_way(sonde, stage, heap):
    trace = sonde.record([stage.build("heap.c"), "inheritance"], heap)
    parent, child = trace.run.facts["parent"], trace.run.facts["child"]
    assert in_large_blocks(trace.profile("inuse_space", "--pid", parent)) == [1, 2, 0, 4]
    assert in_large_blocks(trace.profile("inuse_space", "--pid", child)) == [1, 0, 3, 0]
    assert in_large_blocks(trace.profile("alloc_space", "--pid", child)) == [0, 0, 3, 0]
    assert in_large_blocks(trace.profile("alloc_space")) == [1, 2, 3, 4]


@every_mode
@both_heaps
@pytest.mark.parametrize("scenario", ["exec", "exec_from_thread"])
def test_exec_ends_the_blocks(sonde, stage, heap, scenario):
    trace = sonde.record([stage.build("heap.c"), scenario], heap)
    assert in_large_blocks(trace.profile("alloc_space")) == [1, 2, 0, 0]
    assert in_large_blocks(trace.profile("inuse_space")) == [0, 2, 0, 0]
    assert len(trace.info()["processes"]) == 1


@modes("root")
@both_heaps
def test_processes_in_their_own_pid_namespace(sonde, stage, heap):
    command = ["unshare", "--pid", "--fork", stage.build("heap.c"), "inheritance"]
    trace = sonde.record(command, heap)
    _, parent, child = (process["pid"] for process in trace.info()["processes"])
    assert in_large_blocks(trace.profile("inuse_space", "--pid", parent)) == [1, 2, 0, 4]
    assert in_large_blocks(trace.profile("inuse_space", "--pid", child)) == [1, 0, 3, 0]


def assert_each_child_has_its_heap(trace, count, inherited_bytes):
    """A child of programs/forks.c allocates LARGE bytes plus its pid."""
    parent = trace.run.facts["parent"]
    children = [process for process in trace.info()["processes"] if process["pid"] != parent]
    assert len(children) == count
    assert all(child["heap_seen"] and child["parent_pid"] == parent for child in children)
    blocks = sorted(
        (block["pid"], block["size_bytes"]) for block in trace.allocations("^in_child$")
    )
    assert blocks == sorted((child["pid"], LARGE + child["pid"]) for child in children)

    live = trace.profile("inuse_space", "--pid", children[-1]["pid"])
    assert live.flat("in_parent") == inherited_bytes
    live = trace.profile("inuse_space", "--pid", parent)
    assert (live.flat("in_parent"), live.flat("in_child"), live.flat("churn")) == (2 * LARGE, 0, 0)


@every_mode
@both_heaps
@pytest.mark.parametrize(
    "how, count, inherited", [("forks", 1000, LARGE), ("vforks", 100, 0), ("spawns", 100, 0)]
)
def test_many_children_while_threads_allocate(sonde, stage, heap, how, count, inherited):
    trace = sonde.record([stage.build("forks.c"), how, count], heap)
    assert_each_child_has_its_heap(trace, count, inherited)


@both_samplers
def test_fork_of_two_gibibytes_at_the_top_sampling_rate(sonde, stage):
    trace = sonde.record([stage.build("forks.c"), "large_fork", 2], "--frequency=100000")
    assert_each_child_has_its_heap(trace, 2, LARGE)
