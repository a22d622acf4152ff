"""The program does not notice the agent. The test programs fail by themselves if they do."""

import shutil

import pytest
from support import LARGE, both_heaps, both_samplers, every_block, every_mode


@every_mode
@both_heaps
@pytest.mark.parametrize("scenario", ["blocking_calls", "own_sigprof", "own_sigurg", "errno_kept"])
def test_sensitive_program_is_undisturbed_and_still_recorded(sonde, stage, heap, scenario):
    trace = sonde.record([stage.build("sensitive.c"), scenario], heap)
    assert trace.profile("cpu").cum(scenario, "work") > 70e6
    assert trace.profile("alloc_space").flat("work") == LARGE


@both_samplers
@both_heaps
def test_agent_keeps_no_thread_descriptor_or_child(sonde, stage, heap):
    command = [stage.build("sensitive.c"), "belongings"]
    assert sonde.record(command, heap).run.facts == sonde.run(command).facts


@both_samplers
@both_heaps
@pytest.mark.parametrize(
    "order", ["{library} $LD_PRELOAD", "$LD_PRELOAD {library}"], ids=["before", "after"]
)
def test_other_preloaded_library_allocates_in_its_constructor(sonde, stage, heap, order):
    preload = order.format(library=stage.library("early_library.c"))
    command = ["sh", "-c", f'LD_PRELOAD="{preload}" exec {stage.build("heap.c")} phases']
    trace = sonde.record(command, heap)
    assert "LD_PRELOAD" not in trace.run.stderr
    assert trace.profile("alloc_space").cum("phases") == 7 * LARGE


def assert_all_counted(trace, may_drop):
    made = trace.run.facts["allocations"]
    dropped = trace.info()["losses"]["allocations"] if may_drop else 0
    assert 0 < made and made - dropped <= trace.profile("alloc_objects").flat("allocate") <= made
    assert trace.profile("inuse_objects").flat("allocate") == 0


@both_samplers
@every_block
@pytest.mark.parametrize("scenario", ["loader_lock", "libc_locks", "tls_destructors"])
def test_malloc_in_awkward_places(sonde, stage, heap, scenario):
    assert_all_counted(sonde.record([stage.build("reentry.c"), scenario], heap), may_drop=False)


@both_samplers
@every_block
def test_malloc_in_a_handler_that_interrupts_the_hook(sonde, stage, heap):
    preload = f"$LD_PRELOAD {stage.library('bump_allocator.c')}"
    script = f'LD_PRELOAD="{preload}" exec {stage.build("reentry.c")} signal_handler'
    trace = sonde.record(["sh", "-c", script], heap)
    assert trace.run.facts["interruptions"] > 100
    assert_all_counted(trace, may_drop="exact" not in heap)
    assert trace.profile("inuse_objects").flat("on_alarm") == 0


@pytest.fixture
def plugins(sonde, stage):
    """A hundred libraries with thread-local storage."""
    return [shutil.copy(stage.library("plugin.c"), sonde.directory / f"{n}.so") for n in range(100)]


@every_mode
@both_heaps
def test_hundred_libraries_with_tls_load_while_a_thread_allocates(sonde, stage, plugins, heap):
    trace = sonde.record([stage.build("host.c"), "many", *plugins], heap)
    assert (
        trace.profile("alloc_space").flat("many", "run", "plugin_run", "plugin_work") == 100 * LARGE
    )


@both_samplers
@pytest.mark.parametrize("recorded", [False, True], ids=["alone", "in_a_recording"])
def test_agent_is_loaded_late(sonde, stage, plugins, recorded):
    command = ["env", "-u", "LD_PRELOAD", stage.build("host.c"), "late", *plugins, stage.agent]
    sonde.run(sonde.recorder(command) if recorded else command)


@both_samplers
@both_heaps
def test_plugin_finds_its_siblings_through_origin(sonde, stage, heap):
    folder = sonde.directory / "plugins"
    folder.mkdir()
    for name in ("first", "by_path", "by_runpath"):
        shutil.copy(stage.library("plugin.c", "-Wl,-rpath,$ORIGIN"), folder / f"{name}.so")
    sonde.record([stage.build("host.c"), "call", folder / "first.so", "plugin_load_siblings"], heap)


@both_samplers
@both_heaps
def test_program_built_with_address_sanitizer_runs(sonde, stage, heap):
    # GCC 12's runtime crashes at random in a PIE where addresses have over 28 random bits.
    trace = sonde.record([stage.build("chain.c", "-fsanitize=address", "-no-pie")], heap)
    assert trace.profile("cpu").cum("outer") > 90e6
    info = trace.info()
    if info["processes"][0]["heap_seen"]:
        assert trace.profile("alloc_space").cum("inner") == LARGE
    else:
        assert any("heap not seen" in warning for warning in info["warnings"])
