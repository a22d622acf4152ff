"""The timeline: its figures against the command line's, and its panel in a browser."""

import pytest

from served import serve

HOSTILE = '<script>"; rm'
TRACKS = ".timeline-tracks"
LANE_PX = 20


@pytest.fixture(scope="module")
def trace(stage):
    return stage.lasting_sonde().record([stage.instrumented("timeline.c")])


def tracks_of(answer, kind):
    return [track for track in answer["tracks"] if track["kind"] == kind]


def named(answer, kind, name):
    return next(track for track in tracks_of(answer, kind) if track["name"] == name)


def nanoseconds(seconds):
    return round(float(seconds.removesuffix("s")) * 1e9)


def test_sums_are_those_of_the_reports(sonde, trace):
    server = serve(sonde, trace.path)
    end_ns = server.api("status")["end_ns"]
    for from_ns, to_ns in (0, end_ns + 1), (end_ns // 5, end_ns // 2):
        answer = server.api("timeline", width=333, to=f"{to_ns}ns", **{"from": f"{from_ns}ns"})
        limits = f"--from={from_ns}ns", f"--to={to_ns}ns"
        assert len(tracks_of(answer, "thread")) == 4
        for track in tracks_of(answer, "thread"):
            only = *limits, f"--thread={track['tid']}"
            assert track["cpu_ns"] == trace.profile("cpu", *only).total
            assert track["wait_ns"] == trace.profile("wait", *only).total
        assert tracks_of(answer, "total")[0]["cpu_ns"] == trace.profile("cpu", *limits).total


def test_tiny_zones_merge_and_come_apart(sonde, trace):
    server = serve(sonde, trace.path)

    def tiny_zones(**options):
        answer = server.api("timeline", width=200, **options)
        return next(t["zones"][1] for t in tracks_of(answer, "thread") if t["depth"] == 2)

    groups = tiny_zones()
    assert sum(group[2] for group in groups) == 20 * 500
    assert len(groups) <= 200
    first_ns = groups[0][0]
    start_ns, _, count, *_ = tiny_zones(to=f"{first_ns + 1}ns", **{"from": f"{first_ns}ns"})[0]
    assert (start_ns, count) == (0, 1)


def test_what_was_not_measured_is_not_zero(sonde):
    server = serve(sonde, sonde.record(["sleep", "0.01"], "--waits=off").path)
    (thread,) = tracks_of(server.api("timeline"), "thread")
    assert (thread["waits"], thread["wait_ns"]) == (None, None)


def test_thread_takes_a_list(sonde, trace):
    answer = serve(sonde, trace.path).api("timeline")
    one, other = (named(answer, "thread", name) for name in ("worker", HOSTILE))
    (child,) = (track for track in tracks_of(answer, "process") if track["pid"] != one["pid"])
    listed = f"--thread={one['tid']},{other['tid']},pid:{child['pid']}"
    assert trace.profile("cpu", listed).total == sum(t["cpu_ns"] for t in (one, other, child))
    refusal = trace.attempt("top", f"--thread={one['tid']},4000000000")
    assert refusal.status and "no thread matches '4000000000'" in refusal.stderr


def open_tall(page, server, **state):
    """Returns the width of the tracks."""
    page.open(server.url, view="top", **state)
    page.script("document.querySelector('.timeline-panel').style.height = '560px'")
    return page.settle().find(TRACKS).size["width"]


def test_dragging_and_picking_narrow_the_view(page, trace):
    server = serve(page.sonde, trace.path)
    answer, width = server.api("timeline"), open_tall(page, server)
    page.batches()
    page.drag(TRACKS, (100, 30), (700, 30))
    (batch,) = page.batches()
    assert batch and "timeline" not in batch
    pixel_ns = answer["to_ns"] / width
    assert nanoseconds(page.state["from"]) == pytest.approx(100 * pixel_ns, abs=pixel_ns)
    assert nanoseconds(page.state["to"]) == pytest.approx(700 * pixel_ns, abs=pixel_ns)
    assert page.state["from"] in page.text("body")
    assert "from" not in page.back().state

    one, other = (named(answer, "thread", name)["tid"] for name in ("worker", HOSTILE))
    label = ".timeline-label[data-kind=thread][data-id='{}'] .title".format
    assert page.click(label(one)).state["thread"] == str(one)
    assert page.click(label(other), ctrl=True).state["thread"] == f"{one},{other}"
    assert page.text(".timeline-label :focus .name") == HOSTILE
    assert page.text(f"{label(one)} .cpu") in trace.text("info", f"--thread={one}")


def test_hovering_zooming_and_panning(page, trace):
    def viewport():
        return [nanoseconds(value) for key, value in page.state.items() if key.startswith("view_")]

    # However long the recording took, the zone is a third of what is in sight.
    server = serve(page.sonde, trace.path)
    answer = server.api("timeline")
    fiber = named(answer, "fiber", "errand")
    start_ns, length_ns = fiber["zones"][0][0][:2]
    first_ns = max(0, start_ns - length_ns)
    last_ns = min(answer["to_ns"], start_ns + 2 * length_ns)
    width = open_tall(page, server, view_from=f"{first_ns}ns", view_to=f"{last_ns}ns")
    share = (start_ns + length_ns / 2 - first_ns) / (last_ns - first_ns)
    at = share * width, (fiber["lane"] + 0.5) * LANE_PX
    assert HOSTILE in page.hover(TRACKS, at).text(".tooltip")

    page.wheel(TRACKS, -400, at)
    from_ns, to_ns = viewport()
    assert to_ns - from_ns == pytest.approx((last_ns - first_ns) / 4, rel=0.01)
    assert HOSTILE in page.hover(TRACKS, at).text(".tooltip")
    page.press("d")
    assert viewport()[0] > from_ns and "from" not in page.state

    page.click(TRACKS, at=at, count=2)
    from_ns, to_ns = viewport()
    assert from_ns <= start_ns < start_ns + length_ns <= to_ns < from_ns + 2 * length_ns
    assert "a note" in page.hover(TRACKS, (width / 2, at[1])).text(".tooltip")
    page.press("z")
    assert not viewport()


def test_a_link_brings_its_thread_into_sight(page, trace):
    def is_in_sight(track):
        top = page.script("return document.querySelector('.timeline-scroller').scrollTop")
        return top <= track["lane"] * LANE_PX < top + page.find(TRACKS).size["height"]

    server = serve(page.sonde, trace.path)
    last = tracks_of(server.api("timeline"), "thread")[-1]
    page.open(server.url, view="info")
    assert not is_in_sight(last)
    page.click("main a", f"{last['name']} ({last['tid']})")
    assert is_in_sight(last) and page.state["thread"] == str(last["tid"])
