"""Exact figures are right to the byte, and estimates are within five standard errors."""

import pytest
from support import (
    ALLOCATORS,
    DEFAULT_INTERVAL,
    LARGE,
    SIGMAS,
    both_heaps,
    every_block,
    every_mode,
    sampling_error,
)


@pytest.fixture
def program(stage):
    return stage.build("heap.c")


def estimated_blocks(rounds):
    """{function: {size: count}} for the two threads of the `estimates` scenario."""
    n = 2 * rounds
    return {
        "tiny": {48: 20000 * n},
        "medium": {100000: 20 * n},
        "mixed": {16: 50000 * n, 4 << 20: n},
        "retained": {5000: 100 * n},
    }


def size_of(blocks):
    return sum(size * count for size, count in blocks.items())


@pytest.mark.parametrize(
    "allocator, interval",
    [(name, DEFAULT_INTERVAL) for name in ALLOCATORS] + [("glibc", 64 << 10)],
)
def test_estimates_and_their_errors(sonde, program, allocator, interval):
    options = [] if interval == DEFAULT_INTERVAL else ["--heap-interval", f"{interval >> 10}KiB"]
    env = {"LD_PRELOAD": ALLOCATORS[allocator]}
    trace = sonde.record([program, "estimates", 150], *options, env=env)
    assert trace.info()["heap"] == {"mode": "sampled", "interval_bytes": interval}
    expected = estimated_blocks(150)
    rows = {
        row["name"]: row for row in trace.json("top", "--sample_index=alloc_space")["functions"]
    }
    for name, blocks in expected.items():
        error = sampling_error(blocks, interval)
        assert rows[name]["flat"] == pytest.approx(size_of(blocks), abs=SIGMAS * error), name
        # Each site has some 300 samples or more, which fix its error to about 3%.
        assert rows[name]["flat_error"] == pytest.approx(error, rel=0.15), name

    small_error = sampling_error({16: expected["mixed"][16]}, interval) / 16
    objects = trace.profile("alloc_objects").flat("mixed")
    assert objects == pytest.approx(sum(expected["mixed"].values()), abs=SIGMAS * small_error)

    live = trace.profile("inuse_space")
    assert live.flat("retained") == rows["retained"]["flat"]
    assert live.names.isdisjoint({"tiny", "medium", "mixed"})


@pytest.mark.parametrize("is_wrapped", [False, True], ids=["glibc", "wrapped"])
def test_calloc_and_realloc_are_estimated_and_leave_nothing_live(sonde, stage, program, is_wrapped):
    count = 1_000_000
    wrapper = stage.library("realloc_wrapper.c") if is_wrapped else ""
    command = f'LD_PRELOAD="$LD_PRELOAD {wrapper}" exec {program} other_calls {count}'
    trace = sonde.record(["sh", "-c", command])
    sizes = {"zeroed": 200, "from_null": 300, "doubled": 600}
    for name, size in sizes.items():
        error = SIGMAS * sampling_error({size: count})
        assert trace.profile("alloc_space").cum(name) == pytest.approx(size * count, abs=error)
    assert trace.profile("inuse_space").names.isdisjoint(sizes)
    if is_wrapped:
        assert trace.run.facts["reallocs"] == 2 * count


def test_threads_that_allocate_little_are_not_biased(sonde, program):
    trace = sonde.record([program, "frugal_threads", 6000])
    blocks = {16384: 6000}
    estimate = trace.profile("alloc_space").flat("medium")
    assert estimate == pytest.approx(size_of(blocks), abs=SIGMAS * sampling_error(blocks))


@every_mode
def test_exact_mode_is_right_to_the_byte(sonde, program):
    trace = sonde.record([program, "estimates", 8], "--heap=exact")
    space, objects = trace.profile("alloc_space"), trace.profile("alloc_objects")
    expected = estimated_blocks(8)
    for name, blocks in expected.items():
        assert (space.flat(name), objects.flat(name)) == (size_of(blocks), sum(blocks.values()))
    assert trace.profile("inuse_space").cum("estimates_thread") == size_of(expected["retained"])
    assert not trace.json("top", "--sample_index=alloc_space")["total_error"]
    info = trace.info()
    assert info["events"]["allocations"] == objects.total
    assert info["losses"]["allocations"] == info["losses"]["frees"] == 0


@both_heaps
def test_measures_over_time_ranges(sonde, program, heap):
    trace = sonde.record([program, "phases"], heap)
    first, second, third = trace.allocations("^(first|second|third)$")
    after_first = f"{first['alloc_ns'] + 10**7}ns"
    during_second = f"{second['alloc_ns'] + 10**7}ns"
    after_second = f"{second['free_ns'] + 10**7}ns"

    def figures(measure, *options):
        profile = trace.profile(measure, *options)
        unit = LARGE if measure.endswith("space") else 1
        return [profile.flat(name) / unit for name in ("first", "second", "third")]

    assert figures("alloc_space") == [1, 4, 2]
    assert figures("alloc_objects") == [1, 1, 1]
    assert figures("inuse_space") == [1, 0, 2]
    assert figures("inuse_objects") == [1, 0, 1]
    assert figures("peak_space") == [1, 4, 0]
    assert figures("peak_objects") == [1, 1, 0]
    assert figures("alloc_space", "--from", after_first, "--to", after_second) == [0, 4, 0]
    assert figures("inuse_space", "--to", during_second) == [1, 4, 0]
    assert figures("inuse_space", "--to", after_second) == [1, 0, 0]
    assert figures("inuse_space", "--from", after_first) == [0, 0, 2]
    assert figures("peak_space", "--to", after_first) == [1, 0, 0]
    assert figures("peak_space", "--from", after_second) == [0, 0, 2]


@every_block
def test_million_live_blocks_freed_by_other_threads(sonde, program, heap):
    trace = sonde.record([program, "million"], heap)
    losses = trace.info()["losses"]
    seen = trace.profile("alloc_objects").flat("retained")
    # Sampling may drop allocations that the recorder is too slow for, but must count them.
    assert 10**6 - (0 if "exact" in heap else losses["allocations"]) <= seen <= 10**6
    assert seen > 500000
    assert trace.profile("peak_objects").flat("retained") == pytest.approx(seen, abs=100)
    assert trace.profile("inuse_objects").flat("retained") == 0


@every_block
def test_realloc_leaves_the_right_block_live(sonde, program, heap):
    trace = sonde.record([program, "reallocations"], heap)
    live = trace.profile("inuse_space").through("reallocations")
    assert {stack[-1]: size for stack, size in live.stacks.items()} == {
        "first": 1000,
        "stays": 1990,
        "third": 3000,
        "moves": 1 << 20,
    }
    assert trace.profile("alloc_objects").cum("reallocations") == 7


@every_block
def test_address_that_realloc_gave_up_is_reused_by_another_thread(sonde, program, heap):
    trace = sonde.record([program, "reallocation_race"], heap)
    live, allocated = trace.profile("inuse_objects"), trace.profile("alloc_objects")
    assert live.flat("first") == live.flat("moves") == 0
    lost = 0 if "exact" in heap else trace.info()["losses"]["allocations"]
    assert 20000 - lost <= live.flat("retained") == allocated.flat("retained") <= 20000


def test_heap_that_was_not_recorded_is_not_reported_as_zero(sonde, stage):
    trace = sonde.record([stage.build("chain.c")], "--heap=off")
    assert trace.info()["heap"]["mode"] == "off"
    assert trace.profile("cpu").cum("inner") > 0
    for report in (["top", "--sample_index=inuse_space"], ["leaks"], ["allocs"]):
        run = trace.attempt(*report)
        assert run.status == 1 and "heap" in run.stderr
