"""Before the watermark, a recording in progress gives the figures that its file will."""

from served import Served, serve
from support import Trace, modes, wait_until

SUBJECTS = "summary leaks allocs waits memory gc zones messages".split()

# These tell of what came after the range: how the recording, a block or a zone ended, and the last
# name of a thread or a program. docs/live.md lists them.
ABOUT_THE_END = {"warnings", "complete", "ending", "command"}
FATE_OF_A_BLOCK = {"free_ns", "free_tid", "free_stack", "ended_by"}
FATE_OF_A_SITE = {"unfreed_count", "lifetime_histogram"}
LENGTH_OF_A_ZONE = {"min_ns", "median_ns", "p99_ns", "max_ns", "unfinished"}


def settled(value):
    if isinstance(value, list):
        return [settled(item) for item in value]
    if not isinstance(value, dict):
        return value
    later = ABOUT_THE_END | FATE_OF_A_BLOCK | FATE_OF_A_SITE
    if value.get("name") in ("work", "queue"):
        later |= LENGTH_OF_A_ZONE
    if "outline" in value:
        value = {**value, "outline": value["outline"].partition(";")[0]}
    if "tid" in value:
        later |= {"name"}
    return {key: settled(item) for key, item in value.items() if key not in later}


def queries(measures, watermark_ns):
    reports = [("top", {"sample_index": name, "lines": "true"}) for name in measures]
    reports += [(verb, {}) for verb in SUBJECTS]
    reports += [("top", {"zone": "work"}), ("top", {"pool": "cache"})]
    for start_ns in 0, watermark_ns // 2:
        for verb, options in reports:
            yield verb, {**options, "from": f"{start_ns}ns", "to": f"{watermark_ns}ns"}


def is_whole(query):
    return query[1]["from"] == "0ns"


def report(trace, verb, options):
    return settled(trace.json(verb, *(f"--{name}={value}" for name, value in options.items())))


@modes("unprivileged", "refused")
def test_live_and_saved_figures_are_identical(sonde, stage):
    program = stage.instrumented("eventful.c")
    options = "--listen=:0", "--memory-interval=100ms", "--segment-size=8KiB"
    served = Served(sonde.start_recording([program], *options))
    served.api("status")  # so that the server's recording has to grow
    served.running.read("ready")
    ready_ns = served.api("status")["end_ns"]

    def has_settled():
        watermark_ns = served.api("status")["watermark_ns"]
        resident = served.get("/api/top", sample_index="resident_space", to=f"{watermark_ns}ns")
        return watermark_ns > ready_ns and resident.json.get("total")

    wait_until(has_settled)

    # The figures of this one state are those that had the least time to settle.
    early = Trace(sonde, sonde.directory / "early.sonde")
    early.path.write_bytes(served.get("/trace").body)
    measures = served.api("status")["sample_types"]
    assert len(measures) == 16
    asked = list(queries(measures, early.info()["watermark_ns"]))
    by_api = [settled(served.api(verb, **options)) for verb, options in asked]
    by_url = [report(Trace(sonde, served.url), *query) for query in asked if is_whole(query)]
    assert served.api("status")["is_live"]
    served.running.finish()

    assert sonde.trace.info()["segments"] > 1
    before = serve(sonde, early.path)
    for (verb, options), live in zip(asked, by_api):
        saved = report(sonde.trace, verb, options)
        assert settled(before.api(verb, **options)) == saved, (verb, options)
        assert live == saved, (verb, options)
        if is_whole((verb, options)):
            assert by_url.pop(0) == saved, (verb, options)
            assert verb != "top" or saved["total"], options


def test_the_watermark_waits_for_a_collection(sonde, stage):
    program = stage.instrumented("slow_collector.c")
    served = Served(sonde.start_recording([program], "--listen=:0", "--memory-interval=50ms"))
    served.running.read("collecting")
    begun = wait_until(lambda: served.api("messages", pattern="begun")["messages"])[0]["time_ns"]

    # It would have passed by then; the recorder gives up after five seconds.
    status = wait_until(lambda: (now := served.api("status"))["end_ns"] > begun + 1e9 and now)
    assert status["watermark_ns"] < begun or status["end_ns"] > begun + 4.9e9
    served.running.finish()


def test_the_watermark_of_an_idle_program_is_not_its_end(sonde, puppet):
    """What an ended process never freed counts only once nothing else runs."""
    script = f"echo hold 1 | {puppet[0]} >/dev/null; echo idle 1; read line"
    served = Served(
        sonde.start_recording(["sh", "-c", script], "--listen=:0", "--memory-interval=0")
    )
    served.running.read("idle")
    wait_until(lambda: "hold" in served.get("/api/allocs").text)

    def at_watermark():
        to_ns = served.api("status")["watermark_ns"]
        batch = served.api("batch", q=f"top?sample_index=inuse_space&to={to_ns}ns")
        return batch["status"]["end_ns"] == to_ns and (to_ns, batch["results"][0]["result"])

    to_ns, live = wait_until(at_watermark)
    served.running.finish(None)
    saved = sonde.trace.json("top", "--sample_index=inuse_space", f"--to={to_ns}ns")
    assert live["total"] == saved["total"]
