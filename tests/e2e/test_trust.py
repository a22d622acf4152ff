"""The recorder believes neither outsiders nor the memory that it shares."""

from pathlib import Path

import pytest
from support import LARGE, both_samplers, every_block, every_mode


@every_mode
def test_outsider_with_the_recordings_environment_is_not_accepted(sonde, puppet):
    running = sonde.start_recording(puppet, "--heap=exact")
    insider = running.read("pid")
    variables = Path(f"/proc/{insider}/environ").read_text().split("\0")[:-1]
    assert any("libsonde-agent" in variable for variable in variables)

    sonde.run(["env", *variables, *puppet], stdin="hold 5\nburn 50\nchurn 1000000\n", status=7)
    running.ask("hold", 1)
    running.finish(7)
    assert [process["pid"] for process in sonde.trace.info()["processes"]] == [insider]
    allocated = sonde.trace.profile("alloc_space")
    assert (allocated.flat("hold"), allocated.flat("churn")) == (LARGE, 0)


@both_samplers
@every_block
@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_scribbling_on_shared_memory_does_not_hurt_the_recorder(sonde, stage, puppet, heap, seed):
    script = f"{puppet[0]}; {stage.build('heap.c')} phases"
    trace = sonde.record(["sh", "-c", script], heap, stdin=f"scribble {seed}\n_exit 0\n")
    assert trace.run.facts["scribble"] == 1
    info = trace.info()
    assert info["complete"]
    # With the header intact, the recorder may have read everything before it was overwritten.
    if seed % 2:
        assert any("overwrote" in warning for warning in info["warnings"])
    assert trace.profile("alloc_space").cum("phases") == 7 * LARGE
    for report in ("summary", "top", "leaks"):
        trace.text(report)
