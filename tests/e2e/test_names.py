"""Every address gets its own name, or none."""

import os
import re
import shutil
import subprocess

import pytest
from support import CPU_EDGE_NS, LARGE, both_heaps, every_mode, modes

CHAIN = ("main", "outer", "inlined", "inner")


def tool(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def assert_path(trace, path):
    """programs/chain.c allocates once and spends 120 ms, all at the end of one path."""
    assert trace.profile("alloc_space").flat(*path) == LARGE
    assert trace.profile("cpu").cum(*path) > 90e6


@pytest.fixture
def own_copy(sonde, stage):
    return shutil.copy(stage.build("chain.c"), sonde.directory / "chain")


@pytest.fixture
def impostor(stage):
    """The same code at the same addresses, under another name."""
    return stage.build("chain.c", "-DINNER=wrong")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    [
        "-O0 -fuse-ld=bfd -no-pie",
        "-O0 -fuse-ld=lld -pie",
        "-O1 -fuse-ld=gold -pie",
        "-O2 -fuse-ld=gold -no-pie",
        "-O2 -fuse-ld=lld -no-pie",
        "-O3 -fuse-ld=bfd -pie",
        "-O3 -flto",
    ],
)
def test_call_paths_do_not_depend_on_the_toolchain(sonde, stage, compiler, flags):
    if compiler == "clang" and "-flto" in flags:
        flags += " -fuse-ld=lld"
    assert_path(sonde.record([stage.build("chain.c", *flags.split(), compiler=compiler)]), CHAIN)


def test_debug_data_in_a_compressed_separate_file(sonde, own_copy):
    debug = f"{own_copy}.debug"
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", own_copy, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", own_copy)
    assert_path(sonde.record([own_copy]), CHAIN)


def test_split_dwarf_gives_the_same_paths_or_function_names_and_a_note(sonde, stage):
    trace = sonde.record([stage.build("chain.c", "-gsplit-dwarf")])
    if "inlined" in trace.profile("alloc_space").names:
        assert_path(trace, CHAIN)
    else:
        assert_path(trace, ("main", "outer", "inner"))
        assert any("dwo" in warning for warning in trace.info()["warnings"])


@every_mode
def test_stripped_function_is_one_row_and_never_its_neighbour(sonde, stage):
    original = stage.build("chain.c", "-rdynamic")
    start = int(re.search(r"(\w+) t inner$", tool("nm", original), re.MULTILINE)[1], 16)
    tool("strip", "-o", sonde.directory / "bare", original)
    assert_path(sonde.record(["./bare"]), ("main", "outer", f"bare+{start:#x}"))


@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "rebuilt"])
def test_trace_outlives_its_binary(sonde, own_copy, impostor, replaced):
    trace = sonde.record([own_copy])
    os.unlink(own_copy)
    if replaced:
        shutil.copy(impostor, own_copy)
    assert_path(trace, CHAIN)


@every_mode
@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "rebuilt"])
def test_binary_changes_while_it_runs(sonde, own_copy, impostor, replaced):
    running = sonde.start_recording([own_copy, "started"])
    running.read("started")
    os.unlink(own_copy)
    if replaced:
        shutil.copy(impostor, own_copy)
    running.finish()
    assert_path(sonde.trace, CHAIN)


@every_mode
def test_two_builds_run_from_one_path(sonde, stage, own_copy, impostor):
    trace = sonde.record(["sh", "-c", f"./chain && rm chain && cp {impostor} chain && ./chain"])
    assert_path(trace, CHAIN)
    assert_path(trace, ("main", "outer", "inlined", "wrong"))


@modes("root")
def test_path_means_another_file_in_the_programs_mount_namespace(sonde, stage, impostor):
    shutil.copy(impostor, sonde.directory / "chain")
    script = f"mount --bind {stage.build('chain.c')} chain && exec ./chain"
    trace = sonde.record(["unshare", "--mount", "sh", "-c", script])
    assert_path(trace, CHAIN)


@every_mode
@both_heaps
def test_plugins_at_one_address_keep_their_own_names(sonde, stage, heap):
    names = ["in_plugin_a", "in_plugin_b"]
    plugins = [stage.library("plugin.c", f"-DWORK={name}") for name in names]
    trace = sonde.record([stage.build("host.c"), "one_after_another", *plugins], heap)
    first_address, second_address = trace.run.stdout.splitlines()
    assert first_address == second_address
    cpu, allocated = trace.profile("cpu"), trace.profile("alloc_space")
    for name in names:
        assert allocated.flat("run", "plugin_run", name) == LARGE
        assert cpu.cum("run", "plugin_run", name) == pytest.approx(200e6, abs=CPU_EDGE_NS)


@every_mode
def test_generated_code_is_named_by_its_perf_map(sonde, stage):
    trace = sonde.record([stage.build("jit.c", "-fno-omit-frame-pointer")])
    os.unlink(f"/tmp/perf-{trace.run.facts['pid']}.map")
    cpu = trace.profile("cpu")
    for name in ("jit bare", "jit_prefixed", "[anon]"):
        assert cpu.cum("main", "run_generated", name) == pytest.approx(200e6, abs=CPU_EDGE_NS), name


def test_cxx_names_are_demangled(sonde, stage):
    trace = sonde.record([stage.build("operators.cpp"), "container"])
    (stack,) = trace.profile("alloc_space").where(lambda stack: "reserve" in "".join(stack)).stacks
    callee = stack[stack.index("container") + 1]
    assert callee.startswith("shop::Basket") and "::fill" in callee


def test_d_names_are_demangled(sonde, stage):
    trace = sonde.record([stage.build("chain.c", "-g0", "-DINNER=_D4shop6Basket4fillMFZv")])
    (stack,) = trace.profile("alloc_space").through("outer").stacks
    assert stack[-1].startswith("shop.Basket.fill")


def test_rust_names_are_demangled(sonde, stage):
    heap = sonde.record([stage.build("workers.rs")]).profile("inuse_space")
    assert heap.cum("workers::main", "workers::store::reserve") == LARGE
