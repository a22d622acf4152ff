"""What a zone costs the program and the trace."""

from collections.abc import Iterator

from .process import BenchError
from .profilers import Outcome, Profilers
from .rounds import Rounds
from .table import Row
from .workload import Workload, instrumented

ZONES = 2_000_000


def _empty_zones(under: Profilers) -> Workload:
    """Prints JSON with "zone_ns" and "counter_ns", the time of two rdtsc."""
    program = instrumented(under.sonde_path, under.folder, "zones")
    return Workload([program, str(ZONES)], does_work=False)


def zones(under: Profilers, rounds: int) -> Iterator[Row]:
    empty = _empty_zones(under)
    arrived = []

    def record() -> Outcome:
        outcome = under.sonde(empty, quiet=True)
        arrived.append(sum(zone["count"] for zone in under.report("zones")["zones"]))
        return outcome

    results = Rounds(rounds, plain=lambda: under.plain(empty), sonde=record)
    if set(arrived) != {ZONES}:
        raise BenchError(f"of {ZONES} zones, these arrived: {arrived}")

    zone_ns = results.series(lambda outcome: outcome.printed("zone_ns"))
    ratio = results.series(
        lambda outcome: outcome.printed("zone_ns") / outcome.printed("counter_ns")
    ).median("sonde")
    yield Row(
        f"Empty zone, over two rdtsc (outside a recording: {zone_ns.median('plain'):.2f} ns)",
        f"{ratio:.2f}x ({zone_ns.median('sonde'):.1f} ns)",
        "-",
        "<= 1.15x",
        ratio <= 1.15,
    )

    each_bytes = results.series(lambda outcome: outcome.file_bytes / ZONES).median("sonde")
    yield Row(
        f"Trace per zone, {ZONES:,} with none lost",
        f"{each_bytes:.2f} B",
        "-",
        "<= 4 B",
        each_bytes <= 4,
    )
