"""`sonde chrome`, read as a viewer would, against the other reports."""

import json
from collections import Counter, defaultdict
from decimal import Decimal
from typing import NamedTuple

import pytest

from subjects import MARKUP, ROUNDS, record_subjects
from support import CPU_EDGE_NS


class Slice(NamedTuple):
    track: str
    category: str
    name: str
    start: int
    end: int
    depth: int
    args: dict


def nanoseconds(microseconds):
    assert microseconds * 1000 % 1 == 0
    return int(microseconds * 1000)


class Export:
    """Fails unless the slices of each track nest."""

    def __init__(self, trace, *options):
        text = trace.text("chrome", *options)
        self.events = json.loads(text, parse_float=Decimal)["traceEvents"]
        names = (e for e in self.events if e.get("name") == "thread_name")
        self.tracks = {e["tid"]: e["args"]["name"] for e in names}
        by_track = defaultdict(list)
        for event in self.events:
            if event["ph"] in "XBE":
                by_track[event["tid"]].append(event)
        self.slices = [s for tid, own in by_track.items() for s in self._nest(tid, own)]

    def _nest(self, tid, events):
        times = [event["ts"] for event in events]
        assert times == sorted(times)
        begun, ends = [], []
        for event in events:
            start = nanoseconds(event["ts"])
            if event["ph"] == "B":
                begun.append(event)
                continue
            if event["ph"] == "E":
                event, end = begun.pop(), start
                start, depth = nanoseconds(event["ts"]), len(begun)
            else:
                end = start + nanoseconds(event["dur"])
                ends = [outer for outer in ends if outer > start]
                assert all(end <= outer for outer in ends), event
                depth = len(ends)
                ends.append(end)
            args = event.get("args", {})
            yield Slice(self.tracks[tid], event["cat"], event["name"], start, end, depth, args)
        assert not begun

    def of(self, category, name=None):
        return [s for s in self.slices if s.category == category and name in (None, s.name)]

    def totals(self, category):
        totals = Counter()
        for each in self.of(category):
            totals[each.name] += each.end - each.start
        return totals

    def counter(self, name, pid):
        own = (e for e in self.events if (e["ph"], e.get("name"), e["pid"]) == ("C", name, pid))
        return [(nanoseconds(e["ts"]), e["args"]) for e in own]


@pytest.fixture
def trace(stage):
    return record_subjects(stage)


def middle(trace):
    """A range that cuts through a zone at each end."""
    rounds = Export(trace).of("zone", MARKUP)
    return rounds[40].start + 501, rounds[120].end - 501


@pytest.mark.parametrize("is_clipped", [False, True])
def test_totals_equal_the_reports(trace, is_clipped):
    start, end = middle(trace) if is_clipped else (0, trace.info()["duration_ns"])
    options = [f"--from={start}ns", f"--to={end}ns"] * is_clipped
    export = Export(trace, *options)
    assert all(start <= nanoseconds(event["ts"]) <= end for event in export.events)
    assert all(each.end <= end for each in export.slices)

    zones = trace.json("zones", *options)["zones"]
    assert export.totals("zone") == {zone["name"]: zone["total_ns"] for zone in zones}
    assert export.totals("wait") == Counter(trace.json("waits", *options)["causes"])

    # A sample that has to make way for its neighbour may be cut by the end.
    cpu = trace.profile("cpu", *options)
    outermost = sum(each.end - each.start for each in export.of("cpu") if not each.depth)
    for shown, used in (outermost, cpu.total), (export.totals("cpu")["play"], cpu.cum("play")):
        assert (0 if is_clipped else used - CPU_EDGE_NS) < shown <= used


def test_zones_keep_their_nesting_notes_and_fibers(trace):
    export = Export(trace)
    rounds, inner = export.of("zone", "round"), export.of("zone", MARKUP)
    assert [(s.depth, s.args) for s in rounds] == [(0, {"value": -i}) for i in range(ROUNDS)]
    assert [(s.depth, s.args) for s in inner] == [(1, {"text": "first", "text2": MARKUP})] * ROUNDS
    (slowest, *_) = trace.json("zones", "^round$")["zones"][0]["slowest"]
    assert (slowest["start_ns"], slowest["duration_ns"]) in [
        (s.start, s.end - s.start) for s in rounds
    ]

    (fiber,), (across,) = export.of("zone", "on a fiber"), export.of("zone", "across")
    assert fiber.start <= across.start <= fiber.end <= across.end
    assert fiber.track.endswith("errand") and across.track == "subjects"


def test_frames_pauses_and_holders(trace):
    export = Export(trace)
    frames = [each.end - each.start for each in export.of("frame")]
    (series,) = trace.json("zones")["frames"]
    assert (len(frames), max(frames)) == (ROUNDS - 1, series["max_ns"])

    (collector,) = trace.json("gc")["collectors"]
    for name, key in [("GC pause", "pauses"), ("GC collection", "history")]:
        events = [(event["time_ns"], event["duration_ns"]) for event in collector[key]]
        assert [(s.start, s.end - s.start) for s in export.of("gc", name)] == events
        assert len(events) == ROUNDS // 10

    pause = export.of("gc", "GC pause")[3]
    rest = Export(trace, f"--from={pause.start + 1}ns").of("gc", "GC pause")[0]
    assert (rest.start, rest.end) == (pause.start + 1, pause.end)

    wait = max(export.of("wait", "mutex"), key=lambda each: each.end - each.start)
    assert wait.track.startswith(MARKUP) and "queue_up" in wait.args["stack"].split("\n")
    assert (wait.args["holder"], wait.args["holder_tid"]) == ("subjects", collector["pid"])


def test_messages_of_any_bytes_and_marks(trace):
    instants = [event for event in Export(trace).events if event["ph"] == "i"]
    messages = trace.json("messages")["messages"]
    assert [(nanoseconds(e["ts"]), e["name"], e["args"]["level"]) for e in instants] == [
        (message["time_ns"], message["text"], message["level"]) for message in messages
    ]
    scopes = {event["name"]: event["s"] for event in instants}
    assert (scopes[MARKUP], scopes[f"mark: {MARKUP}"]) == ("t", "g")
    assert any(text.startswith("\x01\n\\ é \ufffd ") for text in scopes)


def test_counters(trace):
    export = Export(trace)
    parent, child = (process["pid"] for process in trace.info()["processes"])
    assert [args["value"] for _, args in export.counter("half", parent)] == [
        i / 2 for i in range(ROUNDS)
    ]

    for pid in parent, child:
        heap = [args["bytes"] for _, args in export.counter("Heap", pid)]
        assert max(heap) == trace.profile("peak_space", f"--pid={pid}").total
        assert heap[-2:] == [trace.profile("inuse_space", f"--pid={pid}").total, 0]

        (process,) = trace.json("memory", f"--pid={pid}")["processes"]
        rss = {time: args["bytes"] for time, args in export.counter("RSS", pid)}
        assert {at["uptime_ns"]: at["rss_bytes"] for at in process["series"]}.items() <= rss.items()
        ledger = dict(export.counter("Ledger", pid))[process["ledger_ns"]]
        assert sum(ledger.values()) == process["ledger"]["rss"]

    start, _ = middle(trace)
    held = trace.profile("inuse_space", f"--pid={parent}", f"--to={start}ns").total
    clipped = Export(trace, f"--from={start}ns", f"--to={start + 1}ns")
    assert clipped.counter("Heap", parent)[0] == (start, {"bytes": held})


def test_pid_and_thread_choose_tracks(trace):
    parent, child = (process["pid"] for process in trace.info()["processes"])
    assert {event["pid"] for event in Export(trace, f"--pid={child}").events} == {child}
    one = Export(trace, "--thread=script")
    assert {event["pid"] for event in one.events} == {parent}
    assert all(each.track.startswith(MARKUP) for each in one.slices)
    assert [each.name for each in one.of("zone")] == ["queue"]
    assert trace.attempt("chrome", "--zone=round").status == 2
