"""Traces that are cut, damaged, foreign or in many segments."""

import pytest
from support import Trace

HEAP_MEASURES = [
    f"{kind}_{unit}" for kind in ("alloc", "inuse", "peak") for unit in ("space", "objects")
]


def trace_of(sonde, content):
    path = sonde.directory / "altered.sonde"
    path.write_bytes(content)
    return Trace(sonde, path)


@pytest.fixture
def content(sonde, stage):
    """The bytes of a trace with many chunks."""
    trace = sonde.record(
        [stage.build("heap.c"), "long_lives"], "--heap=exact", "--segment-size=16KiB"
    )
    return trace.path.read_bytes()


def test_trace_cut_anywhere_opens_up_to_its_last_whole_chunk(sonde, content):
    whole = sonde.trace.info()["events"]["allocations"]
    counts = []
    for size in [
        *range(len(content) // 23, len(content) - 1, len(content) // 23),
        len(content) - 1,
    ]:
        trace = trace_of(sonde, content[:size])
        info = trace.info()
        assert not info["complete"]
        counts.append(info["events"]["allocations"])
        trace.text("summary")
    assert counts == sorted(counts) and counts[-1] <= whole
    assert len(set(counts)) > 3


def test_damage_is_named(sonde, content):
    damaged = bytearray(content)
    damaged[len(content) // 2] ^= 0x10
    run = trace_of(sonde, damaged).attempt("top")
    assert run.status in (0, 1) and "damaged" in run.stdout + run.stderr


def test_newer_version_is_refused_by_name(sonde):
    newer = bytearray(sonde.record(["true"]).path.read_bytes())
    newer[8] += 1  # the major version follows the magic number
    run = trace_of(sonde, newer).attempt("top")
    assert run.status == 1 and "newer" in run.stderr and "altered.sonde" in run.stderr


@pytest.mark.parametrize(
    "foreign", [b"", b"\x7fELF" + bytes(100), b"plain text\n" * 10], ids=["empty", "binary", "text"]
)
def test_other_files_are_refused(sonde, foreign):
    run = trace_of(sonde, foreign).attempt("info")
    assert run.status == 1 and not run.stdout
    assert "altered.sonde" in run.stderr and ("not a" in run.stderr or "empty" in run.stderr)


def test_missing_file_is_named(sonde):
    assert "recording.sonde" in sonde.run([sonde.path, "top"], status=1).stderr


def test_segments_change_no_figure(sonde, stage):
    def figures(*options):
        trace = sonde.record([stage.build("heap.c"), "long_lives"], "--heap=exact", *options)
        selections = [[], ["--pid", trace.run.facts["child"]]]
        profiles = [trace.profile(m, *s).stacks for m in HEAP_MEASURES for s in selections]
        lives = [
            (a["size_bytes"], a["free_ns"] is None) for a in trace.allocations("^(retained|third)$")
        ]
        info = trace.info()
        accounted = pytest.approx(info["cpu"]["kernel_accounted_ns"], rel=0.1)
        assert trace.profile("cpu").total == accounted
        return info["segments"], profiles, lives

    one, *expected = figures()
    many, *actual = figures("--segment-size=16KiB")
    assert one == 1 and many >= 3
    assert actual == expected
