"""What recording every allocation costs."""

from collections.abc import Iterator

from . import workload
from .profilers import Profilers
from .rounds import Rounds
from .table import Row, format_time


def exact(under: Profilers, rounds: int) -> Iterator[Row]:
    """Sonde runs with --quiet, since heaptrack prints no analysis either."""
    for label, program in (
        ("Lua trees", workload.lua_trees(seconds=1)),
        ("2 threads", workload.churn(under.folder, threads=2, pairs_per_thread=5_000_000)),
    ):
        results = Rounds(
            rounds,
            plain=lambda: under.plain(program),
            sonde=lambda: under.sonde(program, quiet=True, exact=True),
            heaptrack=lambda: under.heaptrack(program),
        )

        wall_s = results.series(lambda outcome: outcome.run.wall_s)
        ratio = wall_s.ratio("sonde", "heaptrack")
        yield Row(
            f"Exact, {label}, wall time (plain: {format_time(wall_s.median('plain'))})",
            f"{format_time(wall_s.median('sonde'))} ({ratio:.2f} of peer)",
            f"heaptrack {format_time(wall_s.median('heaptrack'))}",
            "<= 1/3 of peer",
            ratio <= 1 / 3,
        )

        each_bytes = results.series(lambda outcome: outcome.file_bytes / (outcome.allocations or 1))
        yield Row(
            f"Exact, {label}, trace per allocation",
            f"{each_bytes.median('sonde'):.2f} B",
            f"heaptrack {each_bytes.median('heaptrack'):.2f} B",
            "<= 8 B",
            each_bytes.median("sonde") <= 8,
        )
