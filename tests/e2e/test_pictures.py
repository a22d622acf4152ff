"""Graphviz reads our graphs, and callgrind_annotate reads our exports and agrees with `top`."""

import json
import os
import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from protos import ALL, awkward_profile, encode

HOSTILE = ['q"uote\\', "<script>x</script>", "\\N\\G\\E\\\\T\\l", "&lt;;&#0;;&x;;", "(3)", " (4) x"]
SVG = "{http://www.w3.org/2000/svg}"
TOOLTIP = "{http://www.w3.org/1999/xlink}title"


@pytest.fixture
def report(sonde):
    def run(profile, *options, status=0, **how):
        (sonde.directory / "in.pb").write_bytes(profile)
        outcome = sonde.run([sonde.path, *options, "-symbolize=none", "in.pb"], status, **how)
        return outcome.stderr if status else outcome.stdout

    return run


def stacks(*samples):
    return encode([(stack, value, {}) for stack, value in samples])


def hostile_profile(names, **more):
    """`encode` parts frames at semicolons, and takes only UTF-8."""
    samples = [("main;" + name.replace(";;", "@@"), 10, {"key": name}) for name in names]
    return encode(samples, **more).replace(b"@@", b";;").replace(b"BAD", b"\xff\xc0\x1b")


def random_samples(seed, roots, count=150):
    dice = random.Random(seed)
    frames = ["a", "b", "c", "a+inl", "b+inl", "d+a", "/lib/libc.so!e", *"fghijk"]
    return [
        (";".join([dice.choice(roots), *dice.choices(frames, k=dice.randrange(6))]), value)
        for value in dice.choices(range(1, 900), k=count)
    ]


def names_of(stack):
    return re.split("[;+]", stack.replace("/lib/libc.so!", ""))


def parse(source):
    nodes = dict(re.findall(r'^(N\d+) \[.* tooltip="(\S+) ', source, re.M))
    return nodes, re.findall(r"^(N\d+) -> (N\d+) ", source, re.M)


def annotate(sonde, export, *options):
    """The total, and the cost of each function."""
    (sonde.directory / "callgrind.out").write_text(export)
    command = ["callgrind_annotate", "--threshold=100", "--show-percs=no", *options]
    outcome = sonde.run([*command, "callgrind.out"])
    assert outcome.stderr == ""
    rows = re.findall(r"^ *(-?[\d,]+) +(PROGRAM TOTALS|[^:\n]+:.*)", outcome.stdout, re.M)
    costs = Counter()
    for value, name in rows[1:]:
        name = re.sub(r" \[[^\d][^]]*\]$", "", name.partition(":")[2])
        costs[name] += int(value.replace(",", ""))
    return int(rows[0][0].replace(",", "")), {name: n for name, n in costs.items() if n}


@pytest.mark.parametrize("options", [[], ["-call_tree"], ["-mean"]], ids=str)
def test_nodes_and_edges_read_as_pprofs(sonde, report, options):
    def lines(source):
        return sorted(re.sub(r"(N|node)\d+", "N", x) for x in source.splitlines() if x[0] == "N")

    samples = [("main;ns::K::f+g;h", 700, {"k": "v", "bytes": 2048}), ("main;h", -200, {})]
    samples += [("main;ns::K::f", 90, {"bytes": 16}), ("main;a/b.c;h", 50, {"k": "w"})]
    ours = report(encode(samples), "dot", *ALL, *options)
    command = ["go", "tool", "pprof", "-symbolize=none", "-dot", *ALL, *options, "in.pb"]
    assert lines(ours) == lines(sonde.run(command).stdout)


@pytest.mark.parametrize("tree", [[], ["-call_tree"]], ids=str)
@pytest.mark.parametrize("roots", [["main"], ["main", "worker", "idle"]], ids=str)
@pytest.mark.parametrize("limit", [1, 4, 10])
def test_every_node_hangs_from_a_root(report, tree, roots, limit):
    options = [*tree, f"-nodecount={limit}", "-edgefraction=0.3"]
    source = report(stacks(*random_samples(limit, roots)), "dot", *options)
    nodes, edges = parse(source)
    assert max(1, limit - 1) <= len(nodes) <= limit
    assert f"Showing top {len(nodes)} nodes" in source
    reached = {node for node, name in nodes.items() if name in roots}
    if tree:
        assert sorted(callee for _, callee in edges) == sorted(set(nodes) - reached)
    for _ in nodes:
        reached |= {callee for caller, callee in edges if caller in reached}
    assert reached == set(nodes)


def test_hostile_names_stay_text_in_svg(report):
    names = [*HOSTILE, "new\nline\uffff", "BAD", "x" * 40000]
    comments = [f"{i} {name}" for i in range(20) for name in names]
    svg = ElementTree.fromstring(report(hostile_profile(names, comments=comments), "svg"))
    texts = {text.text.replace("\xa0", " ") for text in svg.iter(f"{SVG}text") if text.text}
    tips = {a.get(TOOLTIP, "").replace("\xa0", " ") for a in svg.iter(f"{SVG}a")}
    assert not list(svg.iter(f"{SVG}script"))
    for name in HOSTILE:
        assert {name, f"key:{name}"} <= texts
        assert {f"{name} (10us)", f"main -> {name} (10us)"} <= tips


@pytest.mark.parametrize(
    "verb, magic", [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("gif", b"GIF8"), ("ps", b"%!PS")]
)
def test_formats(sonde, report, verb, magic):
    report(stacks(("main;f", 1)), verb, "-o", "out")
    assert (sonde.directory / "out").read_bytes().startswith(magic)


def test_a_terminal_gets_no_binary(report):
    ours, theirs = os.openpty()
    assert "-o FILE" in report(stacks(("main", 1)), "png", status=2, stdout=theirs)
    os.close(ours)
    os.close(theirs)


def test_graphviz_missing_or_failing(sonde, report):
    profile, env = stacks(("main", 1)), {"PATH": str(sonde.directory)}
    sonde.launcher = []  # which that PATH would hide
    assert "install the package graphviz" in report(profile, "svg", "-o", "out", status=1, env=env)
    (sonde.directory / "dot").write_text("#!/bin/sh\necho half; echo no fonts >&2; exit 3\n")
    (sonde.directory / "dot").chmod(0o755)
    assert "graphviz, failed: no fonts" in report(profile, "svg", "-o", "out", status=1, env=env)
    assert not (sonde.directory / "out").exists()


@pytest.mark.parametrize("sign, count", [(1, 150), (-1, 20000)])  # the second takes threads
def test_callgrind_costs_are_flat_and_cum(sonde, report, sign, count):
    samples = random_samples(1, ["main", "a"], count)
    samples = [(stack, value * sign ** (i % 3)) for i, (stack, value) in enumerate(samples)]
    flat, cum = Counter(), Counter()
    for stack, value in samples:
        flat[names_of(stack)[-1]] += value
        cum.update(dict.fromkeys(names_of(stack), value))
    export = report(stacks(*samples), "callgrind")
    assert annotate(sonde, export) == (sum(flat.values()), flat)
    inclusive = annotate(sonde, export, "--inclusive=yes")[1]
    assert {name: inclusive[name] for name in cum} == cum

    total, coarse = annotate(sonde, report(stacks(*samples), "callgrind", "-unit=ms"))
    assert abs(total - sum(flat.values()) / 1000) <= 0.5
    assert all(abs(coarse.get(name, 0) - value / 1000) <= 1 for name, value in flat.items())


def test_callgrind_keeps_contexts_apart(sonde, report):
    export = report(stacks(("m;a;f", 1), ("m;b;f", 2), ("m;b;f;f", 4)), "callgrind", "-call_tree")
    costs = {"f [1/3]": 1, "f [2/3]": 2, "f [3/3]": 4}
    assert annotate(sonde, export) == (7, costs)
    costs.update({"m": 7, "a": 1, "b": 6, "f [2/3]": 6})
    assert annotate(sonde, export, "--inclusive=yes") == (7, costs)


@pytest.mark.parametrize("tree", [[], ["-call_tree"]], ids=str)
def test_callgrind_positions_are_those_of_top(sonde, report, tree):
    profile = awkward_profile(3)
    export = report(profile, "callgrind", *tree)
    costs, address, is_call = Counter(), 0, False
    for line in export.splitlines():
        if re.match(r"[-+*\d]", line) and not is_call:
            word, _, value = line.split()
            address = int(word, 0) if word[0].isdigit() else address + int(word.strip("*") or 0)
            costs[address] += int(value)
        is_call = line.startswith("calls=")
    top = report(profile, "top", "-addresses", "-unit=ns", *ALL)
    expected = Counter()
    for value, word in re.findall(r"^ *(\d+)ns .*% +([0-9a-f]{16}) ", top, re.M):
        expected[int(word, 16)] += int(value)
    assert annotate(sonde, export)[0] == sum(costs.values())
    del costs[0]  # empty stacks
    assert expected and +costs == expected


def test_callgrind_hostile_names(sonde, report):
    export = report(hostile_profile([*HOSTILE, "a\nfn=b", " "]), "callgrind")
    names = [*HOSTILE[:-1], "\\x20(4) x", "a\\x0afn=b", "\\x20"]
    assert annotate(sonde, export) == (10 * len(names), dict.fromkeys(names, 10))


def test_a_trace(sonde):
    trace = sonde.record(["sqlite3", ":memory:", "select 1"], "--heap=exact")
    measure = "--sample_index=alloc_space"
    assert "box3d" not in trace.text("dot", measure)
    assert "thread:sqlite3" in trace.text("dot", measure, "-tagshow=thread")
    total, costs = annotate(sonde, trace.text("callgrind", measure), "--auto=no")
    assert total == sum(costs.values()) == trace.profile("alloc_space").total
    layout = sonde.run(["dot", "-Tjson"], stdin=trace.text("dot", measure, "-call_tree")).stdout
    heads = [edge["head"] for edge in json.loads(layout)["edges"]]
    assert len(heads) == len(set(heads)) > 5
