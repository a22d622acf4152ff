"""`sonde zones`, the measures of zones, --zone and labels, on a program that times itself."""

import pytest
from support import CPU_EDGE_NS, LARGE, both_samplers

# For each zone: the time-stamp counter is converted to the program's clock.
CLOCK_SLACK_NS = 2e6


@pytest.fixture
def program(stage):
    return stage.instrumented("timed_zones.c")


def zones_of(trace, *options):
    return {zone["name"]: zone for zone in trace.json("zones", *options)["zones"]}


def check_times(trace):
    facts, zones = trace.run.facts, zones_of(trace)
    request, compute, rest = zones["request"], zones["compute"], zones["rest"]
    counts = {name: zone["count"] for name, zone in zones.items()}
    assert counts == {"request": 4, "compute": 4, "rest": 4, "load": 1}
    slack = 4 * CLOCK_SLACK_NS
    assert facts["inner"] - slack <= request["total_ns"] <= facts["outer"] + slack
    assert request["self_ns"] == request["total_ns"] - compute["total_ns"] - rest["total_ns"]
    assert rest["min_ns"] >= 40e6 - CLOCK_SLACK_NS
    assert compute["cpu_ns"] >= facts["cpu"] - 4 * CPU_EDGE_NS
    if trace.sonde.mode != "refused":
        assert request["cpu_ns"] + request["wait_ns"] == request["total_ns"]
        assert rest["wait_ns"] >= 4 * 20e6
        assert trace.profile("wait", "--zone=rest").total == rest["wait_ns"]
    else:
        assert trace.profile("cpu", "--zone=compute").total == compute["cpu_ns"]

    stacks = trace.profile("zone_time").stacks
    assert stacks[("request", "compute")] == compute["self_ns"]
    assert trace.profile("zone_calls", "--zone=request").total == 12


def check_one_zone(trace, stage):
    (request,) = trace.json("zones", "^req")["zones"]
    assert sum(bucket["count"] for bucket in request["histogram"]) == 4
    assert request["slowest"][0]["duration_ns"] == request["max_ns"]
    in_order = sorted(request["slowest"], key=lambda instance: instance["start_ns"])
    assert [instance["values"] for instance in in_order] == [[0], [-1], [-2], [-3]]
    assert in_order[0]["texts"] == ["<b>\033[2J"]
    assert "\033" not in trace.text("zones", "--zone=request")
    line = stage.line_of("timed_zones.c", 'SondeZone zone = SONDE_ZONE_BEGIN("request");')
    assert [(place["line"], place["count"]) for place in request["locations"]] == [(line, 4)]

    cut = f"{in_order[1]['start_ns'] + 1000}ns"
    early, late = (zones_of(trace, edge, cut)["request"] for edge in ("--to", "--from"))
    assert (early["count"], late["count"]) == (2, 2)
    for key in "total_ns", "self_ns", "cpu_ns", "wait_ns":
        assert early[key] + late[key] == request[key]


def check_frames_and_plots(trace):
    report = trace.json("zones")
    (frames,) = report["frames"]
    assert frames["count"] == 4
    assert sum(frame["duration_ns"] for frame in frames["slowest"]) >= (
        trace.run.facts["outer"] - CLOCK_SLACK_NS
    )
    assert report["plots"] == [dict(name="done", count=4, min=1, mean=2.5, max=4, last=4)]


def check_limits(trace):
    cpu = trace.profile("cpu", "--zone=compute")
    assert cpu.cum("compute") > 0 and "outside" not in cpu.names
    assert trace.profile("cpu", "--tagfocus=kind=odd").cum("compute") > 0
    assert trace.profile("alloc_space").cum("in_zone") == 2 * LARGE
    for limit in "--zone=load", "--tagfocus=kind=load":
        for measure in "alloc_space", "inuse_space", "peak_space":
            heap = trace.profile(measure, limit)
            assert heap.cum("in_zone") == LARGE and "outside" not in heap.names

    for verb in "summary", "info", "memory":
        refusal = trace.attempt(verb, "--zone=load")
        assert refusal.status == 2 and "zone" in refusal.stderr
    assert len(trace.json("allocs", "^in_zone$", "--zone=load")["allocations"]) == 1
    unknown = trace.attempt("top", "--zone=nowhere")
    assert unknown.status == 1 and "'request'" in unknown.stderr


@both_samplers
def test_zones_agree_with_the_programs_own_clocks(sonde, stage, program):
    trace = sonde.record([program, "requests"])
    check_times(trace)
    check_one_zone(trace, stage)
    check_frames_and_plots(trace)
    check_limits(trace)


def test_each_request_keeps_its_label_across_segments(sonde, program):
    trace = sonde.record([program, "many", 20000], "--heap=exact", "--segment-size=16KiB")
    assert zones_of(trace)["request"]["count"] == 20000
    assert trace.profile("alloc_space", "--tagfocus=request=^1234.$").cum("many") == 1000
    assert trace.profile("zone_calls", "--tagfocus=request=^1234.$").total == 10


def test_a_trace_without_zones_says_how_to_get_them(sonde):
    trace = sonde.record(["true"])
    assert "SONDE_ZONE" in trace.text("zones")
    assert trace.json("zones")["zones"] == []
    for option in "--sample_index=zone_time", "--zone=main":
        outcome = trace.attempt("top", option)
        assert outcome.status == 1 and "no zones" in outcome.stderr
