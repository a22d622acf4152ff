"""The page's views on one subject, and the options that bound their answers."""

import re

import pytest
from selenium.webdriver import Keys

from subjects import MARKUP, ROUNDS, record_subjects


@pytest.fixture
def trace(stage):
    return record_subjects(stage)


def table(label):
    return f'table[aria-label^="{label}"]'


def assert_printed(figures, text):
    """The figures are on one line of a report, in this order."""
    assert re.search(r"\s.*".join(map(re.escape, figures)), text), (figures, text)


def chosen_range(page):
    return [round(float(page.state[key].removesuffix("s")) * 1e9) for key in ("from", "to")]


def test_limit_and_points_bound_lists_and_keep_totals(trace):
    info, few = trace.info(), trace.json("info", "--limit=1")
    assert (few["process_count"], few["thread_count"]) == (2, len(info["threads"]))
    assert few["threads"] == [max(info["threads"], key=lambda thread: thread["cpu_ns"])]
    assert few["processes"] == info["processes"][:1]

    (whole,), (cut,) = (trace.json("gc", *limit)["collectors"] for limit in ([], ["--limit=2"]))
    assert cut == {**whole, "pauses": whole["pauses"][:2], "history": whole["history"][:2]}
    assert cut["longest_pauses"] == sorted(whole["pauses"], key=lambda p: -p["duration_ns"])[:10]
    assert sum(bucket["count"] for bucket in cut["pause_histogram"]) == ROUNDS // 10

    waits, first = trace.json("waits"), trace.json("waits", "--limit=1")
    kinds = [(row["idle"], row["unplaced"]) for row in first["waits"]]
    assert sorted(kinds) == sorted({(row["idle"], row["unplaced"]) for row in waits["waits"]})
    assert first["total_ns"] == waits["total_ns"]

    leaks, first = trace.json("leaks"), trace.json("leaks", "--limit=1")
    by_verdict = {site["verdict"]: site for site in reversed(leaks["sites"])}
    assert first == {**leaks, "sites": list(by_verdict.values())[::-1]}

    process = trace.json("memory")["processes"][0]
    (thin,) = trace.json("memory", "--limit=1", "--points=2")["processes"]
    assert 1 <= len(thin["series"]) <= 2 < len(process["series"])
    assert all(point in process["series"] for point in thin["series"])

    zones = trace.json("zones", "--histogram")["zones"]
    assert zones[:1] == trace.json("zones", f"^{zones[0]['name']}$")["zones"]
    assert zones[1:] == trace.json("zones")["zones"][1:]


def test_history_of_a_site_is_what_was_live_at_each_step(trace):
    pid = f"--pid={trace.info()['processes'][0]['pid']}"
    end = trace.json("messages", f"round {ROUNDS - 1} ends")["messages"][0]["time_ns"] // 4 * 4
    sites = trace.json("leaks", pid, f"--to={end}ns", "--points=4")["sites"]
    history = {site["function"]: site["history_bytes"] for site in sites}
    steps = [trace.profile("inuse_space", pid, f"--to={end // 4 * i}ns") for i in (1, 2, 3, 4)]
    assert history["<script>"] == [step.cum("<script>") for step in steps]
    assert history["play"] == [step.cum("play") - step.cum("<script>") for step in steps]
    assert history["<script>"][-1] == ROUNDS * 100000


def test_leaks_memory_and_trace(page, trace):
    page.serve(trace.path, view="leaks")
    rows = page.rows(table("Allocation sites"))
    sites = [site for site in trace.json("leaks")["sites"] if site["live_samples"]]
    assert [row[0] for row in rows] == [site["verdict"] for site in sites]
    place = [site["function"] for site in sites].index("<script>")
    assert rows[place][3:5] == ["14.31MiB", str(ROUNDS)]
    page.click(page.all(f"{table('Allocation sites')} .trend")[place])
    assert page.texts(".detail .stack button")[:3] == ["<script>", "play", "main"]
    page.click(".detail a", "Flame graph")
    flame = {"view": "flame", "sample_index": "inuse_space", "search": "^<script>$"}
    assert flame.items() <= page.state.items()

    page.tab("Trace")
    info = trace.info()
    for pid, cpu, wait, thread in page.rows(table("Threads")):
        name, tid = re.fullmatch(r"(.*) \((\d+)\)", thread).groups()
        assert_printed([pid, tid, cpu, wait, name], trace.text("info"))
    assert len(page.rows(table("Threads"))) == 3
    assert page.rows(table("Marks"))[0][1:] == ["mark", MARKUP]

    page.tab("Memory")
    assert len(page.rows(table("Processes"))) == 2
    for pid in (str(process["pid"]) for process in info["processes"]):
        page.click(f"{table('Processes')} a", pid)
        assert page.state["pid"] == pid
        ledger, text = page.rows(table("Ledger")), trace.text("memory", f"--pid={pid}")
        assert len(ledger) == 8
        for row in ledger:
            assert_printed(row[:3], text)
    assert "RSS" in page.hover(".time-chart .plot").text(".tooltip")


def test_waits_name_the_holder_and_lead_to_threads(page, trace):
    page.serve(trace.path, view="waits").type("input[name=pattern]", "queue_up")
    text = trace.text("waits", "queue_up")
    rows = page.rows(table("Blocked"))
    place = [row[3] for row in rows].index("mutex")
    assert_printed([*rows[place][:3], "mutex"], text)
    (mutex, *_) = (row for row in trace.json("waits")["waits"] if row["cause"] == "mutex")
    assert rows[place][5] == f"subjects ({mutex['holders'][0]['tid']})"

    page.click(page.all(f"{table('Blocked')} .swatch")[place])
    assert "Held by" in page.text(".detail")
    tid = mutex["threads"][0]["tid"]
    page.click(".detail a", f"{MARKUP} ({tid})")
    assert page.state["thread"] == str(tid)
    assert "No waits here" in page.type("input[name=pattern]", "no_such_function").text()


def test_zones_and_pauses_lead_to_their_time(page, trace):
    page.serve(trace.path, view="zones")
    assert sum(batch.count("zones") for batch in page.batches()) == 1
    assert page.rows(table("Durations"))
    rows = page.rows(table("Zones"))
    assert len(rows) == 5
    for name, count, total, *_ in rows:
        assert_printed([count, total, name], trace.text("zones"))
    assert page.rows(table("Frames"))[0][1] == str(ROUNDS - 1)
    assert page.rows(table("Plots")) == [["half", str(ROUNDS), "0", "37.25", "74.5", "74.5"]]

    page.click(f"{table('Zones')} td", MARKUP)
    (zone,) = trace.json("zones", "script")["zones"]
    counts = [int(row[1]) for row in page.rows(table("Durations"))]
    assert counts == [bucket["count"] for bucket in zone["histogram"]]
    page.click(".instances a")
    start, duration = zone["slowest"][0]["start_ns"], zone["slowest"][0]["duration_ns"]
    assert chosen_range(page) == [start, start + duration]
    assert {row[0]: row[1] for row in page.rows(table("Zones"))}[MARKUP] == "1"

    page.back().tab("GC")
    assert MARKUP in page.text(".collector h2")
    assert page.texts(".headline dd")[0] == str(ROUNDS // 10)
    longest = max(trace.json("gc")["collectors"][0]["pauses"], key=lambda p: p["duration_ns"])
    assert page.rows(table("Longest pauses"))[0][0] in trace.text("gc")
    page.click(f"{table('Longest pauses')} a")
    assert chosen_range(page) == [longest["time_ns"], longest["time_ns"] + longest["duration_ns"]]


def test_messages_filter_and_page(page, trace):
    def texts():
        return [row[3] for row in page.rows(table("Messages"))]

    page.serve(trace.path, view="messages", source="program")
    messages = trace.json("messages", "--source=program")["messages"]
    assert page.text(".detail pre") == texts()[0] == MARKUP
    assert page.texts(".detail .stack button")[0] == "main"
    assert page.texts(".count")[0] == f"The first 200 of {len(messages)} messages"
    page.click(".actions a", "Later")
    assert texts()[:100] == [message["text"] for message in messages[200:300]]

    page.back().choose("level", "error")
    assert texts() == ["round 0 ends", "round 50 ends", "round 100 ends"]
    page.click(f"{table('Messages')} code").press(Keys.DOWN)
    assert page.text(".detail pre") == "round 50 ends"
    page.type("input[name=pattern]", "10+ e")
    assert texts() == ["round 100 ends"]
    page.click(".detail a")
    start, end = chosen_range(page)
    assert start < trace.json("messages", "round 100 ends")["messages"][0]["time_ns"] < end
    assert "No message matches" in page.choose("source", "sonde").text()


def test_empty_views_say_how_to_record(page, sonde):
    options = ["--heap=off", "--waits=off", "--memory-interval=0"]
    page.serve(sonde.record(["true"], *options).path)
    advice = {
        "Leaks": "--heap=off",
        "Memory": "--memory-interval",
        "Waits": "--waits=off",
        "Zones": "SONDE_ZONE",
        "GC": "sonde_gc_register",
    }
    for title, word in advice.items():
        assert word in page.tab(title).text("main .empty")
    assert "SONDE_MESSAGE" in page.jump(view="messages", source="program").text("main .empty")
