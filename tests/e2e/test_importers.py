"""Other profilers' files mean to Sonde what they mean to their own readers."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import Profile, Trace

SHARED = Path(__file__).parents[3] / "shared" / "profiles"
EVERYTHING = ["-nodecount=0", "-nodefraction=0"]


@pytest.fixture
def program(stage):
    return stage.build("for_peers.c")


def figures(source, *options):
    """The total, and each function's flat and cumulative value."""
    top = source.json("top", *options)
    return top["total"], {row["name"]: (row["flat"], row["cum"]) for row in top["functions"]}


def table(text):
    """The flat value, cumulative value and name of each row that pprof or jeprof prints."""
    rows = re.findall(r"^ *(\S+) +\S+% +\S+% +(\S+) +\S+% +(.*)$", text, re.M)
    return sorted(row for row in rows if row[0] != "flat")


@pytest.mark.parametrize("measure", ["inuse_space", "alloc_space"])
def test_jemalloc_agrees_with_jeprof(sonde, program, measure):
    accumulates = measure == "alloc_space"
    settings = f"prof:true,prof_final:true,lg_prof_sample:14,prof_accum:{str(accumulates).lower()}"
    sonde.run(["env", "LD_PRELOAD=libjemalloc.so.2", f"MALLOC_CONF={settings}", program])
    (path,) = sonde.directory.glob("jeprof.*.heap")
    source = Trace(sonde, path)
    assert (source.attempt("top", "--sample_index=alloc_space").status == 0) == accumulates
    total, ours = figures(source, f"--sample_index={measure}")

    # jeprof takes seconds to name the libraries' frames, which are not compared.
    path.write_text(re.sub(r".*\.so\b.*\n", "", path.read_text()))
    text = sonde.run(["jeprof", "--text", "--show_bytes", f"--{measure}", program, path]).stdout
    theirs = {name: int(cum) for _, cum, name in table(text)}
    # jeprof cuts off the fraction of a sum; Sonde rounds each of a function's few stacks.
    assert total == pytest.approx(int(re.search(r"Total: (\d+)", text)[1]), abs=1)
    for name in ["keep_small", "keep_large"] + ["churn"] * accumulates:
        assert ours[name] == pytest.approx((theirs[name], theirs[name]), abs=3)
    assert ours["main"][1] == pytest.approx(theirs["main"], abs=4)


@pytest.mark.parametrize(
    "settings, name",
    [
        (["LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=cpu.prof"], "cpu.prof"),
        (["LD_PRELOAD=libtcmalloc.so.4", "HEAPPROFILE=tc"], "tc.0001.heap"),
    ],
    ids=["cpu", "heap"],
)
def test_gperftools_agrees_with_pprof(sonde, program, settings, name):
    sonde.run(["env", *settings, program])
    options = ["-symbolize=none", "-addresses", *EVERYTHING]
    theirs = table(sonde.run(["go", "tool", "pprof", "-top", *options, name]).stdout)
    assert theirs and table(Trace(sonde, name).text("top", *options)) == theirs


PERF_FIELDS = [
    ["--header", "--show-mmap-events", "--show-task-events"],
    ["-F", "+pid,+misc", "--ns"],
    ["-F", "+srcline"],
    ["-F", "comm,tid,period,event,ip,sym"],
    ["-F", "comm,pid,tid,time,event,ip,sym,dso"],
]


@pytest.mark.parametrize("chains", [[], ["-g", "--user-callchains"]], ids=["flat", "chains"])
def test_perf_script_agrees_with_perf_report(sonde, program, chains):
    events = ["-e", "cpu-clock:u,page-faults/period=100/u", "-F", "500"]
    record = "perf record -q -N --no-bpf-event -o perf.data"
    sonde.run([*record.split(), *events, *chains, program])
    read = ["-i", "perf.data", "--no-inline"]
    report = "perf report --stdio --no-children -g none -t ; -F sample,period,comm,sym"
    clock = sonde.run(report.split() + read).stdout.split("# Samples:")[1]
    assert "cpu-clock" in clock.splitlines()[0]
    counts, periods = Counter(), Counter()
    for count, period, thread, name in re.findall(r"^ *(\d+) *; *(\d+) *;(.*);(.*)$", clock, re.M):
        for key in ("all", thread.strip(), name.strip().removeprefix("[.] ")):
            counts[key] += int(count)
            periods[key] += int(period)
    assert counts["main"] and counts["helper"]

    source = Trace(sonde, sonde.directory / "script.txt")
    for fields in PERF_FIELDS:
        source.path.write_text(sonde.run(["perf", "script", *read, *fields]).stdout)
        theirs = counts if "comm,pid,tid,time,event,ip,sym,dso" in fields else periods
        total, ours = figures(source)
        assert total == theirs["all"], fields
        assert (ours["main"][0], ours["helper"][0]) == (theirs["main"], theirs["helper"]), fields
        worker = source.profile("cpu-clock", "--tagfocus=thread=^pool worker 2$")
        assert worker.total == theirs["pool worker 2"], fields
        assert source.profile("samples", "--tagfocus=event=cpu-clock").total == counts["all"]


def test_folded_output_reads_back(sonde, program):
    trace = sonde.record([program])
    copy = Trace(sonde, sonde.directory / "copy.folded")
    for granularity in ("--functions", "--lines"):
        text = trace.text("folded", "--sample_index=alloc_space", granularity)
        copy.path.write_text(text)
        assert copy.text("folded") == text
    assert any(re.fullmatch(r"keep_large \S*for_peers.c:\d+", n) for n in Profile.parse(text).names)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the collection of real profiles")
@pytest.mark.parametrize(
    "name, measure, total",
    [
        ("folded/crlf.folded", "samples", 14),
        ("folded/differential.folded", "before", 333),
        ("folded/fractional.folded", "samples", 335),
        ("legacy-cpu/cppbench.prof", "cpu", 7_120_000_000),
        ("legacy-heap/gperftools-local.heap", "inuse_space", 11_233_600),
        ("legacy-heap/jemalloc-large.heap", "inuse_space", 182_546_748_483),
        ("legacy-thread/go-goroutine-debug1.txt", "goroutine", 10),
        ("perf-script/cpp-std-function.perf.txt", "samples", 46),
        ("perf-script/dwarf-inline-local.perf.txt", "samples", 78),
        ("perf-script/java-no-period.perf.txt", "samples", 46),
        ("perf-script/no-callchain-local.perf.txt", "samples", 131),
        ("perf-script/two-events.perf.txt", "instructions", 333),
    ],
)
def test_real_files_have_their_known_totals(sonde, name, measure, total):
    source = Trace(sonde, shutil.copy(SHARED / name, sonde.directory))
    assert source.profile(measure, "-symbolize=none").total == total
