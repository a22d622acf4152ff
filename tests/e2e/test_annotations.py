"""Messages, labels, thread names and pools."""

import os
import signal
import struct

import pytest
from support import (
    LARGE,
    SIGMAS,
    Trace,
    both_heaps,
    both_samplers,
    every_mode,
    process_state,
    sampling_error,
    wait_until,
)

LONG_NAME = "a name that the kernel would cut"


@pytest.fixture
def program(stage):
    return stage.instrumented("annotations.c")


def messages(trace, *options):
    return trace.json("messages", *options)["messages"]


def texts(trace, *options):
    return [message["text"] for message in messages(trace, "--source=program", *options)]


def labelled(trace, label, *options):
    return trace.profile("alloc_space", f"--tagfocus={label}", *options).flat("labelled")


def blocks(trace, measure, pool, *options):
    return trace.profile(measure, f"--pool={pool}", *options).total / LARGE


def without_segments(trace, count):
    """The trace less its first segments, by docs/trace-format.md."""
    content = trace.path.read_bytes()
    at, starts = 12, []
    while at < len(content):
        stored, _, flags = struct.unpack_from("<III", content, at)
        starts += [at] if flags & 1 else []
        at += 20 + stored
    start = starts[count]
    path = trace.path.with_name("tail.sonde")
    path.write_bytes(content[:12] + content[start:])
    return Trace(trace.sonde, path)


@every_mode
def test_messages_outlive_a_kill(sonde, program):
    trace = sonde.record([program, "levels"], "--heap=off", status=None)
    told = messages(trace, "--source=program")
    assert [(message["level"], message["text"]) for message in told] == [
        ("trace", "first"),
        ("debug", "second"),
        ("warning", "from a thread"),
        ("error", "literal"),
        ("fatal", "formatted 42"),
        ("info", "last words"),
    ]
    stacks = [message["stack"][-2:] for message in told]
    assert stacks == [[], [], [], ["levels", "complain"], ["levels", "complain"], []]
    assert told[2]["thread"] == LONG_NAME and told[2]["tid"] != told[2]["pid"] == told[0]["tid"]
    info = trace.info()
    assert info["ending"]["signal"] == "SIGKILL"
    assert (info["events"]["messages"], info["events"]["zones"]) == (6, 1)


def test_the_stack_of_a_cxx_message_ends_in_the_program(sonde, stage):
    trace = sonde.record([stage.instrumented("api_message.cpp", "-std=c++17")])
    stacks = [message["stack"][-2:] for message in messages(trace, "--source=program")]
    assert stacks == [["main", "with_string"], ["main", "with_view"]]


def test_messages_are_filtered(sonde, program):
    trace = sonde.record([program, "levels"], status=None)
    assert texts(trace, "--level=error") == ["literal", "formatted 42"]
    assert texts(trace, "^f.*[t2]$") == ["first", "formatted 42"]
    assert texts(trace, "--thread=would cut") == ["from a thread"]
    assert texts(trace, "--zone=inside") == ["last words"]
    assert texts(trace, "--limit=2") == texts(trace, "--nodecount=2") == ["first", "second"]
    moment = messages(trace, "from a thread")[0]["time_ns"]
    assert texts(trace, f"--to={moment}ns") == ["first", "second"]
    assert texts(trace, f"--from={moment}ns")[0] == "from a thread"

    lines = trace.text("messages", "--level=fatal").splitlines()
    assert "fatal" in lines[0] and lines[0].endswith("formatted 42")
    assert lines[1].startswith(" " * 8 + "complain (annotations.c:")
    for wrong in ("--level=loud", "--source=kernel", "("):
        assert trace.attempt("messages", wrong).status == 2


def test_odd_messages_do_no_harm_and_limits_are_told(sonde, program):
    trace = sonde.record([program, "oddities"])
    told = messages(trace, "--source=program")
    assert [message["text"] for message in told[:3]] == ["é" * 2047, "", '\033[2J"a\\b"\n\ufffd']
    assert told[0]["stack"][-1] == "oddities"
    assert [(m["level"], m["stack"]) for m in told[3:]] == [("trace", []), ("fatal", [])]
    text = trace.text("messages", "2J", "--source=program")
    assert '\\x1b[2J"a\\b"\\x0a' in text and "\033" not in text

    labels, pools = messages(trace, "can have")
    assert "32 labels" in labels["text"] and "'name256'" in pools["text"]
    assert (pools["source"], pools["level"], pools["pid"]) == ("sonde", "warning", None)
    assert len(trace.info()["pools"]) == 256


def test_a_flood_of_messages_waits_for_the_recorder(sonde, program):
    count = 50_000  # of each of two threads: several times what a lane holds
    trace = sonde.record([program, "flood", count], "--segment-size=16KiB")
    told = messages(trace, "--source=program")
    assert [m["time_ns"] for m in told] == sorted(m["time_ns"] for m in told)
    for is_main in (True, False):
        own = [int(m["text"]) for m in told if (m["tid"] == m["pid"]) == is_main]
        assert own == list(range(count))


def test_a_program_outlives_a_killed_recorder(sonde, program):
    running = sonde.start_recording([program, "rounds"])
    running.ask("round", 1)
    os.kill(running.pid, signal.SIGKILL)
    assert running.ask("round", 200_000) == 1


def test_sondes_losses_are_messages(sonde, stage):
    running = sonde.start_recording([stage.build("puppet.c")], "--heap-interval=1")
    running.read("pid")
    os.kill(running.pid, signal.SIGSTOP)
    wait_until(lambda: process_state(running.pid) == "T")
    running.ask("churn", 300_000)
    os.kill(running.pid, signal.SIGCONT)
    running.finish(7)
    losses = messages(sonde.trace, "allocations were lost", "--source=sonde", "--level=warning")
    lost = sum(int(loss["text"].split()[0].replace(",", "")) for loss in losses)
    assert lost == sonde.trace.info()["losses"]["allocations"] > 0


@both_samplers
def test_labels_and_names_pass_through_a_fork_but_not_an_exec(sonde, program):
    trace = sonde.record([program, "family"])
    child, parent = (f"--pid={trace.run.facts[name]}" for name in ("child", "parent"))
    assert labelled(trace, "request=before", child) == LARGE
    assert labelled(trace, "gone=.") == labelled(trace, "request=.", parent) == 0
    assert trace.profile("alloc_space", parent).flat("labelled") == LARGE
    assert messages(trace, child)[0]["thread"] == LONG_NAME
    assert LONG_NAME not in [thread["name"] for thread in trace.json("info", parent)["threads"]]


def test_only_labels_and_frees_count_in_a_pause(sonde, program):
    running = sonde.start_recording([program, "rounds"])

    def ctl(*words):
        sonde.run([sonde.path, "ctl", running.pid, *words])

    running.ask("round", 1)
    ctl("pause")
    running.ask("round", 1)
    ctl("resume")
    running.ask("round", 2)
    ctl("mark", "late")
    ctl("pause")
    running.finish()

    trace = sonde.trace
    assert [text.split()[0] for text in texts(trace)] == ["r0", "r2", "r2"]
    assert labelled(trace, "request=r1") == LARGE
    assert (blocks(trace, "alloc_space", "arena"), blocks(trace, "inuse_space", "arena")) == (5, 4)
    told = [(m["source"], m["text"].split()[-1]) for m in messages(trace, "^(the rec|mark|r0)")]
    assert told[0][0] == "program"
    assert told[1:] == [("sonde", word) for word in ("paused", "resumed", "late", "paused")]


def test_a_segment_has_its_own_labels_names_and_pools(sonde, program):
    running = sonde.start_recording([program, "rounds"], "--segment-size=16KiB")
    running.ask("round", 1)
    wait_until(lambda: "r0" in sonde.trace.attempt("messages", "--source=program").stdout)
    early = sonde.trace.info()["segments"]
    running.ask("round", 5000)  # whose noise fills a segment
    wait_until(lambda: sonde.trace.info()["segments"] > early)
    running.ask("round", 0)
    running.finish()

    assert blocks(sonde.trace, "alloc_space", "arena") == 7
    tail = without_segments(sonde.trace, early)
    assert "r0" not in [text.split()[0] for text in texts(tail)]
    assert LONG_NAME in [thread["name"] for thread in tail.info()["threads"]]
    assert labelled(tail, "request=r0") >= LARGE
    for trace in (sonde.trace, tail):
        assert trace.profile("inuse_space", "--pool=arena").flat("rounds", "take") == 6 * LARGE


@both_heaps
def test_a_pool_is_a_heap_of_its_own(sonde, program, heap):
    trace = sonde.record([program, "pools"], heap)
    figures = {
        pool["name"]: [pool[f"{key}_bytes"] / LARGE for key in ("live", "peak", "allocated")]
        for pool in trace.info()["pools"]
    }
    assert figures == {"arena": [5, 7, 7], "scratch": [2, 5, 9], "tiny": [0, 0, 0]}
    assert trace.profile("inuse_space", "--pool=arena").flat("arena_work", "take") == 5 * LARGE
    assert blocks(trace, "peak_space", "scratch") == 5
    assert trace.json("top", "--pool=arena")["total"] == 5 * LARGE
    log = trace.json("allocs", "--pool=scratch")["allocations"]
    assert [block["ended_by"] for block in log] == ["free", "free", "free", None]
    assert log[1]["free_stack"][-1] == "pools"
    leaks = trace.json("leaks", "--pool=arena")["sites"]
    assert sum(site["live_bytes"] for site in leaks) == 5 * LARGE

    malloced = trace.profile("alloc_space")
    assert (malloced.flat("pools"), malloced.cum("take")) == (3 * LARGE, 0)
    assert trace.profile("inuse_space").cum("pools") == 0


def test_what_a_pool_cannot_show_is_refused(sonde, program):
    trace = sonde.record([program, "pools"])
    run = trace.attempt("leaks", "--pool=arna")
    assert run.status == 1 and "'arena'" in run.stderr and "'scratch'" in run.stderr
    for words in (["top", "--sample_index=resident_space"], ["memory"]):
        run = trace.attempt(*words, "--pool=arena")
        assert run.status == 1 and "not measured for a pool" in run.stderr
    run = sonde.record([program, "pools"], "--heap=off").attempt("top", "--pool=arena")
    assert run.status == 1 and "only with the heap" in run.stderr


def test_small_blocks_are_sampled_without_bias(sonde, program):
    interval = 32 << 10
    trace = sonde.record([program, "many"], f"--heap-interval={interval}")
    for measure, count in {"alloc_space": 1_000_000, "inuse_space": 500_000}.items():
        error = SIGMAS * sampling_error({200: count}, interval)
        total = trace.profile(measure, "--pool=nodes").flat("many", "take")
        assert total == pytest.approx(200 * count, abs=error)


def test_pools_are_seen_where_malloc_is_not(sonde, stage):
    program = stage.instrumented("annotations.c", stage.sources / "bump_allocator.c")
    trace = sonde.record([program, "pool_reborn"])
    assert trace.attempt("leaks").status == 1
    assert blocks(trace, "inuse_space", "arena") == 8


@both_samplers
@both_heaps
def test_pools_pass_through_a_fork_but_not_an_exec(sonde, program, heap):
    trace = sonde.record([program, "pool_family"], heap)
    child, parent = (f"--pid={trace.run.facts[name]}" for name in ("child", "parent"))
    assert blocks(trace, "inuse_space", "arena", child) == 2 + 4
    assert blocks(trace, "inuse_space", "arena", parent) == 8
    assert blocks(trace, "alloc_space", "arena") == 1 + 2 + 4 + 8
