"""What Lua's frames add to a default recording."""

from collections.abc import Iterator

from . import workload
from .process import BenchError
from .profilers import Outcome, Profilers
from .rounds import Rounds
from .table import Row


def lua(under: Profilers, rounds: int) -> Iterator[Row]:
    trees = workload.lua_trees(seconds=2)

    def with_frames() -> Outcome:
        outcome = under.sonde(trees, lua=True)
        if not under.report("top", "--focus=^main chunk$")["functions"]:
            raise BenchError("the recording has no Lua frames")
        return outcome

    results = Rounds(rounds, default=lambda: under.sonde(trees), lua=with_frames)
    for clock, times in (
        ("wall", results.series(lambda outcome: outcome.run.wall_s)),
        ("CPU", results.series(lambda outcome: outcome.run.cpu_s)),
    ):
        ratio = times.ratio("lua", "default")
        yield Row(
            f"--lua against a default recording, {clock} time",
            f"{ratio:.3f}x",
            "",
            "<= 1.10x",
            ratio <= 1.10,
        )
