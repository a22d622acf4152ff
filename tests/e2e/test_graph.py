"""top, tree, peek and topproto agree with the real pprof on awkward profiles, and with traces."""

import json
import random
import re
from collections import Counter

import pytest

ALL = ["-nodecount=0", "-nodefraction=0", "-edgefraction=0"]
ROW = re.compile(r"\s*(\S+\s+\S+%)\s+\S+%(\s+\S+\s+\S+%.*)")
FILES = ["", "/src/a.c", "/src/x/../a.c", "./b.c", "/proc/self/cwd/b.c", "../lib//c.h", "/p/q/d.c"]


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out + bytes([number]))


def message(*fields):
    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def awkward_profile(seed, unit="nanoseconds", signed=False):
    """Recursion, inlining, namesakes, ties, zeroes, and missing stacks, names and mappings."""
    dice = random.Random(seed)
    texts = {"": 0}

    def text(value):
        return texts.setdefault(value, len(texts))

    fields = [(1, message((1, text("events")), (2, text("count"))))]
    fields += [(1, message((1, text("cost")), (2, text(unit))))]
    for i in (1, 2):
        span = (2, i << 24), (3, (i + 1) << 24)
        fields.append((3, message((1, i), *span, (5, text(f"/lib/module{i}")))))
    for i in range(1, 31):
        name, file = text(f"f{i % 24}" if i > 1 else ""), text(dice.choice(FILES))
        fields.append((5, message((1, i), (2, name), (3, name), (4, file), (5, i % 3))))
    for i in range(1, 61):
        mapping = dice.randrange(3)
        lines = [
            (4, message((1, dice.randint(1, 30)), (2, dice.randrange(3))))
            for _ in range(dice.choice([0, 1, 1, 1, 2, 3]))
        ]
        fields.append((4, message((1, i), (2, mapping), (3, (mapping << 24) + i * 16), *lines)))
    # Each stack once: only some versions of pprof merge equal ones before they take the total.
    for stack in dict.fromkeys(
        tuple((1, int(dice.triangular(1, 61, 1))) for _ in range(dice.randrange(7)))
        for _ in range(100)
    ):
        value = dice.choice([0, 1, 1, 2, 700]) * dice.choice([1, -1] if signed else [1]) * 1500
        fields.append((2, message(*stack, (2, dice.randrange(4)), (2, value))))
    return message(*fields, *((6, value.encode()) for value in texts))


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
