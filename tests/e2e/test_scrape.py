"""The pprof routes and /metrics of `sonde record --listen`, against pprof, promtool and the CLI."""

import contextlib
import http.client
import os
import re
from collections import Counter
from pathlib import Path

from served import Reply, Served
from support import LARGE, Trace, both_samplers, process_state, wait_until

HEAP_TYPES = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]


def listen(sonde, command, *options):
    return Served(sonde.start_recording(command, "--listen=127.0.0.1:0", *options))


def start_pprof(sonde, served, route, name):
    """Has the real pprof fetch a profile, and save it as it has understood it."""
    query = f"{'&' if '?' in route else '?'}token={served.token}"
    url = f"http://{served.authority}/debug/pprof/{route}{query}"
    running = sonde.start(["go", "tool", "pprof", "-timeout=600", "-proto", f"-output={name}", url])
    return running, Trace(sonde, sonde.directory / name)


def scrape_at_once(sonde, served, *routes):
    started = [start_pprof(sonde, served, route, f"{len(sonde.started)}.pb.gz") for route in routes]
    for running, _ in started:
        running.finish()
    return {route: profile for route, (_, profile) in zip(routes, started)}


def save(sonde, reply, name):
    assert reply.status == 200, reply.text
    (sonde.directory / name).write_bytes(reply.body)
    return Trace(sonde, sonde.directory / name)


def stacks(source, measure, from_ns=0, to_ns=None):
    span = [f"--from={from_ns}ns", f"--to={to_ns}ns"] if to_ns else []
    return {key: value for key, value in source.profile(measure, *span).stacks.items() if value}


def rise(before, after):
    changes = {key: after.get(key, 0) - before.get(key, 0) for key in before.keys() | after.keys()}
    return {key: change for key, change in changes.items() if change}


def shape(raw):
    period = raw["period"]
    types = [f"{each['measure']}/{each['unit']}" for each in raw["types"]]
    return types, f"{period['value']} {period['measure']}/{period['unit']}"


def by_labels(raw):
    sums = Counter()
    for sample in raw["samples"]:
        labels = [(each["key"], each.get("text")) for each in sample["labels"]]
        sums[tuple(label for label in labels if label[0] == "tenant")] += sample["values"][1]
    return sums


def metrics(served):
    reply = served.get("/metrics")
    assert reply.status == 200, reply.text
    rows = [line.rpartition(" ") for line in reply.text.splitlines() if not line.startswith("#")]
    return {name: int(value.replace(".", "")) for name, _, value in rows}  # seconds become ns


def check_with_promtool(sonde, served):
    reply = served.get("/metrics")
    assert reply.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    outcome = sonde.run(["promtool", "check", "metrics"], stdin=reply.text)
    assert outcome.stdout + outcome.stderr == ""


def total(figures, name):
    return sum(value for key, value in figures.items() if key.startswith(name + "{"))


@both_samplers
def test_pprof_gets_the_figures_of_the_saved_trace_across_segments(sonde, stage):
    options = ["--segment-size=1KiB", "--frequency=500", "--heap-interval=256KiB"]
    served = listen(sonde, [stage.instrumented("scraped.c")], *options)
    served.running.read("serving")
    history = [metrics(served)]
    while history[-1]["sonde_trace_segments_total"] < 3:
        served.running.ask("hold", 1)
        served.get("/debug/pprof/allocs")
        history.append(metrics(served))
    held = len(history)
    served.running.ask("hold", 1)

    # Without perf_event a child's end is found a moment late, and until then it has our blocks.
    def ended_children():
        return sum(each["end_ns"] is not None for each in sonde.trace.info()["processes"])

    wait_until(lambda: ended_children() == held)
    deltas = ["profile?seconds=2", "heap?seconds=1", "block?seconds=1"]
    got = scrape_at_once(sonde, served, "heap", "allocs", "block", *deltas)
    history.append(metrics(served))
    served.running.finish()

    trace = sonde.trace
    origin_ns = trace.json("raw")["start_unix_ns"]
    raws = {route: profile.json("raw") for route, profile in got.items()}
    times = {route: raw["start_unix_ns"] - origin_ns for route, raw in raws.items()}
    assert [raw["duration_ns"] for raw in raws.values()] == [None] * 3 + [2e9, 1e9, 1e9]

    route = "profile?seconds=2"
    span = times[route], times[route] + 2 * 10**9
    assert shape(raws[route]) == (["samples/count", "cpu/nanoseconds"], "2000000 cpu/nanoseconds")
    assert got[route].profile("cpu").cum("serve", "compute") > 0
    for measure in "samples", "cpu":
        assert stacks(got[route], measure) == stacks(trace, measure, *span)
    labelled = by_labels(raws[route])
    assert labelled == by_labels(trace.json("raw", f"--from={span[0]}ns", f"--to={span[1]}ns"))
    assert labelled[(("tenant", "acme"),)] > 0

    for route, default in ("heap", "inuse_space"), ("allocs", "alloc_space"):
        types = [f"{name}/{'bytes' if 'space' in name else 'count'}" for name in HEAP_TYPES]
        assert shape(raws[route]) == (types, "262144 space/bytes")
        assert got[route].text("folded") == got[route].text("folded", f"--sample_index={default}")
        for measure in HEAP_TYPES:
            assert stacks(got[route], measure) == stacks(trace, measure, 0, times[route])
    assert got["heap"].profile("inuse_space").flat("hold") == held * LARGE
    assert got["heap"].profile("inuse_space").flat("leak_in_child") == 0
    assert got["allocs"].profile("alloc_space").flat("leak_in_child") == held * LARGE

    route = "heap?seconds=1"
    for measure in "alloc_space", "inuse_space":
        ends = [stacks(trace, measure, 0, times[route] - ago) for ago in (10**9, 0)]
        assert stacks(got[route], measure) == rise(*ends)

    # A wait may get a better stack while it lasts, and then only the trace moves its past.
    for route, from_ns in ("block", 0), ("block?seconds=1", times["block?seconds=1"] - 10**9):
        types = ["contentions/count", "delay/nanoseconds"]
        assert shape(raws[route]) == (types, "1 contentions/count")
        for ours, theirs in ("contentions", "waits"), ("delay", "wait"):
            saved = stacks(trace, theirs, from_ns, times[route])
            assert sum(stacks(got[route], ours).values()) == sum(saved.values()) > 0
        assert got[route].profile("delay").cum("serve") > 0

    for before, after in zip(history, history[1:]):
        assert all(after[name] >= value for name, value in before.items() if "_total" in name)


def test_metrics_of_a_quiet_program_are_the_clis_and_hostile_names_stay_text(sonde, stage):
    hostile = 'a"} 1\nevil_total{b="\\' + os.fsdecode(b"\xff") + "é" * 300
    puppet = stage.build("puppet.c")
    served = listen(sonde, [puppet, hostile, "two words"], "--heap=exact")
    pid = served.running.read("pid")
    served.running.ask("hold", 2)
    served.running.ask("burn", 30)
    wait_until(lambda: process_state(pid) == "S")  # it frees a buffer after it has answered
    moment = save(sonde, served.get("/debug/pprof/heap"), "heap.pb.gz").json("raw")["start_unix_ns"]
    figures = wait_until(
        lambda: "sonde_memory_ledger_processes" in (now := metrics(served)) and now
    )
    check_with_promtool(sonde, served)
    words = served.get("/debug/pprof/cmdline").body.split(b"\0")
    assert words == [os.fsencode(word) for word in (puppet, hostile, "two words")]
    served.running.finish(7)

    assert all(name.startswith("sonde_") for name in figures)
    assert not [name for name in figures if name.startswith("sonde_gc_")]
    until = f"--to={moment - sonde.trace.json('raw')['start_unix_ns']}ns"
    for name, measure in [
        ("heap_live_bytes", "inuse_space"),
        ("heap_live_objects", "inuse_objects"),
        ("heap_allocated_bytes_total", "alloc_space"),
        ("heap_allocated_objects_total", "alloc_objects"),
    ]:
        assert figures[f"sonde_{name}"] == sonde.trace.profile(measure, until).total
    assert figures["sonde_heap_live_bytes"] >= 2 * LARGE
    for value, measure in [
        (figures["sonde_cpu_seconds_total"], "cpu"),
        (total(figures, "sonde_wait_seconds_total"), "wait"),
    ]:
        until_then, in_all = sonde.trace.profile(measure, until), sonde.trace.profile(measure)
        assert 0 < until_then.total <= value <= in_all.total
    assert (figures["sonde_processes"], figures["sonde_threads"]) == (1, 1)
    assert total(figures, "sonde_memory_ledger_bytes") > 0
    assert total(figures, "sonde_memory_resident_bytes") > 0


def test_a_collector_has_metrics(sonde, stage):
    served = listen(sonde, [stage.build("boehm.c", "-lgc"), "wait"])
    count = served.running.read("collections")
    wait_until(lambda: metrics(served).get("sonde_gc_collections_total") == count)
    assert metrics(served)["sonde_gc_pause_seconds_total"] > 0
    check_with_promtool(sonde, served)


def test_what_is_not_measured_is_absent_and_mistakes_get_gos_errors(sonde):
    served = listen(sonde, ["cat"], "--heap=off", "--waits=off", "--memory-interval=0")
    names = metrics(served)
    assert "sonde_cpu_seconds_total" in names
    assert not [name for name in names if re.match("sonde_(heap|wait|memory|gc)", name)]
    for route, status, message in [
        ("heap", 500, "--heap=off"),
        ("block?seconds=3600", 500, "--waits=off"),
        ("allocs?seconds=0", 400, "must be a positive integer"),
        ("heap?seconds=1.5", 400, "must be a positive integer"),
        ("profile?seconds=99999999999", 400, "at most 86400"),
        ("heap?debug=1", 400, "no text form"),
        ("goroutine", 404, "Unknown profile"),
    ]:
        reply = served.get(f"/debug/pprof/{route}")
        assert (reply.status, reply.headers["X-Go-Pprof"]) == (status, "1")
        assert message in reply.text
    assert "--heap=off" in start_pprof(sonde, served, "heap", "none")[0].finish(None).stderr
    for path in "/metrics", "/debug/pprof/", "/debug/pprof/heap", "/debug/pprof/cmdline":
        assert served.request(path).status == 401
    links = re.findall(r'href="/debug/pprof/(\w+)"', served.get("/debug/pprof/").text)
    assert links == ["allocs", "block", "heap", "profile"]
    assert served.get("/debug/pprof/symbol").text.startswith("num_symbols: ")


def server_sockets(served):
    """The bytes that the server has yet to read, for each connection that it has not closed."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    ours = [row for row in rows if row[1] == f"0100007F:{served.port:04X}"]
    return [int(row[4].partition(":")[2], 16) for row in ours if row[3] in ("01", "08")]


def send(served, route):
    connection = http.client.HTTPConnection(served.host, served.port)
    connection.request("GET", f"/debug/pprof/{route}")
    return connection


def receive(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


def test_a_long_request_ends_with_its_client_or_with_the_recording(sonde, stage):
    served = listen(sonde, [stage.build("puppet.c")], "--no-auth")
    served.running.read("pid")
    served.running.ask("hold", 1)
    with contextlib.closing(send(served, "profile?seconds=3600")):
        wait_until(lambda: server_sockets(served) == [0])
    wait_until(lambda: not server_sockets(served))

    waiting = [send(served, f"{name}?seconds=3600") for name in ("profile", "heap")]
    wait_until(lambda: server_sockets(served) == [0, 0])
    assert served.request("/debug/pprof/heap").status == 200
    served.running.ask("burn", 100)
    served.running.ask("hold", 2)
    served.running.finish(7)

    cpu, heap = map(receive, waiting)
    assert heap.headers["Content-Disposition"] == 'attachment; filename="heap-delta"'
    assert save(sonde, heap, "heap").profile("inuse_space").flat("hold") == 2 * LARGE
    profile = save(sonde, cpu, "cpu")
    assert profile.profile("cpu").cum("burn") == sonde.trace.profile("cpu").cum("burn") > 0
    assert profile.json("raw")["duration_ns"] < 3600e9
