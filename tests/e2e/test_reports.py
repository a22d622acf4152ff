"""The reports agree with each other, and with the real pprof."""

import gzip
import re

import pytest


@pytest.fixture
def trace(sonde, stage):
    return sonde.record([stage.build("chain.c")])


def test_limit_applies_to_text_too(sonde):
    trace = sonde.record(["sh", "-c", "for i in $(seq 25); do /bin/true; done"], "--heap=exact")
    assert "more; --nodecount" in trace.text("info")
    assert "more; --nodecount" not in trace.text("info", "--limit=0")
    assert trace.text("leaks", "--limit=1") == trace.text("leaks", "-n=1") != trace.text("leaks")


@pytest.mark.parametrize("measure, unit", [("cpu", "nanoseconds"), ("alloc_space", "bytes")])
def test_top_adds_up_what_folded_lists(sonde, stage, measure, unit):
    trace = sonde.record([stage.build("stacks.c"), "untouched_buffer"])  # it is recursive
    top, folded = trace.json("top", f"--sample_index={measure}"), trace.profile(measure)
    assert (top["measure"], top["unit"], top["total"]) == (measure, unit, folded.total)
    rows = {row["name"]: (row["flat"], row["cum"]) for row in top["functions"]}
    for name in ("main", "under_buffer", "work"):
        assert rows[name] == (folded.flat(name), folded.cum(name))
    flats = [row["flat"] for row in top["functions"]]
    assert flats == sorted(flats, reverse=True) and sum(flats) == folded.total


def test_defaults_and_spellings(sonde, trace):
    expected = trace.text("top", "--sample_index=cpu")
    assert "inner" in expected
    for words in (["top"], ["top", "-sample-index", "cpu"], ["--sample_index=cpu", "top"]):
        assert sonde.run([sonde.path, *words]).stdout == expected
    with trace.path.open() as source:
        assert sonde.start([sonde.path, "top", "-"], stdin=source).finish().stdout == expected
    assert trace.text("top", "-o", "report.txt") == ""
    assert (sonde.directory / "report.txt").read_text() == expected


def test_wrong_usage_is_named(trace):
    for words in (["top", "--sample_index=bogus"], ["top", "--from=bogus"], ["top", "--bogus"]):
        run = trace.attempt(*words)
        assert run.status == 2 and "bogus" in run.stderr and not run.stdout


def test_report_that_cannot_be_written_fails(trace):
    run = trace.attempt("top", "-o", "/dev/full")
    assert run.status == 1 and "No space left" in run.stderr


def test_info_describes_the_recording(stage, trace):
    info = trace.info()
    assert str(stage.build("chain.c")) in info["command"]
    assert info["complete"] and info["watermark_ns"] >= info["processes"][0]["end_ns"]
    assert info["duration_ns"] >= 120e6
    assert len(info["processes"]) == len(info["threads"]) == 1
    assert info["threads"][0]["name"] == "chain"
    assert info["events"]["cpu_samples"] == trace.profile("samples").total > 0
    assert info["stacks"] > 0 and info["frames"] > 0


def test_any_bytes_in_a_command_give_valid_json(sonde):
    trace = sonde.record(["true", 'quote " and \\', "line\nbreak", "\udcff\x1b"])
    assert "quote" in trace.info()["command"]
    assert "\x1b" not in trace.text("info")


@pytest.mark.parametrize(
    "measure, types",
    [
        ("cpu", "samples/count cpu/nanoseconds"),
        ("inuse_space", "inuse_objects/count inuse_space/bytes"),
    ],
)
def test_real_pprof_reads_proto(sonde, stage, trace, measure, types):
    trace.text("proto", f"--sample_index={measure}", "-o", "out.pb.gz")
    assert gzip.decompress((sonde.directory / "out.pb.gz").read_bytes())

    def pprof(*options):
        return sonde.run(["go", "tool", "pprof", "-symbolize=none", *options, "out.pb.gz"]).stdout

    assert types in pprof("-raw")
    unit = "ns" if measure == "cpu" else "B"
    top = pprof("-top", f"-unit={unit}", "-nodefraction=0")
    rows = re.findall(
        rf"^ *(\d+)(?:{unit})? +\S+% +\S+% +(\d+){unit} +\S+% +(\w+)", top, re.MULTILINE
    )
    seen = {name: (int(flat), int(cum)) for flat, cum, name in rows}
    folded = trace.profile(measure)
    for name in ("main", "outer", "inlined", "inner"):
        assert seen[name] == (folded.flat(name), folded.cum(name))
    assert re.search(r"inlined .*\(inline\)", top)

    line = stage.line_of("chain.c", "inlined();")
    assert re.search(rf"outer \S*chain.c:{line}\b", pprof("-top", "-lines"))
