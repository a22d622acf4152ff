"""Recording garbage collectors: our figures against the runtimes' own, and against known truth."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import sampling_error, wait_until

BINDING = Path(__file__).parents[2] / "bindings" / "d" / "sonde.d"
KILLED = 128 + signal.SIGKILL
MIB = 1 << 20
STATIC = {"gdc": "-static-libphobos", "ldc2": "-link-defaultlib-shared=false"}
both_compilers = pytest.mark.parametrize("compiler", STATIC)


def build_d(stage, compiler, *flags, source="collected.d"):
    if compiler == "gdc":
        return stage.build(source, "-O0", *flags)
    output = stage.path / f"ldc-{abs(hash((source, flags)))}"
    if not output.exists():
        command = ["ldc2", "-g", f"-of={output}", stage.sources / source, *flags]
        subprocess.run(command, check=True)
    return output


@pytest.fixture
def boehm(stage):
    return stage.build("boehm.c", "-lgc")


def only_collector(trace):
    (collector,) = trace.json("gc")["collectors"]
    return collector


def assert_equal_to_own(collector, facts):
    assert facts["collections"] > 1
    assert {name: collector[name] for name in facts} == facts


def allocated(collector, function):
    sites = [site for site in collector["allocation_sites"] if site["stack"][-1].endswith(function)]
    return sum(site["objects"] for site in sites), sum(site["bytes"] for site in sites)


@pytest.mark.parametrize(
    "compiler, ending, status", [("ldc2", "exit", 0), ("gdc", "exit", 0), ("gdc", "kill", KILLED)]
)
def test_d_equals_its_own_profile_after_any_ending(sonde, stage, compiler, ending, status):
    trace = sonde.record([build_d(stage, compiler), ending], "--heap=exact", status=status)
    collector = only_collector(trace)
    assert_equal_to_own(collector, trace.run.facts)
    assert collector["max_heap_bytes"] >= collector["heap_bytes"] > 32 * MIB
    assert collector["recover_ns"] is None and not collector["includes_shutdown"]
    assert len(collector["history"]) == collector["collections"]
    assert sum(pause["duration_ns"] for pause in collector["pauses"]) == collector["pause_ns"]
    assert any(name.endswith("ask_to_collect") for name in collector["pauses"][-1]["stack"])
    assert allocated(collector, "make_blocks") == (3000, 30_000_000)
    assert allocated(collector, "make_nodes") == (1000, 64_000)


def test_the_shutdown_collection_is_marked_across_segments(sonde, stage):
    options = ["--heap=exact", "--segment-size=16KiB"]
    trace = sonde.record([build_d(stage, "gdc"), "return"], *options)
    marks = [collection["shutdown"] for collection in only_collector(trace)["history"]]
    assert marks == [False] * trace.run.facts["collections"] + [True]


@both_compilers
def test_an_exception_unwinds_through_a_collection(sonde, stage, compiler):
    assert sonde.record([build_d(stage, compiler), "throw"]).run.facts == {"caught": 1}


def test_without_the_heap_there_are_collections_and_no_allocations(sonde, stage):
    trace = sonde.record([build_d(stage, "gdc"), "exit"], "--heap=off")
    collector = only_collector(trace)
    assert_equal_to_own(collector, trace.run.facts)
    assert collector["allocated_bytes"] is None


@both_compilers
def test_a_static_runtime_has_exact_totals_and_a_note(sonde, stage, compiler):
    trace = sonde.record([build_d(stage, compiler, STATIC[compiler]), "exit"])
    collector = only_collector(trace)
    assert_equal_to_own(collector, trace.run.facts)
    assert "statically" in collector["note"] and not collector["pauses"]


def test_a_stripped_static_runtime_has_no_figures(sonde, stage):
    collector = only_collector(sonde.record([build_d(stage, "gdc", STATIC["gdc"], "-s"), "exit"]))
    assert "stripped" in collector["note"]
    assert collector["collections"] is None and collector["pause_ns"] is None


@pytest.mark.parametrize("launcher", [[], ["env", "-i"]], ids=["agent", "no agent"])
def test_a_static_runtime_is_read_while_it_runs(sonde, stage, launcher):
    running = sonde.start_recording([*launcher, build_d(stage, "gdc", STATIC["gdc"]), "wait"])
    facts = {name: running.read(name) for name in ("collections", "total_ns", "pause_ns")}

    def has_caught_up():
        if sonde.trace.attempt("gc", "--json").status:
            return False
        collectors = sonde.trace.json("gc")["collectors"]
        return any(facts.items() <= collector.items() for collector in collectors)

    wait_until(has_caught_up)
    running.finish(KILLED)
    assert_equal_to_own(only_collector(sonde.trace), facts)


def assert_boehm_agrees(collector, facts):
    assert (collector["name"], collector["note"]) == ("boehm", None)
    assert collector["collections"] == len(collector["history"]) == facts["collections"]
    assert collector["heap_bytes"] == facts["heap_bytes"] <= collector["max_heap_bytes"]
    # Our clock starts before its own and stops after it.
    assert collector["total_ns"] >= facts["total_ms"] * 1_000_000 * 0.99
    assert 0 < collector["mark_ns"] < collector["pause_ns"] < collector["total_ns"]
    assert collector["prep_ns"] is None and collector["recover_ns"] is None


def test_boehm_equals_its_own_counters_and_keeps_the_programs_callback(sonde, boehm):
    trace = sonde.record([boehm, "exit"], "--heap=exact")
    collector = only_collector(trace)
    assert_boehm_agrees(collector, trace.run.facts)
    assert "ask_to_collect" in collector["pauses"][-1]["stack"]
    assert allocated(collector, "make_blocks") == (3000, 30_000_000)
    assert allocated(collector, "make_others") == (300, 100 * (100 + 9000 + 10))


def test_runtimes_that_are_loaded_privately_are_found(sonde, stage):
    host = stage.build("runtime_host.c")
    trace = sonde.record([host, stage.library("gc_namesake.c"), "exit"])
    assert trace.json("gc")["collectors"] == []

    trace = sonde.record([host, stage.library("boehm.c", "-lgc"), "exit"])
    assert_boehm_agrees(only_collector(trace), trace.run.facts)

    trace = sonde.record([host, stage.library("collected.d", "-shared-libphobos"), "exit"])
    assert_equal_to_own(only_collector(trace), trace.run.facts)


def test_a_displaced_callback_is_taken_back_and_a_child_has_its_own_collector(sonde, stage):
    trace = sonde.record([stage.build("boehm_by_name.c")])
    parent, child = sorted(trace.json("gc")["collectors"], key=lambda each: each["collections"])
    count = trace.run.facts["collections"]
    assert (parent["collections"], len(parent["history"])) == (count, count - 1)
    assert (child["collections"], len(child["history"])) == (count + 1, 1)
    assert "not seen" in parent["note"] and "before the fork" in child["note"]


@pytest.mark.parametrize(
    "sonde, heap",
    [("unprivileged", "--heap=exact"), ("refused", "--heap-interval=64")],
    indirect=["sonde"],
)
def test_threads_are_stopped_inside_our_hooks(sonde, stage, boehm, heap):
    # Helpers for marking spin, which is slow on a busy machine.
    trace = sonde.record([build_d(stage, "gdc"), "threads", "--DRT-gcopt=parallel:0"], heap)
    assert_equal_to_own(only_collector(trace), trace.run.facts)

    trace = sonde.record([boehm, "threads"], heap, env={"GC_MARKERS": "1"})
    assert_boehm_agrees(only_collector(trace), trace.run.facts)


def test_any_collector_can_report_through_the_api(sonde, stage):
    collector = only_collector(sonde.record([stage.instrumented("own_collector.c")], stdin=""))
    assert (collector["name"], collector["collections"]) == ("cells", 6)
    assert [pause["shutdown"] for pause in collector["pauses"]] == [False] * 10 + [True] * 2
    assert {pause["stack"][-1] for pause in collector["pauses"]} == {"collect"}
    assert sum(pause["duration_ns"] for pause in collector["pauses"]) == collector["pause_ns"]
    assert collector["mark_ns"] > 0 and collector["sweep_ns"] is None
    assert collector["max_heap_bytes"] == 16 * MIB
    error = sampling_error({100_000: 1000})
    assert allocated(collector, "make_cells")[1] == pytest.approx(100_000_000, abs=6 * error)


@pytest.mark.parametrize("kind", ["shared", "static", "boehm", "api"])
def test_the_ledger_counts_a_collectors_heap_as_that(sonde, stage, boehm, kind):
    program, first_line, touched = {
        "shared": lambda: (build_d(stage, "gdc"), "collections", 32 * MIB),
        "static": lambda: (build_d(stage, "gdc", STATIC["gdc"]), "collections", 32 * MIB),
        "boehm": lambda: (boehm, "collections", 32 * MIB),
        "api": lambda: (stage.instrumented("own_collector.c"), "ready", 16 * MIB),
    }[kind]()
    running = sonde.start_recording([program, "wait"])
    running.read(first_line)

    def ledger_with_heap():
        if sonde.trace.attempt("memory", "--json").status:
            return None
        ledgers = [process["ledger"] for process in sonde.trace.json("memory")["processes"]]
        return next((each for each in ledgers if each and each["gc_heap"] >= touched), None)

    ledger = wait_until(ledger_with_heap)
    running.finish(None)
    assert ledger["mapped"] < MIB


def summary_of(text):
    """The fields of the one-line summary: megabytes, collections, time, pause, longest pause."""
    pattern = r"^GC summary: *(\S+) MB, *(\S+) GC *(\S+) ms, Pauses *(\S+) ms < *(\S+) ms$"
    return re.search(pattern, text, re.MULTILINE).groups()


@pytest.mark.parametrize("compiler, static", [("gdc", False), ("ldc2", True)])
def test_the_d_module_prints_and_records(sonde, stage, compiler, static):
    link = [f"-L{stage.path}", f"-Wl,-rpath,{stage.path}", "-lsonde"]
    if compiler == "ldc2":
        link = [f"-L-L{stage.path}", f"-L-rpath={stage.path}", "-L-lsonde"]
    flags = [BINDING, *link, *[STATIC[compiler]] * static]
    program = build_d(stage, compiler, *flags, source="d_binding.d")

    text = sonde.run([program]).stdout
    megabytes, collections, *_ = summary_of(text)
    assert int(megabytes) >= 8 and text.endswith(f"collections {collections}\n")

    trace = sonde.record([program])
    assert only_collector(trace)["collections"] == int(collections) + 1  # and one at shutdown
    zones = {zone["name"]: zone["count"] for zone in trace.json("zones")["zones"]}
    assert zones == {"outer": 1, "inner": 3}
    assert [message["text"] for message in trace.json("messages")["messages"]] == ["from D"]


def test_boehm_prints_only_what_it_has_measured(sonde, stage):
    text = sonde.run([stage.instrumented("boehm.c", "-DPRINTS", "-lgc"), "exit"]).stdout
    _, collections, _, pause, longest = summary_of(text)
    assert text.startswith(f"collections {collections}\n") and (pause, longest) == ("?", "?")
