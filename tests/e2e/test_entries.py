"""Entry stacks, the costs of calls and --hide-external, against `top` and known programs."""

import pytest
from support import LARGE


@pytest.fixture
def trace(sonde, stage):
    return sonde.record([stage.build("chain.c")])


@pytest.mark.parametrize("measure", ["--sample_index=cpu", "--sample_index=alloc_space"])
def test_totals_are_those_of_top(sonde, stage, measure):
    trace = sonde.record([stage.build("stacks.c"), "untouched_buffer"])  # it is recursive
    rows = {row["name"]: row for row in trace.json("top", measure)["functions"]}
    for name in ("main", "under_buffer", "work"):
        for mode, column in (("executing", "flat"), ("outermost", "cum")):
            report = trace.json("entries", f"^{name}$", f"--mode={mode}", "--tree", measure)
            assert report["total"] == rows[name][column]
            for part in ("stacks", "tree"):
                assert sum(item["value"] for item in report[part]) == report["total"]
    reached = trace.json("entries", "^under_buffer$", "--mode=reached", measure)
    assert reached["total"] > rows["under_buffer"]["cum"]


def test_inlined_function_has_its_path_and_its_calls(stage, trace):
    options = ["^inlined$", "--sample_index=alloc_space", "--hide-external"]
    report = trace.json("entries", *options)
    (entry,), (call,) = report["stacks"], report["calls"]
    assert entry["stack"][-3:] == ["main", "outer", "inlined"]
    assert call["line"] == stage.line_of("chain.c", "INNER();")
    assert [(callee["name"], callee["value"]) for callee in call["callees"]] == [("inner", LARGE)]
    assert f"inlined (chain.c:{call['line']})" in trace.text("entries", *options, "--calls")


def test_hiding_keeps_the_total_and_only_the_program(trace):
    whole, own = trace.json("top"), trace.json("top", "--hide-external")
    assert own["total"] == whole["total"] == trace.profile("cpu", "--hide-external").total
    assert any("libc.so" in row["module"] for row in whole["functions"])
    assert not any(".so" in row["module"] for row in own["functions"])
    trace.text("proto", "--hide-external", "-o", "own.pb.gz")


def test_wrong_patterns_are_named(sonde, trace):
    for words, complaint in (([], "REGEX"), (["("], "missing"), (["f", "--mode=x"], "'x'")):
        run = trace.attempt("entries", *words)
        assert run.status == 2 and complaint in run.stderr and not run.stdout
    assert "no function" in trace.text("entries", "absent")
    (sonde.directory / "inner").touch()
    assert "outer" in sonde.run([sonde.path, "entries", "inner"]).stdout
