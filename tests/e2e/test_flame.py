"""`sonde flame` as data and as a still picture, and comparison with a range."""

from collections import Counter
from xml.etree import ElementTree

import pytest

import protos
from flames import HOSTILE_SHOWN, by_path, record_two_phases, write_hostile_profile, write_profile
from support import Trace

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def awkward(sonde):
    path = sonde.directory / "awkward.pb"
    path.write_bytes(protos.awkward_profile(3))
    return Trace(sonde, path)


def prefix_sums(stacks):
    sums = Counter()
    for stack, value in stacks:
        sums.update({stack[:depth]: value for depth in range(len(stack) + 1)})
    return sums


def drawn(svg):
    """The title, left edge and width of each box."""
    groups = ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='box']")
    parts = ((group.find(f"{SVG}title").text, group.find(f"{SVG}rect")) for group in groups)
    return [(title, float(rect.get("x")), float(rect.get("width"))) for title, rect in parts]


@pytest.mark.parametrize("options", [[], ["--lines"], ["--focus=f3", "--hide=f5", "--noinlines"]])
def test_boxes_add_up_the_folded_stacks(awkward, options):
    stacks = awkward.profile("cost", *options).stacks
    flame = awkward.json("flame", "--trim=false", *options)
    assert by_path(flame) == prefix_sums(stacks.items())
    assert {path: flat for path, flat in by_path(flame, "flat").items() if flat} == stacks
    assert list(by_path(flame)) == sorted(by_path(flame))
    inverted = awkward.json("flame", "--trim=false", "--inverted", *options)
    assert by_path(inverted) == prefix_sums((stack[::-1], n) for stack, n in stacks.items())


def test_callers_and_callees_count_recursion_once(awkward):
    stacks = awkward.profile("cost").stacks
    cums = {row["name"]: row["cum"] for row in awkward.json("top")["functions"]}
    recursive = {name for stack in stacks for name in stack if stack.count(name) > 1}
    assert len(recursive & cums.keys()) > 5
    for name in sorted(recursive & cums.keys()):
        places = [(stack, stack.index(name), n) for stack, n in stacks.items() if name in stack]
        callees = awkward.json("flame", "--trim=false", "--pivot", name)
        callers = awkward.json("flame", "--trim=false", "--pivot", name, "--inverted")
        assert by_path(callees) == prefix_sums((stack[at:], n) for stack, at, n in places)
        assert by_path(callers) == prefix_sums((stack[at::-1], n) for stack, at, n in places)
        assert callees["total"] == callers["total"] == cums[name]
    assert "no stack has a frame named 'x'" in awkward.json("flame", "--pivot=x")["warnings"]


def test_means_and_divided_values_are_those_of_top(sonde):
    profile = write_profile(sonde, {"main;a": 100, "main;b": 900})
    for option in ("--mean", "--divide-by=4"):
        cums = {row["name"]: row["cum"] for row in profile.json("top", option)["functions"]}
        flame = profile.json("flame", option)
        assert {path[-1]: cum for path, cum in by_path(flame).items() if path} == cums
        assert flame["boxes"]["width"] == [1000, 1000, 100, 900]


def test_search_and_zoom_reach_what_is_too_narrow(sonde):
    narrow = {f"main;rare;op({i});op({i})": 1 for i in range(100)}
    profile = write_profile(sonde, {"main;hot": 100000, **narrow})
    found = profile.json("flame", "--search=op(")
    assert by_path(found, "matched_width") == {
        (): 100,
        ("main",): 100,
        ("main", "hot"): 0,
        ("main", "rare"): 100,
    }
    assert found["matched"] == 100
    assert profile.json("flame", "--search", r"^op\(.\)$|main")["matched"] == 100100

    zoomed = profile.json("flame", "--zoom=main;rare")
    assert zoomed["zoomed"] == 2 and zoomed["warnings"] == []
    stacks = profile.profile("cpu").through("rare").stacks
    assert by_path(zoomed) == {**prefix_sums(stacks.items()), (): 100100, ("main",): 100100}
    short = profile.json("flame", "--zoom=main;gone;rare")
    assert short["zoomed"] == 1 and "stops short" in short["warnings"][0]


def test_nodecount_keeps_the_widest_boxes(sonde):
    profile = write_profile(sonde, {f"main;f{i}": i for i in range(1, 200)})
    kept = by_path(profile.json("flame", "--nodecount=4"))
    assert list(kept) == [(), ("main",), ("main", "f197"), ("main", "f198"), ("main", "f199")]


def test_endless_recursion_is_cut_and_hides_nothing_else(sonde):
    profile = write_profile(sonde, {"a;" * 100000 + "end": 9, "z": 1})
    flame = profile.json("flame", "--search=end")
    assert flame["matched"] == 9 and max(flame["boxes"]["depth"]) < 20000
    assert [name["name"] for name in flame["names"]] == ["a", "z"]
    assert drawn(profile.text("flame", "-n", "1000"))[-1][0].startswith("z (")
    assert max(profile.json("flame", "--trim=false")["boxes"]["depth"]) == 100001


@pytest.mark.parametrize("option", ["--base", "--diff-base"])
def test_diff_shows_what_grew_beside_what_shrank(sonde, option):
    base = write_profile(sonde, {"main;same": 500, "main;up": 20, "main;down": 10}, "base.pb")
    new = write_profile(sonde, {"main;up": 30, "main;same": 500})
    flame = new.json("flame", option, base.path)
    assert by_path(flame) == {(): 0, ("main",): 0, ("main", "down"): -10, ("main", "up"): 10}
    boxes = drawn(new.text("flame", option, base.path, "--width=220"))
    assert [box[1:] for box in boxes] == [(0, 200), (0, 200), (0, 100), (100, 100)]
    assert boxes[2][0].startswith("down (-10us") and boxes[3][0].startswith("up (+10us")
    grown = new.json("flame", option, base.path, "--drop-negative")
    assert by_path(grown) == {(): 10, ("main",): 10, ("main", "up"): 10}

    assert by_path(new.json("flame", option, new.path), "width") == {(): 0}
    assert "No difference" in new.text("flame", option, new.path)
    assert new.text("folded", option, base.path, "--no-base") == new.text("folded")


def test_a_range_can_be_the_base(sonde, puppet):
    trace, split = record_two_phases(sonde, puppet)
    before = trace.profile("alloc_space", "--to", split)
    after = trace.profile("alloc_space", "--from", split)
    options = "--from", split, "--base-to", split
    change = trace.profile("alloc_space", *options)
    assert change.flat("borrow") == -10000 and change.flat("churn") == after.flat("churn") > 0
    assert trace.profile("alloc_space", *options, "--diff-base", trace.path).stacks == change.stacks
    assert trace.json("top", "--alloc_space", *options)["whole"] == before.total
    flame = trace.json("flame", "--alloc_space", *options)
    assert flame["total"] == after.total - before.total
    assert flame["boxes"]["base"][0] == before.total
    assert trace.profile("alloc_space", "--base-from=0").stacks == {}

    for source, wrong, message in [
        (trace, ["--base-from=2s", "--base-to=1s"], "later than --base-to"),
        (write_profile(sonde, {"main": 1}), ["--base-to=1s"], "select within a trace"),
    ]:
        outcome = source.attempt("top", *wrong)
        assert outcome.status == 2 and message in outcome.stderr


def test_svg_is_a_true_picture_without_its_script(sonde):
    profile = write_profile(sonde, {"main;b;c": 2000, "main;a": 1000, "main": 1000})
    assert drawn(profile.text("flame", "--width=420")) == [
        ("all (4ms, 100.0%)", 0, 400),
        ("main (4ms, 100.0%)", 0, 400),
        ("a (1ms, 25.0%)", 0, 100),
        ("b (2ms, 50.0%)", 100, 200),
        ("c (2ms, 50.0%)", 100, 200),
    ]
    zoomed = drawn(profile.text("flame", "--width=420", "--zoom=main;b", "--unit=us"))
    assert zoomed[-1] == ("c (2000us, 50.0%)", 0, 400) and len(zoomed) == 4


def test_svg_is_valid_whatever_the_names_hold(sonde):
    svg = write_hostile_profile(sonde).text("flame", "--search=]]></script>\uffff")
    assert [title.rpartition(" (")[0] for title, _, _ in drawn(svg)] == ["all", *HOSTILE_SHOWN]
    assert len(ElementTree.fromstring(svg).findall(f".//{SVG}script")) == 1
