"""The page's source beside assembly, against known allocations and the command line."""

import pytest

from served import Served, serve
from support import LARGE

HEAP = {"sample_index": "alloc_space"}
LINES = ".listing[aria-label=Source]"
CODE = ".listing[aria-label=Instructions]"


@pytest.fixture(scope="module")
def trace(stage):
    return stage.lasting_sonde().record([stage.build("listing.c")])


@pytest.fixture
def tree(stage):
    return f"--source-path={stage.sources}"


def mib(blocks):
    return f"{blocks * LARGE / 2**20:.2f}MiB"


def costed(page, pane, rows=".code-row"):
    texts = (" ".join(text.split()) for text in page.texts(f"{pane} {rows}"))
    return [text for text in texts if "MiB" in text]


def test_the_figures_are_those_of_list_disasm_and_entries(sonde, trace, tree):
    source = serve(sonde, trace.path, tree).api("source", pattern="^fib$", **HEAP)
    options = "^fib$", "--alloc_space"
    lines, instructions = source["routines"][0]["lines"], source["bodies"][0]["instructions"]
    calls = trace.json("entries", *options)["calls"]
    assert len(calls) == 2
    for rows in lines, instructions:
        shown = {row["line"]: row.pop("calls") for row in rows if "calls" in row}
        assert shown == {call["line"]: [{"name": "fib", "value": call["value"]}] for call in calls}
    assert lines == trace.json("list", *options, tree)["routines"][0]["lines"]
    assert instructions == trace.json("disasm", *options)["routines"][0]["instructions"]
    assert (source["flat"], source["cum"]) == (8 * LARGE, 8 * LARGE)


def test_lines_and_instructions_lead_to_each_other(page, stage, trace, tree):
    page.serve(trace.path, tree, view="source", **HEAP)
    assert page.texts(".subject .function") == ["fib"]
    assert "'^fib$'" in page.text(".command code")
    page.click(".picker .mono", "host")
    first = stage.line_of("listing.c", "outer();")
    assert costed(page, LINES) == [
        f"{mib(2)} {first} outer();",
        f"{mib(3)} {mib(3)} {first + 1} free(keep(malloc(3 * LARGE))); /* <b>&amp;</b> */",
    ]

    page.click(f"{LINES} code", "outer();")
    (call,) = costed(page, CODE, ".is-linked")
    assert call.startswith(f"{mib(2)} {mib(2)}") and "malloc" in call
    page.click(f"{CODE} .is-linked").press("n", "n", "n")
    assert costed(page, LINES, ".is-linked")[0].startswith(f"{mib(3)} {mib(3)}")

    page.jump(view="source", function="main", **HEAP)
    assert f"{mib(5)} ↳ host" in costed(page, LINES) and f"{mib(5)} ↳ host" in costed(page, CODE)
    page.click(f"{LINES} .function", "host").menu("Source")
    assert page.texts(".subject .function") == ["host"]
    assert "%" not in "".join(page.click("input[name=intel_syntax]").texts(f"{CODE} code"))


def test_either_is_shown_without_the_other(page, sonde, trace, tree):
    page.serve(trace.path, view="source", function="host", **HEAP)
    assert "is withheld" in page.text(".code-notes") and "--source-path" in page.text(".code-notes")
    assert len(costed(page, LINES)) == len(costed(page, CODE)) == 2

    command = ["env", "PATH=/none", sonde.path, "web", "--no-browser", trace.path, tree]
    page.open(Served(sonde.start(command)).url, view="source", function="host", **HEAP)
    assert "install binutils" in page.text(".code-notes") and not page.all(CODE)
    assert "outer();" in costed(page, LINES)[0]

    assert "No code to show" in page.jump(view="source", function="nowhere", **HEAP).text()
    assert page.click(".picker .mono", "rare").texts(".subject .function") == ["rare"]
