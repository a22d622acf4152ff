"""--preset continuous, and the options that override it."""

import pytest
from support import CPU_EDGE_NS, LARGE, SIGMAS, modes, sampling_error, wait_until

PRESET = ["--preset", "continuous"]
PERIOD_NS = 1e9 / 19
unprivileged = modes("unprivileged")


def rates(trace):
    info = trace.info()
    return (
        info["cpu"]["frequency_hz"],
        info["heap"]["interval_bytes"],
        info["memory"]["interval_ns"],
        info["waits"]["source"],
    )


@unprivileged
def test_the_preset_lowers_the_rates(sonde):
    assert rates(sonde.record(["true"], *PRESET)) == (19, 4 << 20, 5 * 10**9, "states")
    assert rates(sonde.record(["true"], "--preset=default")) == (
        999,
        512 << 10,
        10**9,
        "switches",
    )


@unprivileged
def test_options_override_it_in_any_order(sonde):
    given = ["--frequency=999", "--heap_interval=512KiB", "--memory-interval=1s", "--sampler=perf"]
    for options in [*given, *PRESET], [*PRESET, *given]:
        assert rates(sonde.record(["true"], *options)) == (999, 512 << 10, 10**9, "switches")


@unprivileged
def test_figures_are_true_and_reach_the_file_during_the_run(sonde, stage):
    running = sonde.start_recording([stage.build("puppet.c")], *PRESET)
    running.read("pid")
    burnt_ns = running.ask("burn", 600)
    running.ask("hold", 64)
    wait_until(lambda: sonde.trace.attempt("folded", "--sample_index=inuse_space").status == 0)
    wait_until(lambda: sonde.trace.profile("inuse_space").cum("hold"))
    running.finish(7)
    cpu = sonde.trace.profile("cpu")
    assert cpu.cum("burn") == pytest.approx(burnt_ns, abs=2 * PERIOD_NS + CPU_EDGE_NS)
    held = sonde.trace.profile("inuse_space").cum("hold")
    assert held == pytest.approx(
        64 * LARGE, abs=SIGMAS * sampling_error({LARGE: 64}, 4 << 20) + LARGE
    )


@unprivileged
def test_a_program_that_can_have_no_agent_gets_perf_event(sonde, stage):
    static = sonde.record(
        [stage.build("puppet.c", "-static")], *PRESET, status=7, stdin="burn 300\n"
    )
    assert static.info()["cpu"]["source"] == "user_clock"
    assert static.profile("cpu").cum("burn") > 0

    running = sonde.start([stage.build("puppet.c")])
    attach = [sonde.path, "record", "-q", *PRESET, "--duration=10ms", "-p", running.read("pid")]
    sonde.run(attach)
    assert sonde.trace.info()["cpu"]["source"] == "user_clock"


@unprivileged
@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--preset=light", "true"], "'light' is neither default nor continuous"),
        (["--sampler=ebpf", "true"], "'ebpf' is neither perf nor timers"),
    ],
)
def test_unknown_choices_are_refused(sonde, options, complaint):
    assert complaint in sonde.run([sonde.path, "record", *options], status=2).stderr
