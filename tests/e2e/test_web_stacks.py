"""The page's top table, call tree, graph and entry stacks, against the command line."""

import json
import re
from collections import Counter

import pytest
from selenium.webdriver import Keys

from protos import awkward_profile, encode
from served import Served, serve
from support import PATH, Profile, Trace

NAMES = ["<script>alert(1)</script>", '"; rm -rf x', '"] URL="javascript:x" ["', "<b>&amp;\\N</b>"]
SMALL = [
    ("main;parse;lex", 500),
    ("main;parse", 100),
    ("main;run;fib;fib;lex", 200),
    ("main;run;fib+add", 40),
    ("main;run;fib", 70),
]
WIDE = [(f"main;job{i:04};step;leaf{i % 7}", 2000 - i) for i in range(400)]
SEARCH = "input[name=search]"
SELECTED = "tr[aria-selected] .function"


def write(sonde, samples, name="profile.pb"):
    path = sonde.directory / name
    path.write_bytes(encode([(stack, value, {}) for stack, value in samples]))
    return Trace(sonde, path)


def us(value):
    """As the page shows microseconds under a second."""
    return "0" if not value else f"{value:.2f}us" if abs(value) < 1000 else f"{value / 1000:.2f}ms"


def figures(page):
    """The name, flat and cum of each row of the top table."""
    names = page.texts(".view-top .function")
    return [(name, row[0], row[2]) for name, row in zip(names, page.rows(".view-top"))]


def expected(top):
    return [(row["name"], us(row["flat"]), us(row["cum"])) for row in top["functions"]]


def test_top_sorts_and_searches_rows_that_it_has_not_fetched(page, sonde):
    profile = write(sonde, WIDE)
    page.serve(profile.path, view="top")
    assert figures(page)[:50] == expected(profile.json("top", "-n=50"))
    page.click("th button", "Cum")
    assert page.state["order"] == "-cum"
    assert figures(page)[:50] == expected(profile.json("top", "--cum", "-n=50"))
    assert figures(page.click("th button", "Cum"))[0] == ("job0399", "0", us(1601))
    page.click("th button", "Name").click("th button", "Name")
    assert [name for name, *_ in figures(page)[:2]] == ["step", "main"]

    page.back().type(SEARCH, "B039[89]")
    assert [name for name, *_ in figures(page)] == ["job0398", "job0399"]
    assert "No match" in page.type(SEARCH, "(").text()


def test_top_shows_a_difference_by_line_and_leads_to_source(page, sonde):
    base = write(sonde, [("main;parse;lex", 900), ("main;run;fib", 20)], "base.pb")
    page.serve(write(sonde, SMALL).path, "--diff-base", base.path, view="top")
    assert figures(page)[:2] == [
        ("lex", "-200.00us", "-200.00us"),
        ("parse", "+100.00us", "-300.00us"),
    ]
    assert re.fullmatch(r"l\.c:\d+", page.choose("granularity", "lines").texts(".place-file")[0])
    page.click(".view-top td").press(Keys.ENTER)
    assert (page.state["view"], page.state["function"]) == ("source", "lex")
    assert page.texts(".is-linked")[0].split()[:2] == ["-200.00us"] * 2

    assert "less a base" in page.text("body > header")
    assert figures(page.jump(view="top", no_base="true"))[0] == ("lex", "700.00us", "700.00us")
    assert "less a base" not in page.text("body > header")


def paths_of(tree):
    """The flat and cum of each node, by its path."""
    path, paths = [], {}
    for node in tree["nodes"][1:]:
        path[node["depth"] - 1 :] = [tree["functions"][node["function"]]["name"]]
        paths[tuple(path)] = node["flat"], node["cum"]
    return paths


@pytest.mark.parametrize("inverted", [False, True])
def test_the_tree_has_the_sums_of_the_folded_stacks(sonde, inverted):
    profile = write(sonde, SMALL + WIDE[:50])
    flat, cum = Counter(), Counter()
    for stack, value in Profile.parse(profile.text("folded")).stacks.items():
        frames = tuple(stack)[:: -1 if inverted else 1]
        flat[frames[:1] if inverted else frames] += value
        for depth in range(len(frames)):
            cum[frames[: depth + 1]] += value
    tree = serve(sonde, profile.path).api("calltree", inverted=json.dumps(inverted))
    assert paths_of(tree) == {path: (flat[path], cum[path]) for path in cum}


def test_every_node_of_an_excerpt_adds_up_and_the_rest_can_be_reached(sonde):
    (sonde.directory / "awkward.pb").write_bytes(awkward_profile(1, signed=True))
    deep = write(sonde, [(";".join(["f"] * 1000), 5)], "deep.pb")
    for path, depth in (sonde.directory / "awkward.pb", None), (deep.path, 1000):
        server = serve(sonde, path)
        opened = []
        nodes = server.api("calltree")["nodes"]
        assert len(nodes) <= 701
        while cut := [node["id"] for node in nodes if "omitted_count" in node]:
            opened += cut
            nodes = server.api("calltree", expand=".".join(opened))["nodes"]
        assert depth in (None, nodes[-1]["depth"])
        assert sum(node["flat"] for node in nodes) == nodes[0]["cum"]
        assert nodes[0]["cum"] == Trace(sonde, path).json("top")["total"]
    assert server.get("/api/calltree", expand="x").status == 400
    assert server.get("/api/table", order="x").status == 400


def test_the_tree_follows_the_keys_and_turns_round(page, sonde):
    page.serve(write(sonde, SMALL).path, view="calltree")
    assert page.texts(".tree .function") == ["main", "parse", "lex", "run"]
    page.click(".tree td").press(Keys.END, Keys.RIGHT, Keys.RIGHT)
    assert page.texts("tr[aria-selected] td")[:3] == [us(310), "34.1%", us(70)]
    assert page.press("*").texts(".tree .function")[-4:] == ["fib", "fib", "lex", "add"]
    assert page.press(Keys.LEFT, Keys.LEFT).texts(SELECTED) == ["run"]

    page.click("input[name=inverted]")
    assert page.texts(".tree .function") == ["lex", "parse", "fib", "add"]
    assert [row[0] for row in page.click(".twist").rows(".tree")[:3]] == [us(700), us(500), us(200)]
    page.back().type(SEARCH, "add")
    assert page.texts(".tree .function") == ["main", "run", "fib", "add"]
    assert page.texts(SELECTED) == ["add"] and page.rows(".tree")[0][0] == us(40)


def test_the_tree_fetches_what_it_left_out(page, sonde):
    samples = [(";".join(["deep"] * 700), 900), ("deep;twig", 1), ("light;below", 7)]
    page.serve(write(sonde, samples).path, view="calltree")
    assert page.texts(".tree .branch")[-2:] == ["… 1 smaller one", "light\nl.c"]
    page.click(".tree .link").press(Keys.END, Keys.RIGHT)
    assert page.texts(".tree .function")[-3:] == ["twig", "light", "below"]
    assert [row[0] for row in page.rows(".tree")[-3:]] == [us(1), us(7), us(7)]


def box(page, name):
    measure = "const {x, y, width} = arguments[0].getBoundingClientRect(); return {x, y, width}"
    return page.script(measure, page.find(f"[aria-label={name}]"))


def test_the_graph_pans_zooms_and_acts_on_a_node(page, sonde):
    profile = write(sonde, SMALL)
    page.serve(profile.path, view="graph")
    for row in profile.json("top")["functions"]:
        assert us(row["cum"]) in page.hover(f"[aria-label={row['name']}]").text(".tooltip")

    start = box(page, "lex")
    page.drag(".stage", (20, 20), (80, 50))
    assert box(page, "lex")["x"] == pytest.approx(start["x"] + 60, abs=1)
    assert not page.all(".menu")
    assert box(page.wheel(".stage", -200), "lex")["width"] > 1.3 * start["width"]
    assert box(page.press("0"), "lex") == pytest.approx(start, abs=1)

    assert len(page.type(SEARCH, "pars").all(".node.is-match")) == 1
    page.click("[aria-label=parse]").menu("Focus")
    assert page.state["focus"] == "^parse$" and len(page.all(".node")) == 3


def test_without_graphviz_the_calls_are_listed(page, sonde):
    command = [sonde.path, "web", "--no-browser", write(sonde, SMALL).path]
    page.open(Served(sonde.start(["env", "PATH=/none", *command])).url, view="graph")
    assert "install the package graphviz" in page.text()
    assert page.rows(".view-graph")[0] == [us(600), "65.9%", "main", "parse"]


def test_entries_have_the_paths_of_the_command_line_in_each_mode(page, sonde):
    profile = write(sonde, SMALL)
    page.serve(profile.path, view="entries").click(".picker .mono", "fib")
    for mode in "reached", "executing", "executing-base", "outermost":
        stacks = profile.json("entries", "^fib$", f"--mode={mode}")["stacks"]
        shown = [text.split() for text in page.choose("mode", mode).texts(".entry-paths > ol > li")]
        assert [(words[0], words[:1:-1]) for words in shown] == [
            (us(each["value"]), each["stack"]) for each in stacks
        ]
    page.click(".picker .mono", "lex").click("input[name=tree]")
    assert page.texts(".tree .function") == ["lex", "parse", "main", "fib"]
    assert [row[0] for row in page.rows(".tree")] == [us(700), us(500), us(500), us(200)]


def test_names_stay_text(page, sonde):
    names = [name.replace(";", "\0") for name in NAMES]
    data = encode([(";".join(names), 10, {})]).replace(b'"\0 rm', b'"; rm')
    (sonde.directory / "names.pb").write_bytes(data.replace(b"&amp\0", b"&amp;"))
    page.serve(sonde.directory / "names.pb", function=NAMES[-1])
    for title in "Top", "Call tree", "Entries", "Source":
        assert all(name in page.tab(title).text() for name in NAMES), title
    labels = [node.get_attribute("aria-label") for node in page.tab("Graph").all(".node")]
    assert sorted(labels) == sorted(NAMES)
    assert all(name in page.text(".stage") for name in NAMES)
    markup = "main script, main b, .stage a, .stage [href], .stage [id]"
    assert page.script(f"return document.querySelectorAll('{markup}').length") == 0
    page.click(".node").menu("Entry stacks")
    assert page.state["function"] == labels[0] and "1 path" in page.text(".subject")


def test_graphviz_cannot_hold_the_server_for_ever(sonde):
    """This `dot` reports its limit, and then ends as the kernel would end it."""
    fake = sonde.directory / "dot"
    fake.write_text("#!/bin/sh\nulimit -t > limit\nkill -KILL $$\n")
    fake.chmod(0o755)
    server = serve(sonde, write(sonde, SMALL).path, env={"PATH": f"{sonde.directory}:{PATH}"})
    message = server.api("graph")["svg_error"]
    limit = int((sonde.directory / "limit").read_text())
    assert f"after {limit} s" in message and server.get("/api/svg").json["error"] == message
