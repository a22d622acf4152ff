"""What `--preset continuous` costs, as a share of the program's CPU time.

Two runs of one program differ here by far more than 1%. So the cost is also summed from parts that
can be resolved: all the CPU time of the recorder, which the kernel counts exactly, and the number
of each kind of event in the program times what one costs in a loop of nothing else. The preset sets
no perf_event, so context switches cost nothing. The sum misses what events do to the program's
caches, and the direct figure is given with its range.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

from . import workload
from .process import BenchError, run
from .profilers import Outcome, Profilers
from .rounds import Rounds
from .table import Row, format_time

PRESET = ["--preset", "continuous"]
UNIT_ROUNDS = 5
LUA_SECONDS = 20
REDIS_REQUESTS = 1_000_000  # of each of two kinds


@dataclass(frozen=True)
class UnitCosts:
    pair_ns: float
    heap_sample_ns: float
    cpu_sample_ns: float


def _unit_costs(under: Profilers) -> UnitCosts:
    pairs = 20_000_000
    churn = workload.churn(under.folder, 1, pairs)
    pair_ns = Rounds(
        UNIT_ROUNDS,
        plain=lambda: under.plain(churn),
        preset=lambda: under.sonde(churn, quiet=True, options=PRESET),
    ).series(lambda outcome: outcome.printed("pair_ns"))
    dense = under.sonde(churn, quiet=True, options=[*PRESET, "--heap-interval=2KiB"])
    added_ns = (dense.printed("pair_ns") - pair_ns.median("preset")) * pairs

    loop = workload.interruptions(under.folder, seconds=1)
    taken_ns = Rounds(
        UNIT_ROUNDS,
        plain=lambda: under.plain(loop),
        often=lambda: under.sonde(loop, quiet=True, options=[*PRESET, "--frequency=1000"]),
    ).series(lambda outcome: outcome.printed("taken_ns"))
    cpu_samples = under.report("info")["events"]["cpu_samples"]
    return UnitCosts(
        max(pair_ns.excess("preset", "plain"), 0),
        max(added_ns / dense.allocations, 0),
        max(taken_ns.excess("often", "plain") / cpu_samples, 0),
    )


def _shares(under: Profilers, recorded: Outcome, costs: UnitCosts) -> tuple[float, float, float]:
    """Of the recorder, the samples and the allocation hooks, in the latest recording."""
    info = under.report("info")
    if info["cpu"]["source"] != "timers":
        raise BenchError("the preset used perf_event, whose cost at each switch is not summed")
    program_ns, events = info["cpu"]["kernel_accounted_ns"], info["events"]
    samples_ns = events["cpu_samples"] * costs.cpu_sample_ns
    samples_ns += events["allocations"] * costs.heap_sample_ns
    hooks_ns = under.report("top", "--sample_index=alloc_objects")["total"] * costs.pair_ns
    return recorded.run.cpu_s * 1e9 / program_ns - 1, samples_ns / program_ns, hooks_ns / program_ns


def _under_load(under: Profilers, serve: Callable[[workload.Workload], Outcome]) -> Outcome:
    """The clients are outside the recording."""
    socket = under.folder / "redis.socket"
    socket.unlink(missing_ok=True)
    with ThreadPoolExecutor(1) as pool:
        server = pool.submit(serve, workload.redis_server(socket))
        while not socket.exists():
            if server.done():
                raise BenchError(f"redis-server did not start: {server.exception()}")
            time.sleep(0.01)
        try:
            load = ["-c", "4", "-t", "set,get", "-r", "100000", "-n", str(REDIS_REQUESTS), "-q"]
            run(["redis-benchmark", "-s", str(socket), *load], under.folder)
        finally:
            run(["redis-cli", "-s", str(socket), "shutdown"], under.folder)
        return server.result()


def _row(
    under: Profilers,
    rounds: int,
    costs: UnitCosts,
    name: str,
    perform: Callable[[Callable[[workload.Workload], Outcome]], Outcome],
) -> Row:
    parts: list[tuple[float, float, float]] = []

    def record(program: workload.Workload) -> Outcome:
        outcome = under.sonde(program, quiet=True, options=PRESET)
        parts.append(_shares(under, outcome, costs))
        return outcome

    cpu_s = Rounds(
        rounds, plain=lambda: perform(under.plain), sonde=lambda: perform(record)
    ).series(lambda outcome: outcome.run.cpu_s)
    direct = [a / b - 1 for a, b in zip(cpu_s.figures["sonde"], cpu_s.figures["plain"])]
    recorder, samples, hooks = (median(part[i] for part in parts) for i in range(3))
    total = recorder + samples + hooks
    return Row(
        f"Continuous preset, {name} (plain: {format_time(cpu_s.median('plain'))} of CPU)",
        f"{total:.2%}: recorder {recorder:.2%}, samples {samples:.2%}, hooks {hooks:.2%}",
        f"directly {median(direct):+.1%} ({min(direct):+.1%} to {max(direct):+.1%})",
        "< 1%",
        total < 0.01,
    )


def continuous(under: Profilers, rounds: int) -> Iterator[Row]:
    costs = _unit_costs(under)
    lua = workload.lua_trees(LUA_SECONDS)
    yield _row(under, rounds, costs, "Lua trees", lambda execute: execute(lua))
    yield _row(under, rounds, costs, "redis", lambda execute: _under_load(under, execute))
