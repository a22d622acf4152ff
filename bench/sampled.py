"""What a default, sampled recording costs."""

from collections.abc import Iterator
from statistics import median

from . import workload
from .process import TooSlow, run
from .profilers import Profilers
from .rounds import Rounds
from .table import Row, format_size, format_time

PERF_REPORT_LIMIT_S = 20


def overhead(under: Profilers, rounds: int) -> Iterator[Row]:
    """The whole command, from the recorder's start to the end of its summary."""
    lua = workload.lua_trees(seconds=3)
    results = Rounds(
        rounds,
        plain=lambda: under.plain(lua),
        sonde=lambda: under.sonde(lua),
        perf=lambda: under.perf(lua),
        jemalloc=lambda: under.jemalloc(lua, profile=False),
        prof=lambda: under.jemalloc(lua, profile=True),
    )
    for clock, times in (
        ("wall", results.series(lambda outcome: outcome.run.wall_s)),
        ("CPU", results.series(lambda outcome: outcome.run.cpu_s)),
    ):
        ratio = times.ratio("sonde", "plain")
        yield Row(
            f"Lua trees, {clock} time (plain: {format_time(times.median('plain'))})",
            f"{ratio:.3f}x",
            f"perf {times.ratio('perf', 'plain'):.3f}x, "
            f"jemalloc {times.ratio('prof', 'jemalloc'):.3f}x",
            "<= 1.10x",
            ratio <= 1.10,
        )


def pair(under: Profilers, rounds: int) -> Iterator[Row]:
    """Time added to a malloc/free pair. Each profiler is compared with its own allocator."""
    for threads, label in (1, "1 thread"), (2, "2 threads"):
        churn = workload.churn(under.folder, threads, pairs_per_thread=60_000_000)
        pair_ns = Rounds(
            rounds,
            plain=lambda: under.plain(churn),
            heap=lambda: under.sonde(churn, quiet=True, cpu=False),
            default=lambda: under.sonde(churn, quiet=True),
            jemalloc=lambda: under.jemalloc(churn, profile=False),
            prof=lambda: under.jemalloc(churn, profile=True),
        ).series(lambda outcome: outcome.printed("pair_ns"))
        for variant, sampling in ("heap", "heap only"), ("default", "heap and CPU"):
            added_ns = pair_ns.excess(variant, "plain")
            yield Row(
                f"malloc/free pair, {label}, {sampling}",
                f"{added_ns:+.1f} ns",
                f"jemalloc {pair_ns.excess('prof', 'jemalloc'):+.1f} ns",
                "<= +4 ns",
                added_ns <= 4,
            )


def startup(under: Profilers, rounds: int) -> Iterator[Row]:
    true = workload.nothing()
    results = Rounds(rounds, sonde=lambda: under.sonde(true), perf=lambda: under.perf(true))
    wall_s = results.series(lambda outcome: outcome.run.wall_s)
    ratio = wall_s.ratio("sonde", "perf")
    yield Row(
        "Recording `true`",
        f"{format_time(wall_s.median('sonde'))} ({ratio:.2f} of peer)",
        f"perf {format_time(wall_s.median('perf'))}",
        "<= 1/3 of peer",
        ratio <= 1 / 3,
    )


def size(under: Profilers, rounds: int) -> Iterator[Row]:
    sqlite = workload.sqlite_orders()
    file_bytes = Rounds(
        rounds, sonde=lambda: under.sonde(sqlite, quiet=True), perf=lambda: under.perf(sqlite)
    ).series(lambda outcome: outcome.file_bytes)
    times_smaller = file_bytes.ratio("perf", "sonde")
    yield Row(
        "Trace of sqlite3",
        f"{format_size(file_bytes.median('sonde'))} (1/{times_smaller:.0f} of peer)",
        f"perf {format_size(file_bytes.median('perf'))}",
        "<= 1/100 of peer",
        times_smaller >= 100,
    )


def top(under: Profilers, rounds: int) -> Iterator[Row]:
    """perf's report is so slow that it runs only once, and is stopped at a limit."""
    gxx = workload.gxx_templates()
    under.sonde(gxx, quiet=True)
    under.perf(gxx)
    command = [under.sonde_path, "top", str(under.trace)]
    sonde_s = median(run(command, under.folder).wall_s for _ in range(rounds))
    report = ["perf", "report", "--stdio", "-i", str(under.perf_data)]
    try:
        perf_time = format_time(run(report, under.folder, PERF_REPORT_LIMIT_S).wall_s)
    except TooSlow:
        perf_time = f"over {PERF_REPORT_LIMIT_S} s"
    yield Row(
        "`top` on a recording of g++",
        format_time(sonde_s),
        f"perf report {perf_time}",
        "<= 100 ms",
        sonde_s <= 0.1,
    )
