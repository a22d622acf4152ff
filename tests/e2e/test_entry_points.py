"""Every way to allocate is seen once, on top of any allocator."""

import pytest
from support import ALLOCATORS, LARGE, both_heaps, every_block

every_allocator = pytest.mark.parametrize("preload", ALLOCATORS.values(), ids=ALLOCATORS)


def assert_seen_once_and_freed(trace, least_count):
    sizes = trace.run.facts
    assert len(sizes) >= least_count
    assert "LD_PRELOAD" not in trace.run.stderr
    for measure, expected in (("alloc_space", sizes), ("alloc_objects", dict.fromkeys(sizes, 1))):
        profile = trace.profile(measure)
        assert {name: profile.flat(name) for name in sizes} == expected
    live = trace.profile("inuse_space")
    assert live.names.isdisjoint(sizes), live


@every_allocator
@every_block
def test_c_functions(sonde, stage, preload, heap):
    command = [stage.build("entry_points.c"), "standard"]
    assert_seen_once_and_freed(sonde.record(command, heap, env={"LD_PRELOAD": preload}), 12)


@every_allocator
@every_block
def test_cxx_operators(sonde, stage, preload, heap):
    command = [stage.build("operators.cpp"), "every_form"]
    assert_seen_once_and_freed(sonde.record(command, heap, env={"LD_PRELOAD": preload}), 12)


@every_block
@pytest.mark.parametrize("scenario, count", [("standard", 12), ("extended", 3)])
def test_jemalloc_as_a_needed_library(sonde, stage, heap, scenario, count):
    program = stage.build("entry_points.c", "-Wl,--no-as-needed", "-l:libjemalloc.so.2")
    assert_seen_once_and_freed(sonde.record([program, scenario], heap), count)


@every_block
def test_cxx_operators_when_libstdcxx_is_loaded_locally(sonde, stage, heap):
    command = [stage.build("host.c"), "call", stage.library("operators.cpp"), "every_form"]
    assert_seen_once_and_freed(sonde.record(command, heap), 12)


@every_allocator
def test_program_keeps_its_own_allocator(sonde, stage, preload):
    command = [stage.build("entry_points.c"), "usable_sizes"]
    env = {"LD_PRELOAD": preload}
    assert sonde.record(command, env=env).run.stdout == sonde.run(command, env=env).stdout


@every_block
def test_calloc_that_calls_malloc_is_counted_once(sonde, stage, heap):
    preload = stage.library("bump_allocator.c")
    command = [stage.build("entry_points.c"), "layered"]
    trace = sonde.record(
        ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {preload}" exec "$@"', "-", *command], heap
    )
    assert_seen_once_and_freed(trace, 2)
    assert trace.profile("alloc_objects").cum("via_calloc", "calloc") == 0


@both_heaps
@pytest.mark.parametrize("loaded", ["glibc", "jemalloc", "tcmalloc", "locally"])
def test_bad_alloc_leaves_later_allocations_counted(sonde, stage, heap, loaded):
    if loaded == "locally":
        command = [stage.build("host.c"), "call", stage.library("operators.cpp"), "out_of_memory"]
    else:
        command = [stage.build("operators.cpp"), "out_of_memory"]
    trace = sonde.record(command, heap, env={"LD_PRELOAD": ALLOCATORS.get(loaded, "")})
    assert trace.run.facts == {"caught": 3}
    allocated = trace.profile("alloc_space")
    assert allocated.flat("after_failure") == 3 * LARGE
    assert allocated.total < 4 * LARGE
