"""Wait time agrees with the program's own: its wall time less its thread's CPU time.

The bound of 10% is the product's promise. With switch records each wait is timed exactly, and only
its stack can be an estimate. Without them, each edge of a wait is off by a look or so, which is a
few milliseconds in waits of 40.
"""

import os
import signal
import time

import pytest
from support import both_samplers, every_mode, modes, process_state, wait_until

with_switches = modes("root", "unprivileged")


def close_to(value):
    return pytest.approx(value, rel=0.1)


def own_time(trace, name, error=0.1):
    """What the program measured. Sampled states leave time in the run queue without a stack."""
    facts = trace.run.facts
    queued_ns = facts[f"{name}_queued"] if trace.sonde.mode == "refused" else 0
    low, high = (1 - error) * (facts[name] - queued_ns), (1 + error) * facts[name]
    return pytest.approx((low + high) / 2, abs=(high - low) / 2)


def rows_under(report, function):
    """The rows of `sonde waits` whose stacks pass through a function, longest first."""
    rows = [row for row in report["waits"] if function in row["stack"]]
    assert rows, report
    return sorted(rows, key=lambda row: -row["wait_ns"])


def total_of(rows):
    return sum(row["wait_ns"] for row in rows)


@pytest.fixture
def program(stage):
    return stage.build("waits.c")


@every_mode
@pytest.mark.parametrize("activity, doing", [("rebuild_index", "cpu"), ("flush_index", "sleep")])
def test_convoy_names_the_holder_and_what_it_was_doing(sonde, program, activity, doing):
    trace = sonde.record([program, "convoy", activity])
    assert trace.profile("wait").cum("client", "look_up") == own_time(trace, "look_up")

    rows = rows_under(trace.json("waits"), "look_up")
    assert total_of(row for row in rows if row["cause"] == "mutex") == own_time(trace, "look_up")
    convoy = rows[0]
    assert (convoy["cause"], convoy["function"], convoy["idle"]) == ("mutex", "look_up", False)
    assert convoy["file"].endswith("waits.c")
    assert [thread["name"] for thread in convoy["threads"]] == ["client"] * 3
    assert total_of(convoy["threads"]) == convoy["wait_ns"]

    facts, holder = trace.run.facts, convoy["holders"][0]
    assert (holder["tid"], holder["name"]) == (facts["holder_tid"], "holder")
    assert holder["function"] in holder["stack"]
    assert holder["wait_ns"] > convoy["wait_ns"] / 2
    text = trace.text("waits")
    assert all(word in text for word in ("mutex", "look_up", "holder", holder["function"]))
    # On a crowded machine a holder that computes may truly spend as long in the run queue.
    if facts["holder_queued"] < facts["holder_cpu"] / 2 or activity == "flush_index":
        assert holder["doing"] == doing and activity in holder["stack"]
    else:
        # Sampled states give time in the run queue no callers.
        assert activity in holder["stack"] or holder["stack"] == ["[run queue]"]


@both_samplers
def test_read_write_lock_names_its_writer(sonde, stage):
    running = sonde.start_recording([stage.build("rwlock.c")])
    pid, lock = running.read("pid"), running.read("lock")

    def queues():
        rows = sonde.trace.json("waits")["waits"]
        held = [row for row in rows if row["object"] == hex(lock) and row["holders"]]
        return {(row["function"], row["cause"], row["holders"][0]["tid"]) for row in held}

    wait_until(lambda: queues() == {("reader", "mutex", pid), ("writer", "mutex", pid)})
    running.finish()


def futex_rows(trace, function):
    rows = trace.json("waits")["waits"]
    return [row for row in rows if row["call"] == "futex" and function in row["stack"]]


def causes_in(trace, functions):
    return {name: {row["cause"] for row in futex_rows(trace, name)} for name in functions}


@both_samplers
def test_conditions_are_told_from_locks_whatever_their_counters_hold(sonde, stage):
    running = sonde.start_recording([stage.build("futexes.c"), "standstill"])
    count = running.read("conditions")
    expected = {
        "rest_on_counter": {"condition"},
        "rest_on_barrier": {"condition"},
        "lock_with_deadline": {"mutex"},
        "lock_behind_reader": {"mutex"},
    }

    def resting():
        rows = futex_rows(sonde.trace, "rest_on_condition")
        return {thread["tid"] for row in rows if row["idle"] for thread in row["threads"]}

    wait_until(lambda: causes_in(sonde.trace, expected) == expected and len(resting()) == count)
    running.finish()
    assert futex_rows(sonde.trace, "lock_with_deadline")[0]["holders"]
    assert futex_rows(sonde.trace, "lock_behind_reader")[0]["object"] is None


@modes("unprivileged")
def test_locks_of_rust_are_told_from_its_conditions(sonde, stage):
    running = sonde.start_recording([stage.build("locks.rs")])
    running.read("pid")
    expected = {f"locks::{name}": {"mutex"} for name in ("read_table", "write_table", "add_up")}
    expected["locks::await_job"] = {"condition"}
    wait_until(lambda: causes_in(sonde.trace, expected) == expected)
    running.finish()


@modes("unprivileged")
def test_holder_is_not_said_to_wait_for_its_own_mutex_when_looks_are_rare(sonde, stage):
    running = sonde.start_recording([stage.build("futexes.c"), "turns"], "--preset=continuous")
    running.read("takers")

    def doing():
        rows = futex_rows(sonde.trace, "take_turns")
        return {holder["doing"] for row in rows for holder in row["holders"]}

    wait_until(lambda: "sleep" in doing())
    running.finish()
    assert "mutex" not in doing()


@both_samplers
def test_idle_workers_are_set_apart_and_the_summary_blames_the_mutex(sonde, program):
    trace = sonde.record([program, "convoy", "rebuild_index"])
    report = trace.json("waits")
    pool = rows_under(report, "await_work")[0]
    assert (pool["cause"], pool["idle"], len(pool["threads"])) == ("condition", True, 4)
    # The pool waited for longer than the clients did, and is still not the finding.
    convoy = rows_under(report, "look_up")[0]
    assert report["idle_ns"] >= pool["wait_ns"] > convoy["wait_ns"]
    assert convoy["wait_ns"] <= report["blocked_ns"] <= report["total_ns"] - report["idle_ns"]

    summary = trace.text("summary")
    assert "mutex" in summary and "look_up" in summary
    assert "await_work" not in summary.partition("look_up")[0]


@every_mode
def test_time_and_cause_of_each_kind_of_wait(sonde, program):
    trace = sonde.record([program, "causes"])
    wait, report = trace.profile("wait"), trace.json("waits")
    for function, cause, target in (
        ("on_pipe", "descriptor", "pipe"),
        ("on_socket", "descriptor", "socket"),
        ("on_fifo", "descriptor", str(sonde.directory / "requests.fifo")),
        ("on_epoll", "descriptor", "epoll"),
        ("on_condition", "condition", None),
        ("on_timer", "sleep", None),
    ):
        assert wait.cum(function) == own_time(trace, function), function
        row = rows_under(report, function)[0]
        assert row["cause"] == cause and target in (None, row["object"]), row
        assert row["wait_ns"] == own_time(trace, function), row
    assert any(row["cause"] == "task" for row in rows_under(report, "causes"))

    info = trace.info()
    source = {"root": "switch_stacks", "unprivileged": "switches", "refused": "states"}[sonde.mode]
    assert info["waits"]["source"] == source
    assert any("states" in warning for warning in report["warnings"]) == (source == "states")
    assert info["waits"]["total_ns"] == wait.total == total_of(info["threads"])
    assert report["total_ns"] == wait.total == sum(report["causes"].values())
    assert report["unplaced_ns"] == wait.cum("[unplaced]") < 0.05 * wait.total
    assert info["events"]["waits"] > 0 and not info["attached"]
    assert not any(info["losses"].values())

    reader = trace.profile("wait", "--thread", trace.run.facts["reader_tid"])
    assert reader.cum("on_pipe") == wait.cum("on_pipe") and "on_socket" not in reader.names
    assert trace.profile("wait", "--thread", "^reader$").stacks == reader.stacks
    assert trace.json("waits", "--thread", "^reader$")["total_ns"] == reader.total


@pytest.mark.parametrize(
    "sonde, flags",
    [
        ("unprivileged", []),
        ("unprivileged", ["-O0"]),
        ("unprivileged", ["-fno-omit-frame-pointer"]),
        ("refused", []),
    ],
    indirect=["sonde"],
    ids=["O2", "O0", "frame_pointers", "refused"],
)
def test_stack_is_whole_above_a_variable_length_array(sonde, stage, flags):
    trace = sonde.record([stage.build("waits.c", *flags), "causes"])
    polling = trace.profile("wait").through("poll_events")
    whole = polling.through("start_thread", "on_epoll", "event_loop", "poll_events")
    assert whole.total == own_time(trace, "on_epoll"), polling
    assert "decoy" not in polling.names


@with_switches
def test_fsync_is_a_wait_for_the_disk(sonde, program):
    trace = sonde.record([program, "on_disk"])
    facts = trace.run.facts
    if facts["on_disk"] - facts["on_disk_queued"] < 200e6:
        pytest.skip("this file system hardly waits")
    row = rows_under(trace.json("waits"), "on_disk")[0]
    assert (row["cause"], row["call"]) == ("disk", "fsync")
    assert row["object"] == str(sonde.directory / "journal")


@every_mode
def test_thousands_of_short_sleeps(sonde, program):
    trace = sonde.record([program, "naps"])
    assert trace.profile("wait").cum("main", "naps", "nap") == own_time(trace, "naps")
    assert trace.profile("waits").without("[run queue]").cum("nap") == close_to(2000)
    assert trace.json("waits")["causes"]["sleep"] == own_time(trace, "naps")


@every_mode
def test_short_sleeps_on_interleaved_paths(sonde, program):
    """From n looks, a share of 2/5 has a relative error of sqrt(1.5 / n).

    That is about 2.5% for the 2,500 looks that switches allow, and 3.5% for the 1,200 without. The
    bounds are six times as much, which holds for the fewer looks of a busy machine too.
    """
    trace = sonde.record([program, "interleaved"])
    wait, error = trace.profile("wait"), 0.21 if sonde.mode == "refused" else 0.15
    for path in ("often", "seldom"):
        assert wait.cum("interleaved", path, "nap") == own_time(trace, path, error), wait


@every_mode
def test_time_in_the_run_queue(sonde, program):
    trace = sonde.record([program, "crowd"])
    queued_ns, wait = trace.run.facts["queued"], trace.profile("wait")
    assert wait.flat("[run queue]") == close_to(queued_ns)
    assert trace.json("waits")["causes"]["run_queue"] == wait.flat("[run queue]")
    if sonde.mode != "refused":
        assert wait.through("compete").flat("[run queue]") == close_to(queued_ns)


@every_mode
def test_preemptions_are_not_counted_as_blocked_waits(sonde, program):
    trace = sonde.record([program, "preempted"])
    facts = trace.run.facts
    assert facts["preemptions"] > 0
    blocked = trace.profile("waits", "--thread", facts["pid"]).without("[run queue]")
    # The thread may block once or twice more after it has counted.
    assert 1 <= blocked.cum("preempted") <= facts["blocks"] + 2
    queued = [row for row in trace.json("waits")["waits"] if row["cause"] == "run_queue"]
    assert all((row["count"] is None) == (sonde.mode == "refused") for row in queued)


@every_mode
def test_waits_stay_out_of_cpu_figures_and_wall_is_the_sum(sonde, program):
    trace = sonde.record([program, "phases"])
    facts, info = trace.run.facts, trace.info()
    cpu, wait, wall = (trace.profile(measure) for measure in ("cpu", "wait", "wall"))
    assert cpu.total == info["cpu"]["total_ns"] == close_to(facts["compute"])
    assert cpu.cum("rest") < 0.05 * cpu.total
    assert not {"[run queue]", "[unplaced]"} & (cpu.names | trace.profile("samples").names)
    assert trace.json("top")["total"] == cpu.total
    assert trace.json("top", "--sample_index=wait")["total"] == wait.total
    assert wall.stacks == {
        stack: cpu.stacks.get(stack, 0) + wait.stacks.get(stack, 0)
        for stack in {*cpu.stacks, *wait.stacks}
    }

    parent, child = (trace.profile("wait", "--pid", facts[key]) for key in ("pid", "child_pid"))
    assert parent.cum("rest") == own_time(trace, "rest")
    assert child.cum("rest") == own_time(trace, "child_rest")
    assert parent.total + child.total == wait.total
    assert trace.json("waits", "--pid", facts["child_pid"])["total_ns"] == child.total


@both_samplers
def test_ranges_cut_a_wait_and_add_up(sonde, program):
    trace = sonde.record([program, "phases"])
    start, end = (
        mark["alloc_ns"] for mark in trace.allocations("^phases$") if mark["size_bytes"] > 1e6
    )
    middle = (start + end) // 2
    ranges = [
        ("--to", f"{start}ns"),
        ("--from", f"{start}ns", "--to", f"{middle}ns"),
        ("--from", f"{middle}ns", "--to", f"{end}ns"),
        ("--from", f"{end}ns"),
    ]
    for measure in ("wait", "waits", "wall"):
        parts = [trace.profile(measure, *options).stacks for options in ranges]
        sums = {stack: sum(p.get(stack, 0) for p in parts) for part in parts for stack in part}
        assert sums == trace.profile(measure).stacks, measure
    totals = [trace.json("waits", *options)["total_ns"] for options in ranges]
    assert sum(totals) == trace.profile("wait").total

    for half in ranges[1:3]:
        parent = trace.profile("wait", "--pid", trace.run.facts["pid"], *half)
        assert parent.total == close_to(middle - start)


@every_mode
@pytest.mark.parametrize("victim", ["program", "recorder"])
def test_wait_that_never_ends(sonde, program, victim):
    running = sonde.start_recording([program, "stuck"])
    pid = running.read("pid")
    wait_until(lambda: process_state(pid) == "S")
    start_ns = time.monotonic_ns()
    time.sleep(1 if victim == "program" else 1.5)
    blocked_ns = time.monotonic_ns() - start_ns
    os.kill(pid if victim == "program" else running.pid, signal.SIGKILL)
    running.process.wait()  # before its input ends, which would wake the program
    running.finish(128 + signal.SIGKILL if victim == "program" else -signal.SIGKILL)

    # A killed recorder may lose its last second.
    least_ns = 0.9 * blocked_ns if victim == "program" else blocked_ns - 1e9
    waited_ns = sonde.trace.profile("wait").cum("main", "stuck")
    assert least_ns <= waited_ns <= sonde.trace.info()["duration_ns"]
    row = rows_under(sonde.trace.json("waits"), "stuck")[0]
    assert (row["cause"], row["object"]) == ("descriptor", "pipe")
    # Sampled states cannot tell this wait from the brief ones just before it.
    assert row["count"] >= 1 if sonde.mode == "refused" else row["count"] == 1


@every_mode
def test_waits_are_whole_across_segments(sonde, program):
    trace = sonde.record([program, "causes_and_churn"], "--heap=exact", "--segment-size=16KiB")
    assert trace.info()["segments"] > 2
    wait, report = trace.profile("wait"), trace.json("waits")
    for function in ("on_pipe", "on_epoll", "on_condition", "on_timer"):
        assert wait.cum(function) == own_time(trace, function), function
    assert rows_under(report, "on_fifo")[0]["object"].endswith("requests.fifo")
    longest = rows_under(report, "on_condition")[0]
    assert longest["cause"] == "condition"
    if sonde.mode == "refused":
        # A brief wait that no look caught, as for a lock in the kernel, counts with the next seen.
        assert 1 <= longest["count"] <= trace.run.facts["on_condition_blocks"]
    else:
        assert (longest["count"], longest["max_ns"]) == (1, longest["wait_ns"])


@both_samplers
def test_waits_that_were_not_recorded_are_not_reported_as_zero(sonde, stage):
    trace = sonde.record([stage.build("cpu.c"), "naps"], "--waits=off")
    info = trace.info()
    assert (info["waits"]["source"], info["events"]["waits"]) == ("none", 0)
    assert trace.profile("cpu").total == close_to(trace.run.facts["total"])
    for report in (["waits"], ["top", "--sample_index=wait"], ["top", "--sample_index=wall"]):
        run = trace.attempt(*report)
        assert run.status == 1 and "wait" in run.stderr.lower(), report
