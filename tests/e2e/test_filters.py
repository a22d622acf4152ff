"""The filters and the reports on samples, beside the real pprof."""

import gzip
import json
import re
from collections import Counter

import pytest
from protos import encode
from support import Profile

SAMPLES = [
    ("main;parse+scan+peek;alloc(int);grow", 100, {"user": "ann", "bytes": 512}),
    ("main;parse+scan+peek", 2000, {"user": "bob", "path": "/a", "bytes": 4096}),
    ("main;eval;eval;parse+scan+peek;alloc(int)", 3000, {"user": "ann", "path": "/b"}),
    ("main;eval;libc!qsort;compare+less", 4000, {"bytes": 2 << 20, "pid": 7}),
    ("main;eval;libc!0x2010", 500, {"pid": 8, "wait": (1500, "microseconds")}),
    ("alloc(int);(anonymous namespace)::run(char);alloc(int)", 600, {"shard": "3"}),
    ("0x1020;rare_one", 7, {}),
    ("0x1020;rare_two", 9, {}),
]
TOTAL = sum(value for _, value, _ in SAMPLES)


class File:
    def __init__(self, sonde, name):
        self.sonde, self.name = sonde, name

    def run(self, *options, status=0):
        return self.sonde.run([self.sonde.path, "-symbolize=none", *options, self.name], status)

    def ours(self, *options):
        return self.run(*options).stdout

    def json(self, *options):
        return json.loads(self.ours("--json", *options))

    def theirs(self, *options):
        command = ["go", "tool", "pprof", "-symbolize=none", *options, self.name]
        return self.sonde.run(command).stdout

    def total(self, *options):
        return Profile.parse(self.ours("folded", *options)).total


@pytest.fixture
def write(sonde):
    def write_profile(samples=SAMPLES, **more):
        (sonde.directory / "in.pb").write_bytes(encode(samples, **more))
        return File(sonde, "in.pb")

    return write_profile


def traces(text):
    return [
        [line.rstrip() for line in sample.splitlines()]
        for sample in re.split(r"-+\+-+\n", text)[1:-1]
    ]


def top(text):
    rows = [line.split(None, 5) for line in text.partition("cum%\n")[2].splitlines()]
    return {row[5].replace(" (inline)", ""): (row[0], row[3]) for row in rows if len(row) == 6}


@pytest.mark.parametrize(
    "options",
    r"""-focus=scan
    -focus=libc
    -focus=src/g\.c
    -focus=(?i)^(?P<name>EVAL)\z|^[\w-.]+_one$
    -focus=eval -ignore=peek
    -hide=scan|eval|rare
    -hide=libc|demo
    -show=scan|main|libc
    -focus=peek -hide=peek -show=p|main
    -show_from=scan|eval
    -show_from=libc
    -prune_from=scan|eval
    -prune_from=^alloc$|::run$
    -show_from=eval -prune_from=parse -hide=scan
    -tagfocus=ann
    -tagfocus=ann,path:/b
    -tagfocus=user=ann,bob
    -tagignore=user=^a
    -tagfocus=bytes=4kb
    -tagfocus=bytes=1kb:2mb -tagignore=pid=7
    -tagfocus=bytes=:4096b
    -tagfocus=wait=1ms:
    -tagfocus=7:8 -taghide=pid
    -tagshow=user|path -taghide=path
    -tagroot=user,path -tagleaf=wait -lines
    -tagroot=user -focus=bob
    -noinlines
    -addresses
    -files
    -mean -unit=ms
    -divide_by=4 -sample_index=0""".splitlines(),
    ids=str.strip,
)
def test_traces_are_pprofs(write, options):
    file, options = write(), ["-traces", *options.split()]
    expected = traces(file.theirs(*options))
    assert expected != traces(file.ours("-traces"))
    assert traces(file.ours(*options)) == expected


@pytest.mark.parametrize(
    "drop, keep", [("alloc|scan", ""), ("parse|.*::run", ""), ("alloc|e.*|less", "eval")]
)
def test_the_profile_names_frames_to_drop(write, drop, keep):
    whole = traces(write().ours("-traces"))
    file = write(drop=drop, keep=keep)
    assert whole != traces(file.ours("-traces")) == traces(file.theirs("-traces"))


def test_percentages_are_of_everything_unless_relative(write):
    file = write()
    assert re.search(r"39\.15%  less", file.ours("-top", "-focus=qsort"))
    assert re.search(r"100%  less", file.ours("-top", "-focus=qsort", "-relative_percentages"))


def test_ranges_keep_kinds_of_number_apart(write):
    file = write()
    assert file.total("-tagfocus=:1kb") == 100  # not the pids
    assert file.total("-tagfocus=bytes=4096") == file.total("-tagfocus=4KiB") == 2000
    assert file.total("-tagfocus=shard=3") == 600


FILTERS = "focus ignore hide show show-from prune-from tagfocus tagignore tagshow taghide".split()


def test_a_useless_filter_is_named(write):
    file = write()
    for option in FILTERS:
        assert f"--{option}: " in file.run("folded", f"--{option}=(", status=2).stderr
    for option in [*FILTERS, "tagroot", "tagleaf"]:
        assert f"--{option}: no " in file.run("folded", f"--{option}=absent").stderr
    assert not file.run("folded", "--focus=main", "--tagroot=user").stderr


def test_endless_backtracking_is_reported(write):
    samples = [(f"main;{'a' * 80}b{i}", 1, {}) for i in range(500)]
    outcome = write(samples, drop="(a|aa)+").run("folded")
    assert "drop_frames" in outcome.stderr and "backtracks" in outcome.stderr
    assert len(outcome.stdout.splitlines()) == 500
    assert "--ignore: " in write(samples).run("folded", "--ignore=^(a|aa)+$", status=2).stderr


def test_what_has_no_name_still_counts(write):
    file = write([*SAMPLES, ("", 11, {})])
    folded = Profile.parse(file.ours("folded"))
    assert folded.total == TOTAL + 11
    assert (folded.flat("libc.so.6+0x10"), folded.flat("[no stack]")) == (500, 11)
    own = Profile.parse(file.ours("folded", "--hide-external"))
    assert (own.flat("eval"), own.cum("demo+0x20"), own.flat("[no stack]")) == (500, 16, 11)
    assert file.json("entries", "libc")["total"] == 500
    assert traces(file.ours("traces"))[-1] == ["      11us   [no stack]"]


def test_entries_of_a_difference(write):
    file = write([("main;a;f;g", 10, {}), ("main;b;f;libc!0x2010", -30, {}), ("main;c", 60, {})])
    assert re.findall(r"^(\S+) \((.*)%\)", file.ours("entries", "^f$"), re.M) == [
        ("-30", "-75.00"),
        ("10", "25.00"),
    ]
    (call,) = file.json("entries", "^f$")["calls"]
    callees = [(callee["name"], callee["value"]) for callee in call["callees"]]
    assert (call["address"], callees) == (0x102, [("libc.so.6+0x10", -30), ("g", 10)])
    assert "cpu microseconds in '^f$' (outermost): 10 of 100" in file.ours(
        "entries", "^f$", "--ignore=^b$"
    )
    assert "no function" in file.ours("entries", "^f$", "--focus=^c$")


def test_tags(write):
    file = write()
    assert file.ours("tags", "-tagshow=bytes|user").splitlines() == [
        " bytes: Total 6.10ms of 10.22ms (59.71%)",
        "          4ms (39.15%): 2MB",
        "          2ms (19.58%): 4kB",
        "        100us ( 0.98%): 512B",
        "",
        " user: Total 5.10ms of 10.22ms (49.92%)",
        "       3.10ms (30.34%): ann",
        "          2ms (19.58%): bob",
        "",
    ]
    labels = {label["key"]: label for label in file.json("tags", "-mean")["labels"]}
    assert labels["user"]["total"] == 5100 // 6
    assert labels["user"]["values"] == [
        {"text": "bob", "value": 1000},
        {"text": "ann", "value": 775},
    ]
    assert labels["wait"]["values"] == [{"number": 1500, "unit": "microseconds", "value": 250}]


def test_raw_and_comments(write):
    file = write(comments=["one", "two"])

    def lines(text):  # older versions of pprof print no columns
        return [re.sub(r":0 s=", " s=", line.rstrip()) for line in text.splitlines()]

    assert lines(file.ours("-raw")) == lines(file.theirs("-raw"))
    assert file.ours("-comments") == file.theirs("-comments") == "one\ntwo\n"
    assert file.json("comments")["comments"] == ["one", "two"]

    raw, listed = file.json("raw"), file.json("traces")["samples"]
    names = {at["id"]: [line["function"] for line in at["lines"]] for at in raw["locations"]}
    stack = [name for id_ in raw["samples"][0]["locations"] for name in names[id_]]
    assert stack[::-1] == listed[0]["stack"] == re.split("[;+]", SAMPLES[0][0])
    assert [sample["values"] for sample in raw["samples"]] == [[2, s[1]] for s in SAMPLES]
    assert listed[0]["labels"] == [
        {"key": "user", "text": "ann"},
        {"key": "bytes", "number": 512, "unit": "bytes"},
    ]


def test_names_stay_text(write):
    odd = "x\x1b[2J\ry"
    file = write([(f"main;{odd}", 1, {odd: odd, "size": (1, odd)})], comments=[odd])
    for verb in ("traces", "tags", "raw", "comments"):
        text = file.ours(verb)
        assert r"x\x1b[2J\x0dy" in text and "\x1b" not in text
        assert json.dumps(odd) in json.dumps(file.json(verb))


def test_trimproto(sonde, write):
    file, small = write(), File(sonde, "small.pb.gz")
    file.run("trimproto", "-nodefraction=0.02", "-o", small.name)
    content = gzip.decompress((sonde.directory / small.name).read_bytes())
    assert len(content) < len(encode(SAMPLES))
    assert not re.search(rb"rare_|grow|src/[gr]\.c", content)

    for index in ("-sample_index=0", "-sample_index=1"):
        options = ["-top", "-nodefraction=0", "-unit=us", index]
        before, after = top(file.theirs(*options)), top(small.theirs(*options))
        assert set(before) - set(after) == {"grow", "rare_one", "rare_two"}
        assert after.pop("[trimmed]") and after.items() <= before.items()
        assert small.total(index) == file.total(index)
    assert len(small.json("raw")["samples"]) == len(SAMPLES) - 1


def test_on_a_trace(sonde, stage):
    sonde.record([stage.build("chain.c")])
    trace, exported = File(sonde, "recording.sonde"), File(sonde, "out.pb.gz")
    trace.run("proto", "-o", exported.name)
    labels = {label["key"]: label["values"] for label in trace.json("tags")["labels"]}
    assert set(labels) == {"pid", "tid", "thread"}
    pid = labels["pid"][0]["number"]
    assert trace.total(f"-tagfocus=pid={pid}") == trace.total() > 0
    assert trace.total(f"-tagignore=tid={pid}:") == 0

    for options in (
        ["-tagfocus=thread=chain", "-focus=inner", "-hide=outer", "-taghide=pid"],
        ["-tagroot=thread", "-prune_from=outer", "-noinlines"],
        ["-show_from=main", "-tagleaf=thread"],
    ):
        ours, theirs = trace.ours("-traces", *options), exported.theirs("-traces", *options)
        assert "main" in ours
        assert Counter(map(tuple, traces(ours))) == Counter(map(tuple, traces(theirs)))
