"""The headers, libsonde.so, and the way of zones from a program to `sonde zones`."""

import os
import re
import signal
import subprocess

import pytest
from support import both_samplers, every_mode, wait_until

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror".split()


def tool(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def counts(trace):
    return {zone["name"]: zone["count"] for zone in trace.json("zones")["zones"]}


def complaints(trace):
    return [text for text in trace.json("zones")["warnings"] if "of process" in text]


def slowest(trace, name):
    zones = trace.json("zones", f"--zone={name}")["zones"]
    return next(zone for zone in zones if zone["name"] == name)["slowest"]


def assert_intact(trace, expected):
    assert counts(trace) == expected
    assert not complaints(trace) and not trace.info()["losses"]["zones"]


@pytest.fixture
def program(stage):
    return stage.instrumented("api_zones.c")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c99", "c2x", "c++11", "c++20"])
def test_headers_compile_without_warnings(stage, compiler, standard):
    command = [compiler, "-fsyntax-only", f"-std={standard}", f"-I{stage.include}", *STRICT]
    command += ["-x", "c++" if "+" in standard else "c", stage.sources / "api_everything.c"]
    tool(*command)
    tool(*command, "-DSONDE_DISABLE")


def test_disabled_api_leaves_nothing(sonde, stage):
    program = stage.build("api_everything.c", f"-I{stage.include}", "-DSONDE_DISABLE")
    assert "sonde" not in tool("nm", program)
    assert sonde.run([program]).stdout == ""


def test_arguments_are_evaluated_only_in_a_recording(sonde, stage):
    program = stage.instrumented("api_everything.c", "-fvisibility=hidden")
    sonde.run([program], status=0)
    names = "in_inline_function second counted explicit named direct".split()
    assert_intact(sonde.record([program], status=2), dict.fromkeys(names, 1))


def test_library_exports_the_header_with_versions_and_needs_only_libc(stage):
    library = stage.path / "libsonde.so"
    header = (stage.include / "sonde.h").read_text()
    declared = header.partition("visibility push")[2].partition("visibility pop")[0]
    expected = {f"{name}@@SONDE_1" for name in re.findall(r"\bsonde_\w+", declared)}
    assert set(tool("nm", "-Dj", "--defined-only", library).split()) == expected | {"SONDE_1"}
    assert re.findall(r"NEEDED +(\S+)", tool("objdump", "-p", library)) == ["libc.so.6"]


def test_scopes_end_when_an_exception_leaves_them(sonde, stage):
    trace = sonde.record([stage.instrumented("api_scopes.cpp", "-std=c++17")])
    assert_intact(trace, {"early": 1, "macro": 1, "view": 1})
    calls = ["request=outer", "request=inner", "pop", "request=outer", "request="]
    assert trace.run.stdout.split() == calls


def test_flood_arrives_whole(sonde, program):
    trace = sonde.record([program, "flood"], "--heap=off")
    named = {f"name {i}, which takes more than one slot": 30000 for i in (0, 1)}
    assert_intact(trace, {"outer": 1, "leaf": 500000, **named})
    [outer] = slowest(trace, "outer")
    assert (outer["texts"], outer["values"], outer["finished"]) == (["text"], [-5], True)


def test_zones_arrive_where_there_is_no_room_for_rings(sonde, program):
    trace = sonde.record(["prlimit", f"--as={200 << 20}", program, "forks"])
    assert counts(trace)["leaf"] == 11111


@both_samplers
def test_threads_outnumber_the_rings(sonde, program):
    trace = sonde.record([program, "threads"])
    assert_intact(trace, {"worker": 200, "leaf": 20000, "destructor": 200})


def test_misuse_is_counted_and_the_rest_is_intact(sonde, program):
    trace = sonde.record([program, "misuse"])
    expected = {"outer": 1, "handed over": 1, "ender": 1, "twice": 3, "leaf": 5, "skipped": 2}
    assert counts(trace) == expected
    patterns = ["1 zone .* another thread than", "3 zones .* not open", "2 zones .* longjmp"]
    assert len(complaints(trace)) == 3
    assert all(map(re.search, patterns, complaints(trace)))


def test_handlers_interrupt_zones(sonde, program):
    trace = sonde.record([program, "signals"])
    assert_intact(trace, trace.run.facts)


@every_mode
def test_child_goes_on_with_open_zones(sonde, program):
    assert_intact(sonde.record([program, "forks"], "--heap=exact"), {"across": 2, "leaf": 11111})


@both_samplers
def test_zones_outlive_a_kill(sonde, program):
    trace = sonde.record([program, "killed"], status=None)
    assert counts(trace)["leaf"] == 7
    assert [zone["finished"] for zone in slowest(trace, "open")] == [False]


def test_fiber_takes_its_zone_to_another_thread(sonde, program):
    trace = sonde.record([program, "fibers"])
    assert_intact(trace, {"scheduler": 2, "in fiber": 1})
    [zone] = slowest(trace, "in fiber")
    assert (zone["fiber"], zone["finished"]) == ("job", True)


def test_zone_is_one_across_segments(sonde, program):
    running = sonde.start_recording([program, "obedient"], "--segment-size=1")
    running.read("pid")
    asked = running.ask("leaves", 10000)
    while sonde.trace.info()["segments"] < 3:
        asked += running.ask("leaves", 10000)
    running.finish()
    assert_intact(sonde.trace, {"outer": 1, "command": asked // 10000, "leaf": asked})
    assert [zone["finished"] for zone in slowest(sonde.trace, "outer")] == [True]


def test_zones_of_a_pause_are_left_out(sonde, program):
    running = sonde.start_recording([program, "obedient"])
    pid = running.read("pid")
    running.ask("leaves", 1)
    sonde.run([sonde.path, "ctl", pid, "pause"])
    running.ask("leaves", 10)
    sonde.run([sonde.path, "ctl", pid, "resume"])
    running.ask("leaves", 100)
    running.finish()
    assert_intact(sonde.trace, {"outer": 1, "command": 2, "leaf": 101})


def test_stopped_recorder_costs_zones_but_not_their_nesting(sonde, program):
    running = sonde.start_recording([program, "obedient"])
    running.read("pid")
    os.kill(running.pid, signal.SIGSTOP)
    running.ask("leaves", 300000)
    os.kill(running.pid, signal.SIGCONT)
    wait_until(lambda: sonde.trace.info()["losses"]["zones"])
    running.ask("leaves", 5)
    running.finish()
    lost = sonde.trace.info()["losses"]["zones"]
    assert counts(sonde.trace) == {"outer": 1, "command": 2, "leaf": 300005 - lost}
    assert not complaints(sonde.trace)


def test_program_outlives_the_recorder(sonde, program):
    running = sonde.start_recording([program, "obedient"])
    running.read("pid")
    os.kill(running.pid, signal.SIGKILL)
    assert running.ask("leaves", 300000) == 300000
    running.finish(None)
