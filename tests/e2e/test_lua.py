"""Script frames, and Lua."""

import os
import shutil
import signal

import pytest
from support import CPU_EDGE_NS, LARGE, both_heaps, both_samplers, every_mode, wait_until

LUA = "lua5.4"
HOARD = "local function hoard() local s = ('x'):rep(16 << 20) end hoard()"


@pytest.fixture
def script(stage):
    return lambda name, *arguments: [LUA, stage.sources / name, *arguments]


@both_samplers
def test_pushed_frames_lie_among_the_native_ones(sonde, stage):
    running = sonde.start_recording([stage.instrumented("script_frames.c")], "--segment-size=16KiB")
    burned_ns = running.read("burn")
    running.read("dozing")
    trace = sonde.trace
    path = ("main", "evaluate", "outer", "callback", "evaluate", "inner", "work")
    wait_until(lambda: trace.attempt("folded", "--sample_index=wait").status == 0)
    wait_until(lambda: trace.profile("wait").cum(*path, "doze"))
    running.finish()

    assert trace.profile("cpu").cum(*path, "burn") == pytest.approx(burned_ns, abs=2 * CPU_EDGE_NS)
    heap = trace.profile("alloc_space")
    assert heap.flat(*path, "allocate") == 2 * LARGE  # one is the child's
    assert heap.flat("main", "allocate") == LARGE
    assert "abandoned" not in heap.names
    assert "inner (demo.script:2)" in trace.text("leaks")
    assert "no code to show for a script" in trace.text("disasm", "^inner$")


@every_mode
def test_lua_time_agrees_with_its_own_clock(sonde, script):
    trace = sonde.record(script("work.lua", 20 * CPU_EDGE_NS / 1e9), "--lua")
    cpu = trace.profile("cpu")
    assert cpu.cum("fib") == pytest.approx(trace.run.facts["fib"], rel=0.1)
    in_coroutine = cpu.cum("main chunk", "measure", "coroutine.wrap", "worker", "pcall")
    assert in_coroutine == pytest.approx(trace.run.facts["worker"], rel=0.1)
    assert cpu.flat("pcall", "work.lua:20", "spin") > 0.9 * in_coroutine


def test_native_work_goes_to_its_lua_caller(sonde, script):
    cpu = sonde.record(script("work.lua", 0.25, "all"), "--lua").profile("cpu")
    assert cpu.cum("measure", "deposit", "spin")  # a method, and called by a tail call
    assert cpu.cum("repeater", "string.rep") > cpu.cum("repeater") / 2
    assert cpu.cum("sorter", "table.sort") > cpu.cum("sorter") / 2
    assert cpu.cum("litter", "[collector]")


@both_heaps
def test_lua_heap_has_functions_and_lines(sonde, script, heap):
    trace = sonde.record(script("hoard.lua"), "--lua", heap)
    live = trace.profile("inuse_space")
    held = live.flat("main chunk", "coroutine.resume", "hoard", "string.rep")
    assert held == pytest.approx(LARGE, abs=4096)  # with its header, and more stack
    assert "hoard (hoard.lua:4)" in trace.text("leaks")
    if heap == "--heap=exact":
        listing = trace.text("list", "--sample_index=alloc_objects", "make_tables")
        assert "1000 1000 11: kept[#kept] = {}" in " ".join(listing.split())


def test_lua_is_found_however_it_starts(sonde):
    program = sonde.directory / "program"
    program.write_text(f"#!/usr/bin/env {LUA}\n{HOARD}\n")
    program.chmod(0o755)
    trace = sonde.record(["sh", "-c", f'./program && {LUA} -e "{HOARD}"'], "--lua")
    allocated = trace.profile("alloc_space").cum("main chunk", "hoard")
    assert allocated == pytest.approx(4 * LARGE, abs=1000)  # each has a buffer and a string


@pytest.mark.parametrize(
    "variables, expected",
    [
        ({"LUA_INIT": "x = 1"}, 1),
        ({"LUA_INIT": "x = 1", "LUA_INIT_5_4": "@init.lua"}, 2),
    ],
)
def test_the_users_init_and_hook_still_run(sonde, variables, expected):
    (sonde.directory / "init.lua").write_text("x = 2")
    code = "n = 0 debug.sethook(function() n = n + 1 end, '', 1000) for _ = 1, 1e7 do end"
    command = [LUA, "-e", code + " print('x', x) print('n', n)"]
    facts = sonde.record(command, "--lua", env=variables).run.facts
    assert facts == sonde.run(command, env=variables).facts
    assert facts["x"] == expected


def test_ctrl_c_still_raises_an_error(sonde):
    code = """local pid = io.open('/proc/self/stat'):read('n')
    print('ok', pcall(function()
        print('pid ' .. pid) io.flush() while true do end
    end))"""
    running = sonde.start_recording([LUA, "-e", code], "--lua")
    os.kill(running.read("pid"), signal.SIGINT)
    assert "interrupted!" in running.finish().stdout


def test_lua_that_cannot_be_seen_is_explained(sonde, stage):
    trace = sonde.record([LUA, "-E", "-e", "x = 1"], "--lua")
    assert "there are no Lua frames" in str(trace.info()["warnings"])

    shutil.copy(stage.agent, sonde.directory)
    alone = shutil.copy(stage.sonde, sonde.directory)
    outcome = sonde.run([alone, "record", "--lua", "--", LUA, "-v"], status=None)
    assert outcome.status and "cannot read the Lua module" in outcome.stderr


def test_the_module_gives_zones_and_messages(sonde, stage, script):
    outside = sonde.run(script("zones.lua"), env={"LUA_CPATH": f"{stage.path}/lua/?.so"})
    assert outside.facts == {"active": 0}

    trace = sonde.record(script("zones.lua"), "--lua")
    assert trace.run.facts == {"active": 1}
    counts = {zone["name"]: zone["count"] for zone in trace.json("zones")["zones"]}
    assert counts == dict.fromkeys("call error suspended inner first second fails".split(), 1)
    assert "zone" not in str(trace.info()["warnings"])
    assert "all done" in trace.text("messages", "--level=warning")


@both_samplers
def test_a_host_registers_its_own_states(sonde, stage):
    module = [f"-L{stage.path}/lua", f"-Wl,-rpath,{stage.path}/lua", "-l:sonde.so"]
    trace = sonde.record([stage.instrumented("lua_host.c", *module, "-llua5.4")])
    heap = trace.profile("alloc_space").through("main chunk", "outer", "native_middle")
    assert heap.flat("script:3", "inner", "native_leaf") == 3 * LARGE
    assert trace.profile("alloc_space").flat("run_state") == 3 * LARGE
    assert trace.profile("cpu").through("outer", "native_middle").flat("script:3", "inner")
