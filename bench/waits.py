"""What recording waits costs, when threads switch all the time and when they never do."""

from collections.abc import Iterator

from . import workload
from .profilers import Profilers
from .rounds import Rounds
from .table import Row, format_time

IDLE_THREADS = 1000


def switch(under: Profilers, rounds: int) -> Iterator[Row]:
    """perf gets a shorter run, because it writes kilobytes for each switch."""
    long = workload.ping_pong(under.folder, round_trips=100_000)
    short = workload.ping_pong(under.folder, round_trips=5_000)
    results = Rounds(
        rounds,
        plain=lambda: under.plain(long),
        sonde=lambda: under.sonde(long, quiet=True),
        perf=lambda: under.perf(short, switches=True),
    )

    switch_us = results.series(lambda outcome: outcome.printed("switch_ns") / 1000)
    added_us = switch_us.excess("sonde", "plain")
    yield Row(
        f"Context switch on a pipe (plain: {switch_us.median('plain'):.2f} µs)",
        f"{added_us:+.2f} µs",
        f"perf {switch_us.excess('perf', 'plain'):+.2f} µs",
        "<= +2 µs",
        added_us <= 2,
    )

    each_bytes = results.series(lambda outcome: outcome.file_bytes / outcome.printed("switches"))
    yield Row(
        "Trace per context switch",
        f"{each_bytes.median('sonde'):.2f} B",
        f"perf {each_bytes.median('perf'):.0f} B",
        "<= 10 B",
        each_bytes.median("sonde") <= 10,
    )


def idle_threads(under: Profilers, rounds: int) -> Iterator[Row]:
    """The whole run includes starting the threads, naming their stacks and ending the trace."""
    idle = workload.idle(under.folder, IDLE_THREADS, seconds=5)
    at_once = workload.idle(under.folder, IDLE_THREADS, seconds=0)
    results = Rounds(
        rounds, plain=lambda: under.plain(at_once), sonde=lambda: under.sonde(idle, quiet=True)
    )
    share = results.series(lambda outcome: outcome.printed("parent_share")).median("sonde")
    added_s = results.series(lambda outcome: outcome.run.cpu_s).excess("sonde", "plain")
    wall_s = results.series(lambda outcome: outcome.run.wall_s).median("sonde")
    yield Row(
        f"Recorder's share of a core, {IDLE_THREADS:,} idle threads",
        f"{share:.2%} (whole run of {format_time(wall_s)}: {added_s / wall_s:.2%})",
        "-",
        "< 1%",
        share < 0.01,
    )
