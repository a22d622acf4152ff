"""`sonde record -p` records a process that is running already, and leaves it as it was."""

import json
import os
import signal
import time
from pathlib import Path

import pytest
from support import Running, every_mode, modes, needs_root, process_state, wait_until

with_perf = modes("root", "unprivileged")


def close_to(value):
    return pytest.approx(value, rel=0.1)


@pytest.fixture
def program(stage):
    return stage.build("running.c")


def start(sonde, *command):
    target = sonde.start(command)
    assert target.read("pid") == target.pid
    return target


def attaching(sonde, pid, *options):
    return [sonde.path, "record", "-p", pid, *options]


def attach(sonde, target):
    """Returns the recorder once its trace shows the process."""
    recorder = sonde.start(attaching(sonde, target.pid))

    def has_begun():
        assert recorder.process.poll() is None, recorder.errors.read_text()
        return sonde.trace.attempt("info").status == 0 and sonde.trace.info()["threads"]

    wait_until(has_begun)
    return recorder


def condition_of(pid):
    """What would change if a blocked process were woken, traced or given code or descriptors."""
    folder = Path(f"/proc/{pid}")
    keys = ("State", "TracerPid", "Threads", "Sig", "Cpus_allowed", "voluntary_ctxt_switches")
    lines = (folder / "status").read_text().splitlines()
    status = [line for line in lines if line.startswith(keys) and not line.startswith("SigQ")]
    return status, (folder / "maps").read_text(), sorted(os.listdir(folder / "fd"))


@with_perf
def test_every_thread_is_sampled_once_while_more_are_starting(sonde, program):
    target = start(sonde, program, "growing")
    recorder = attach(sonde, target)
    facts = target.finish().facts
    recorder.finish()

    cpu, info = sonde.trace.profile("cpu"), sonde.trace.info()
    busy, late = (
        {int(name.split("_")[1]): ns for name, ns in facts.items() if name.startswith(kind)}
        for kind in ("busy", "late")
    )
    assert len(busy) == 8 and late
    for tid, used_ns in busy.items():
        assert sonde.trace.profile("cpu", "--thread", tid).cum("busy_work") == close_to(used_ns)
    # Of a dozen samples a thread can gain or lose one on each CPU, but neither all nor as many.
    sampled_ns = {thread["tid"]: thread["cpu_ns"] for thread in info["threads"]}
    for tid, used_ns in late.items():
        assert sampled_ns[tid] == pytest.approx(used_ns, rel=0.6), tid
    # What a thread uses after its last sample on a CPU has no stack: half a millisecond on average.
    unsampled_ns = (2 * len(late) + 4) * 1e6
    assert cpu.cum("late", "late_work") == pytest.approx(sum(late.values()), abs=unsampled_ns)
    assert not any(info["losses"].values())


@every_mode
def test_cpu_and_waits_until_the_process_exits(sonde, program):
    target = start(sonde, program, "serve")
    recorder = attach(sonde, target)
    facts = target.finish().facts
    said = recorder.finish().stderr

    trace, info = sonde.trace, sonde.trace.info()
    assert info["attached"] and info["complete"]
    (process,) = info["processes"]
    assert process["pid"] == target.pid and "serve" in process["command"]
    assert trace.profile("wait").cum("main", "serve", "rest") == close_to(facts["rest"])
    if sonde.mode == "refused":
        assert "CPU was not recorded" in said and "perf_event" in said
        assert trace.attempt("top", "--sample_index=cpu").status == 1
    else:
        assert trace.profile("cpu").cum("main", "serve", "compute") == close_to(facts["compute"])

    assert "heap was not recorded" in said and not process["heap_seen"]
    for report in (["leaks"], ["top", "--sample_index=inuse_space"]):
        run = trace.attempt(*report)
        assert run.status == 1 and "heap" in run.stderr, report


@every_mode
@pytest.mark.parametrize("ending", ["duration", "SIGINT"])
def test_process_is_untouched_and_runs_on(sonde, program, ending):
    target = start(sonde, program, "quiet")
    wait_until(lambda: process_state(target.pid) == "S")
    before = condition_of(target.pid)
    if ending == "duration":
        sonde.run(attaching(sonde, target.pid, "--duration", "1s"))
    else:
        recorder = attach(sonde, target)
        time.sleep(1)
        assert condition_of(target.pid) == before
        os.kill(recorder.pid, signal.SIGINT)
        recorder.finish()
    assert condition_of(target.pid) == before
    target.finish()

    # The wait began before the recording and ended after it.
    info = sonde.trace.info()
    assert info["complete"] and info["duration_ns"] >= 1e9
    waited_ns = sonde.trace.profile("wait").cum("main", "quiet", "await_request")
    assert 0.9e9 <= waited_ns <= info["duration_ns"]
    row = sonde.trace.json("waits")["waits"][0]
    assert (row["cause"], row["object"]) == ("descriptor", "epoll")


def test_process_outlives_a_killed_recorder(sonde, program):
    target = start(sonde, program, "serve")
    attach(sonde, target).kill()
    assert target.finish().facts["rest"] > 0


def test_no_such_process(sonde):
    unused = Path("/proc/sys/kernel/pid_max").read_text().strip()  # pids are all below it
    run = sonde.run(attaching(sonde, unused), status=None)
    assert run.status != 0 and f"no process {unused}" in run.stderr
    assert not sonde.trace.path.exists()


@needs_root
def test_process_of_another_user(sonde, program):
    target = Running([program, "quiet"], sonde.directory / "stderr-of-root")
    sonde.started.append(target)
    run = sonde.run(attaching(sonde, target.read("pid")), status=None)
    assert run.status != 0 and "permission" in run.stderr and "root" in run.stderr
    assert not sonde.trace.path.exists()
    target.finish()


@every_mode
def test_doctor_predicts_what_waits_and_attaching_give(sonde, program):
    report = json.loads(sonde.run([sonde.path, "doctor", "--json"]).stdout)
    checks = {check["key"]: check for check in report["checks"]}
    target = start(sonde, program, "quiet")
    sonde.run(attaching(sonde, target.pid, "--duration", "200ms"))
    info, has_stacks = sonde.trace.info(), "await_request" in sonde.trace.profile("wait").names

    assert checks["wait_times"]["available"] == (info["waits"]["source"] != "states")
    assert checks["attach_cpu"]["available"] == (info["cpu"]["source"] != "none")
    assert checks["attach_cpu"]["available"] == (sonde.mode != "refused")
    assert checks["wait_stacks"]["available"] == has_stacks
    # This process has lifted Yama's limit for itself, which the doctor cannot know.
    if not checks["attach_wait_stacks"]["available"]:
        assert "ptrace_scope" in checks["attach_wait_stacks"]["remedy"]
    for key in ("wait_times", "attach_cpu"):
        assert checks[key]["available"] or "seccomp" in checks[key]["remedy"]
