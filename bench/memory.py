"""The memory that recording takes, in the program and in the recorder."""

from collections.abc import Iterator

from . import workload
from .process import BenchError
from .profilers import Profilers
from .rounds import Rounds
from .table import Row, format_size

AGENT_LIMIT_BYTES = 8 * 2**20
# Memory that followed run time would grow tenfold; this leaves room for buffers that fill late.
RECORDER_GROWTH_LIMIT = 1.25


def agent_memory(under: Profilers, rounds: int) -> Iterator[Row]:
    """Peak RSS as the program reads it, which includes the pages shared with the recorder."""
    for threads, label in (1, "1 thread"), (64, "64 threads"):
        churn = workload.churn(under.folder, threads, pairs_per_thread=32_000_000 // threads)
        rss_bytes = Rounds(
            rounds,
            plain=lambda: under.plain(churn),
            sonde=lambda: under.sonde(churn, quiet=True, cpu=False),
            jemalloc=lambda: under.jemalloc(churn, profile=False),
            prof=lambda: under.jemalloc(churn, profile=True),
        ).series(lambda outcome: outcome.printed("peak_rss_bytes"))
        added_bytes = rss_bytes.excess("sonde", "plain")
        yield Row(
            f"Memory added to the program, {label}",
            format_size(added_bytes),
            f"jemalloc {format_size(rss_bytes.excess('prof', 'jemalloc'))}",
            f"<= {format_size(AGENT_LIMIT_BYTES)}",
            added_bytes <= AGENT_LIMIT_BYTES,
        )


def recorder_memory(under: Profilers, rounds: int) -> Iterator[Row]:
    """The same live heap and stacks, for one length of time and for ten."""
    short, long = workload.lua_trees(seconds=1), workload.lua_trees(seconds=10)
    for mode, exact in ("sampled", False), ("exact", True):
        rss_bytes = Rounds(
            rounds,
            short=lambda: under.sonde(short, quiet=True, exact=exact, watch_rss=True),
            long=lambda: under.sonde(long, quiet=True, exact=exact, watch_rss=True),
        ).series(lambda outcome: outcome.run.own_peak_rss_bytes)
        growth = rss_bytes.ratio("long", "short")
        yield Row(
            f"Recorder's memory at 1x and 10x the length, {mode}",
            f"{format_size(rss_bytes.median('short'))}, "
            f"{format_size(rss_bytes.median('long'))} ({growth:.2f}x)",
            "-",
            f"<= {RECORDER_GROWTH_LIMIT}x",
            growth <= RECORDER_GROWTH_LIMIT,
        )


def large_process(under: Profilers, rounds: int) -> Iterator[Row]:
    """All that the recorder does, over long enough for several detailed readings."""
    megabytes, mappings = 8000, 10_000
    large = workload.large(under.folder, megabytes, mappings, seconds=90)
    results = Rounds(rounds, sonde=lambda: under.sonde(large, quiet=True))
    share = results.series(lambda outcome: outcome.printed("parent_share")).median("sonde")
    (process,) = under.report("memory")["processes"]
    if process["ledger"]["mapped"] < megabytes * 10**6:
        raise BenchError(f"the ledger misses the mappings: {process['ledger']}")
    detailed = sum(reading["ledger"] is not None for reading in process["series"])
    yield Row(
        f"Recorder's share of a core, 8 GB resident in {mappings:,} mappings",
        f"{share:.2%} ({len(process['series'])} readings, {detailed} detailed)",
        "-",
        "< 1%",
        share < 0.01,
    )
