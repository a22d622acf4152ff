"""The allocation log."""

from support import LARGE, both_heaps


@both_heaps
def test_log_has_both_ends_of_a_blocks_life(sonde, stage, heap):
    trace = sonde.record([stage.build("heap.c"), "handover"], heap)
    facts = trace.run.facts
    freed, kept = trace.allocations("^(first|second)$")

    assert (freed["size_bytes"], kept["size_bytes"]) == (LARGE + 1, LARGE + 2)
    assert (freed["pid"], freed["alloc_tid"]) == (facts["pid"], facts["pid"])
    assert freed["alloc_stack"][-3:] == ["main", "handover", "first"]
    assert freed["free_tid"] == facts["free_tid"]
    assert freed["free_stack"][-1] == "release_elsewhere"
    assert freed["alloc_ns"] + 50e6 <= freed["free_ns"] <= kept["alloc_ns"]
    assert kept["free_ns"] is None and not kept["free_stack"]

    text = trace.text("allocs", "^first$")
    assert "first" in text and "release_elsewhere" in text and "second" not in text


def test_sites_tell_short_lives_from_long_ones(sonde, stage):
    trace = sonde.record([stage.build("heap.c"), "estimates", 1], "--heap=exact")
    brief, lasting = trace.json("allocs", "^(medium|retained)$")["sites"]
    for site, name, count, size in (
        (brief, "medium", 40, 100000),
        (lasting, "retained", 200, 5000),
    ):
        assert (site["function"], site["count"], site["bytes"]) == (name, count, count * size)
        (bucket,) = site["size_histogram"]
        assert bucket["from_bytes"] <= size < bucket["below_bytes"] and bucket["count"] == count

    # A block that is freed at once lives long only if its thread is preempted meanwhile.
    assert brief["short_lived_share"] > 0.8 and brief["unfreed_count"] == 0
    assert sum(bucket["count"] for bucket in brief["lifetime_histogram"]) == 40
    assert lasting["short_lived_share"] == 0 and lasting["unfreed_count"] == 200
