"""top, tree, peek and topproto agree with the real pprof on awkward profiles, and with traces."""

import json
import re
from collections import Counter

import pytest
from protos import ALL, awkward_profile

ROW = re.compile(r"\s*(\S+\s+\S+%)\s+\S+%(\s+\S+\s+\S+%.*)")


def rows(text):
    """Without sum%, which depends on the order of equals."""
    lines = text.partition("cum%")[2].splitlines()[1:]
    return Counter(" ".join(ROW.sub(r"\1\2", line).split()) for line in lines if "---" not in line)


def pprof(sonde, *words):
    return sonde.run(["go", "tool", "pprof", "-symbolize=none", *words]).stdout


def ours(sonde, *words):
    return sonde.run([sonde.path, "-symbolize=none", *words]).stdout


@pytest.mark.parametrize("unit, signed", [("nanoseconds", False), ("bytes", True)])
def test_rows_are_those_of_pprof(sonde, unit, signed):
    (sonde.directory / "in.pb").write_bytes(awkward_profile(1, unit, signed))
    for words in (
        ["-top"],
        ["-top", "-cum", "-nodecount=7"],
        ["-top", "-nodefraction=0.1", "-edgefraction=0.08"],
        ["-top", *ALL, "-filefunctions", "-trim_path=/src:/p/"],
        ["-top", *ALL, "-files", "-source_path=/home/q"],
        ["-top", *ALL, "-lines", "-unit=auto"],
        ["-top", *ALL, "-addresses", "-divide_by=3"],
        ["-top", *ALL, "-mean"],
        ["-top", *ALL, "-sample_index=0", "-unit=things"],
        ["-top", *ALL, "-drop_negative", "-unit=ms"],
        ["-tree", *ALL],
        ["-tree", "-nodecount=6", "-edgefraction=0.02"],
        ["-peek=f1"],
    ):
        expected = rows(pprof(sonde, *words, "in.pb"))
        assert expected and rows(ours(sonde, *words, "in.pb")) == expected, words


def test_the_heading_counts_what_is_shown(sonde):
    (sonde.directory / "in.pb").write_bytes(awkward_profile(2))
    words = ["-top", "-nodecount=5", "-nodefraction=0.05", "-ignore=f9", "-compact_labels", "in.pb"]
    heading, expected = (
        re.sub(r"\(cum <=.*", "", tool(sonde, *words).partition("flat")[0])
        for tool in (ours, pprof)
    )
    assert heading == expected and "Showing top 5 nodes" in heading


def test_pprof_reads_the_same_figures_from_topproto(sonde):
    (sonde.directory / "in.pb").write_bytes(awkward_profile(3))
    ours(sonde, "-topproto", "-nodecount=10", "-output=top.pb.gz", "in.pb")
    functions = json.loads(ours(sonde, "-top", "-json", "-nodecount=10", "in.pb"))["functions"]
    for column in ("flat", "cum"):
        text = pprof(sonde, "-top", *ALL, "-unit=ns", f"-sample_index={column}", "top.pb.gz")
        seen = sorted((row.split()[-1], row.split()[0]) for row in rows(text).elements())
        assert seen == sorted((row["name"], f"{row[column]}ns") for row in functions)
        assert len(seen) == 10


def test_peek_on_a_trace(sonde, stage):
    trace = sonde.record([stage.build("chain.c")])
    folded = trace.profile("alloc_space")
    (row,) = trace.json("peek", "^inlined$", "--sample_index=alloc_space")["functions"]
    assert row["cum"] == folded.cum("inlined") > 0
    callers = [(edge["name"], edge["value"], edge["inline"]) for edge in row["callers"]]
    assert callers == [("outer", row["cum"], True)]
    assert {edge["name"]: edge["value"] for edge in row["callees"]}["inner"] == folded.cum("inner")

    files = trace.json("top", "--files", "--sample_index=alloc_space")["functions"]
    assert sum(row["name"].endswith("chain.c") for row in files) == 1

    run = trace.attempt("peek", "no_such_function", "--sample_index=alloc_space")
    assert run.status == 1 and "no_such_function" in run.stderr and not run.stdout


def test_the_errors_of_an_imported_profile_are_unknown(sonde):
    (sonde.directory / "in.pb").write_bytes(awkward_profile(4))
    top = json.loads(ours(sonde, "-top", "-text", "-dot=false", "-json", "in.pb"))
    assert top["total_error"] is None and top["functions"][0]["flat_error"] is None
    entries = json.loads(ours(sonde, "entries", "f1", "-json", "in.pb"))
    assert entries["total_error"] is None and entries["stacks"][0]["value_error"] is None


def test_the_shell_lists_the_types_of_the_profile(sonde):
    (sonde.directory / "in.pb").write_bytes(awkward_profile(4))
    run = sonde.run(["sh", "-c", 'echo sample_index=wrong | "$0" in.pb', sonde.path])
    assert "choose from events, cost" in run.stderr
