"""Reports on large profiles, beside pprof's. $PPROF names it; the default is Go's own."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .process import BenchError, Command, run
from .profilers import Outcome, Profilers
from .rounds import Rounds, Series
from .table import Row, format_size, format_time

# The generator and the real profile are not the project's, and lie beside the checkout.
INPUTS = Path(__file__).resolve().parents[2] / "shared"
PPROF_LIMIT_S = 900
COPIES = 20
# Memory that followed the number of copies would grow fivefold.
MERGE_GROWTH_LIMIT = 1.25


def _input(relative: str) -> str:
    if not (INPUTS / relative).exists():
        raise BenchError(f"it needs {INPUTS / relative}")
    return str(INPUTS / relative)


def _synthetic(folder: Path, stacks: int) -> str:
    path = folder / f"synthetic-{stacks}.pb.gz"
    if not path.exists():
        run([_input("tools/make-profile"), str(stacks), str(path)], folder)
    return str(path)


def _report(under: Profilers, tool: Command, verb: str, sources: list[str]) -> Outcome:
    output = under.folder / "report.out"
    output.unlink(missing_ok=True)
    command = [*tool, f"-{verb}", "-symbolize=none", f"-output={output}", *sources]
    done = run(command, under.folder, PPROF_LIMIT_S)
    if not re.search(r"main\.|Step\d", output.read_text(errors="replace")):
        raise BenchError(f"`{' '.join(command)}` shows no functions")
    return Outcome(done)


def _compare(under: Profilers, rounds: int, verb: str, sources: list[str]) -> tuple[Series, Series]:
    """Wall time and peak RSS, of "sonde" and of "pprof"."""
    pprof = os.environ.get("PPROF") or run(["go", "tool", "-n", "pprof"], under.folder).stdout
    results = Rounds(
        rounds,
        sonde=lambda: _report(under, [under.sonde_path], verb, sources),
        pprof=lambda: _report(under, [pprof.strip()], verb, sources),
    )
    return (
        results.series(lambda outcome: outcome.run.wall_s),
        results.series(lambda outcome: outcome.run.peak_rss_bytes),
    )


def _speed_row(what: str, wall_s: Series, least: int) -> Row:
    factor = wall_s.ratio("pprof", "sonde")
    sonde = f"{format_time(wall_s.median('sonde'))} ({factor:.0f}x faster)"
    peer = f"pprof {format_time(wall_s.median('pprof'))}"
    return Row(what, sonde, peer, f">= {least}x", factor >= least)


def reports(under: Profilers, rounds: int) -> Iterator[Row]:
    profile = _synthetic(under.folder, 200_000)
    for verb in "top", "tree", "dot", "callgrind":
        wall_s, rss_bytes = _compare(under, rounds, verb, [profile])
        yield _speed_row(f"`{verb}` on 200,000 stacks", wall_s, 30)
        share = rss_bytes.ratio("sonde", "pprof")
        yield Row(
            "  its memory",
            f"{format_size(rss_bytes.median('sonde'))} ({share:.2f})",
            f"pprof {format_size(rss_bytes.median('pprof'))}",
            "<= 0.5",
            share <= 0.5,
        )


def go_profile(under: Profilers, rounds: int) -> Iterator[Row]:
    wall_s, _ = _compare(under, rounds, "top", [_input("profiles/pprof/go-cpu-large.pb.gz")])
    yield _speed_row("`top` on a large Go profile", wall_s, 10)


def scaling(under: Profilers, rounds: int) -> Iterator[Row]:
    small, large = _synthetic(under.folder, 200_000), _synthetic(under.folder, 1_000_000)
    for verb in "top", "tree", "dot", "callgrind":
        wall_s = Rounds(
            rounds,
            small=lambda: _report(under, [under.sonde_path], verb, [small]),
            large=lambda: _report(under, [under.sonde_path], verb, [large]),
        ).series(lambda outcome: outcome.run.wall_s)
        factor = wall_s.ratio("large", "small")
        sonde = f"{format_time(wall_s.median('large'))} ({factor:.1f}x)"
        yield Row(f"`{verb}` on a million stacks, over 200,000", sonde, "-", "<= 6x", factor <= 6)


def merging(under: Profilers, rounds: int) -> Iterator[Row]:
    profile = _synthetic(under.folder, 200_000)
    wall_s, rss_bytes = _compare(under, rounds, "top", [profile] * COPIES)
    yield _speed_row(f"`top` on {COPIES} copies of 200,000 stacks", wall_s, 10)
    few_bytes = _report(under, [under.sonde_path], "top", [profile] * 4).run.peak_rss_bytes
    growth = rss_bytes.median("sonde") / few_bytes
    yield Row(
        f"  its memory at 4 and {COPIES} copies",
        f"{format_size(few_bytes)}, {format_size(rss_bytes.median('sonde'))} ({growth:.2f}x)",
        f"pprof {format_size(rss_bytes.median('pprof'))}",
        f"<= {MERGE_GROWTH_LIMIT}x",
        growth <= MERGE_GROWTH_LIMIT,
    )
