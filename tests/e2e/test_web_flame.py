"""Flame graphs in a browser: the page's view, the SVG, and the self-contained page."""

import re

import pytest
from selenium.webdriver import Keys

from flames import HOSTILE_SHOWN, record_two_phases, write_hostile_profile, write_profile

ROW = 18
GRAPH = ".flame[aria-label='Flame graph']"
CALLERS = ".flame[aria-label='Callers']"
# In microseconds. A `needle` is far less than a pixel.
STACKS = {
    "main;parse;walk;walk;leaf": 300000,
    "main;parse": 100000,
    "main;render;walk": 590000,
    **{f"main;tiny;needle{i:03}": 100 for i in range(100)},
}


@pytest.fixture
def profile(sonde):
    return write_profile(sonde, STACKS)


def at(page, row, fraction):
    width = page.script("return document.querySelector(arguments[0]).clientWidth", GRAPH)
    return width * fraction, ROW * row + ROW / 2


def tooltip(page, row, fraction, graph=GRAPH):
    """The name and the figures of the box there."""
    page.hover(graph, at(page, row, fraction))
    return page.texts(".tooltip strong, .tooltip dd")


def figure(profile, column, name):
    top = profile.json("top")
    (value,) = (row[column] for row in top["functions"] if row["name"] == name)
    return f"{value / 1000:.2f}ms, {100 * value / top['whole']:.1f}%"


def test_hover_search_and_zoom(page, profile):
    page.serve(profile.path, view="flame")
    expected = ["parse", figure(profile, "cum", "parse"), figure(profile, "flat", "parse")]
    assert tooltip(page, 2, 0.2)[:3] == expected
    page.type("input[name=search]", "^walk$")
    assert page.text(".flame-matched") == f"Matched: {figure(profile, 'cum', 'walk')}"
    page.type("input[name=search]", "needle0[0-4]")
    assert page.text(".flame-matched") == "Matched: 5.00ms, 0.5%"

    page.hover(GRAPH, at(page, 3, 0.995))
    assert "Too narrow" in page.text(".tooltip")
    page.click(GRAPH, at=at(page, 2, 0.995))
    assert page.state["zoom"] == "main;tiny"
    assert tooltip(page, 3, 0.002)[:2] == ["needle000", "100.00us, 0.0%"]
    assert tooltip(page.back(), 2, 0.2)[0] == "parse"


def test_keys_invert_and_show_callers_and_callees(page, profile):
    page.serve(profile.path, view="flame").press("i")
    assert tooltip(page, 1, 0.9)[:2] == ["walk", figure(profile, "flat", "walk")]
    page.press("i", *[Keys.DOWN] * 3, Keys.LEFT, Keys.DOWN, Keys.ENTER)
    assert page.state["zoom"] == "main;parse;walk"
    assert page.press(Keys.BACKSPACE).state["zoom"] == "main;parse"
    assert page.press("c").state == {"view": "flame", "pivot": "walk"}

    assert tooltip(page, 0, 0.5)[:2] == ["walk", figure(profile, "cum", "walk")]
    assert tooltip(page, 1, 0.1)[:2] == ["walk", "300.00ms, 30.0%"]
    last_row = page.find(CALLERS).size["height"] / ROW - 1
    assert tooltip(page, last_row, 0.1, CALLERS)[:2] == ["parse", "300.00ms, 30.0%"]
    assert tooltip(page, last_row, 0.9, CALLERS)[:2] == ["render", "590.00ms, 59.0%"]
    assert page.press(Keys.ESCAPE).state == {"view": "flame"} and not page.all(CALLERS)


def test_a_zoom_deep_in_long_names_has_a_short_url(page, sonde):
    trunk = ";".join(f"é{'x' * 200}{i}" for i in range(300))
    deep = write_profile(sonde, {f"{trunk};left": 1000, f"{trunk};right": 1000})
    page.serve(deep.path, view="flame")
    page.script("arguments[0].scrollTop = 1e6", page.find(GRAPH))
    last_row = page.find(GRAPH).size["height"] / ROW - 1
    page.settle().click(GRAPH, at=at(page, last_row, 0.9))
    assert len(page.state["zoom"]) < 700
    assert tooltip(page.reload(), last_row, 0.1)[0] == "right"


def test_diff_with_a_base_can_be_switched_off(page, sonde):
    base = write_profile(sonde, {"main;down": 30000, "main;up": 10000}, "base.pb")
    new = write_profile(sonde, {"main;down": 20000, "main;up": 20000})
    page.serve("--diff-base", base.path, new.path, view="flame")
    assert page.text(".command code") == f"sonde flame --diff-base={base.path} {new.path}"
    down = ["down", "-10.00ms, -25.0%", "-10.00ms, -25.0%", "30.00ms → 20.00ms"]
    assert tooltip(page, 2, 0.25)[:4] == down
    assert tooltip(page, 2, 0.75)[:2] == ["up", "+10.00ms, +25.0%"]
    page.click("input[name=uses_base]")
    assert tooltip(page, 2, 0.75)[:2] == ["up", "20.00ms, 50.0%"]


def test_diff_with_another_range(page, sonde, puppet):
    trace, split = record_two_phases(sonde, puppet)
    shown = {"view": "flame", "sample_index": "alloc_objects", "show": "^(borrow|churn)$"}
    page.serve("--diff-base", trace.path, trace.path, **shown, to=split)
    assert "No difference" in page.text() and page.all(".timeline-panel")
    page.click("button[name=base_range]")
    state = page.state
    del state["to"]
    page.jump(**state, **{"from": split})
    top = trace.json("top", "--alloc_objects", "--from", split, "--base-to", split)
    rows = {row["name"]: row["cum"] for row in top["functions"]}
    assert (rows["borrow"], rows["churn"]) == (-10, 30)
    page.type("input[name=search]", "borrow")
    assert page.text(".flame-matched") == f"Matched: -10, {-1000 / top['whole']:.1f}%"
    assert tooltip(page, 1, 0.9)[1].startswith("+30, ")
    page.serve(trace.path, **shown | {"view": "top", "from": split, "base_to": split})
    assert page.rows(".view-top")[0][0] == "+30"


def test_names_stay_text_in_the_view(page, sonde):
    page.serve(write_hostile_profile(sonde).path, view="flame")
    assert [tooltip(page, row, 0.5)[0] for row in range(1, 6)] == HOSTILE_SHOWN
    page.click(GRAPH, at=at(page, 5, 0.5))
    assert "zoom" in page.state and not page.all(".notes")
    assert page.click(GRAPH, at=at(page, 3, 0.5), count=2).state["pivot"] == HOSTILE_SHOWN[2]
    assert tooltip(page, 0, 0.5)[0] == HOSTILE_SHOWN[2]


def open_output(page, source, verb, *options):
    path = source.sonde.directory / ("out.svg" if verb == "flame" else "out.html")
    source.text(verb, "-o", path, *options)
    page.open_file(path)
    return path


def svg_boxes(page):
    """By name, the last such box's element and width."""
    each = "(g) => [g.firstChild.textContent, g, +g.children[1].getAttribute('width')]"
    boxes = page.script(f"return [...document.querySelectorAll('.box')].map({each})")
    return {title.rpartition(" (")[0]: (group, width) for title, group, width in boxes}


def test_svg_hovers_zooms_and_searches(page, profile):
    open_output(page, profile, "flame", "--width=1020")
    boxes = svg_boxes(page)
    assert boxes["parse"][1] == 400 and "needle000" not in boxes
    page.hover(boxes["parse"][0])
    assert page.text("#details") == f"parse ({figure(profile, 'cum', 'parse')})"
    page.click(boxes["tiny"][0])
    assert svg_boxes(page)["needle000"][1] == 10 and "parse" not in svg_boxes(page)
    page.click("#reset")
    assert svg_boxes(page)["parse"][1] == 400
    page.press("/", "walk")
    assert page.text("#matched") == f"Matched: {figure(profile, 'cum', 'walk')}"

    open_output(page, profile, "flame", "--nodecount=8")
    assert page.press("/", "parse|needle").text("#matched") == "Matched: at least 400.00ms, 40.0%"


def test_names_stay_text_in_files(page, sonde):
    hostile = write_hostile_profile(sonde)
    open_output(page, hostile, "flame")
    assert list(svg_boxes(page)) == ["all", *HOSTILE_SHOWN] and page.all("#search")

    open_output(page, hostile, "html")
    assert page.text("h1") == "<script>.pb" and HOSTILE_SHOWN[0] in page.text()
    page.click("nav button", "Flame graph")
    assert [tooltip(page, row, 0.5)[0] for row in range(1, 6)] == HOSTILE_SHOWN
    page.click("nav button", "Top")
    assert len(page.rows()) == 5 and set(HOSTILE_SHOWN[:3]) < {row[4] for row in page.rows()}
    assert page.script("return document.scripts.length") == 1


def test_page_of_a_profile(page, profile):
    path = open_output(page, profile, "html", "-n", "3")
    assert not re.search(r"\b(src|href)=[\"']|url\(|@import", path.read_text())
    assert page.texts(".measures dt") == ["samples", "cpu"] and "Type: cpu" in page.text()

    page.click("nav button", "Top")
    assert [row[4] for row in page.rows()] == ["walk", "leaf", "parse"]
    page.click("th button", "cum")
    assert [row[4] for row in page.rows()] == ["main", "walk", "render"]
    assert ", ".join(page.rows()[1][2:4]) == figure(profile, "cum", "walk")
    page.click("td a", "walk")
    assert page.text(".flame-matched") == f"Matched: {figure(profile, 'cum', 'walk')}"
    page.click(GRAPH, at=at(page, 2, 0.995))
    assert tooltip(page, 3, 0.002)[0] == "needle000"
    assert tooltip(page.back(), 2, 0.2)[:2] == ["parse", figure(profile, "cum", "parse")]
    page.click("button[name=inverted]")
    assert tooltip(page, 1, 0.9)[:2] == ["walk", figure(profile, "flat", "walk")]

    background = "return getComputedStyle(document.body).backgroundColor"
    light = page.script(background)
    page.prefer("dark")
    assert page.reload().script(background) != light


def test_page_of_a_trace_has_every_measure(page, sonde, puppet):
    trace, _ = record_two_phases(sonde, puppet)
    path = open_output(page, trace, "html")
    assert path.stat().st_size < 300000
    measures = set(page.texts(".measures dt"))
    assert {"cpu", "alloc_space", "inuse_objects"} < measures and "zone_time" not in measures
    findings = trace.json("summary")["findings"]
    assert page.texts(".verdict") == [finding["text"].replace("`", "") for finding in findings]
    page.click(".finding a", "Top by alloc_space").choose("sample_index", "alloc_objects")
    top = trace.json("top", "--alloc_objects")["functions"]
    assert {row[4]: int(row[2]) for row in page.rows()} == {r["name"]: r["cum"] for r in top}
    assert trace.attempt("html", "--sample_index=nothing").status == 2
