"""What `--preset continuous` costs, as a share of the program's CPU time."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from . import workload
from .process import BenchError, run
from .profilers import Outcome, Profilers
from .rounds import Rounds
from .table import Row, format_time
from .workload import Workload

LUA_SECONDS = 20
REDIS_REQUESTS = 1_000_000  # of each of two kinds

Execute = Callable[[Workload], Outcome]


def _trees(_: str, execute: Execute) -> Outcome:
    return execute(workload.lua_trees(LUA_SECONDS).on_first_cpu())


def _redis(under: Profilers, name: str, execute: Execute) -> Outcome:
    """The clients are outside the recording, and keep to another CPU."""
    socket = under.folder / f"{name}.socket"
    with ThreadPoolExecutor(1) as pool:
        server = pool.submit(execute, workload.redis_server(socket).on_first_cpu())
        while not socket.exists():
            if server.done():
                raise BenchError(f"redis-server did not start: {server.exception()}")
            time.sleep(0.01)
        try:
            load = ["-c", "4", "-t", "set,get", "-r", "100000", "-n", str(REDIS_REQUESTS), "-q"]
            clients = Workload(["redis-benchmark", "-s", str(socket), *load])
            run(clients.on_last_cpu().command, under.folder)
        finally:
            run(["redis-cli", "-s", str(socket), "shutdown"], under.folder)
        return server.result()


def _record(under: Profilers, options: list[str], program: Workload) -> Outcome:
    return under.sonde(program, quiet=True, options=["--preset", "continuous", *options])


def _record_and_push(under: Profilers, program: Workload) -> Outcome:
    """To the mock of the tests."""
    server = workload.test_module("pyroscope").Pyroscope().start()
    try:
        outcome = _record(under, ["--push", server.url], program)
    finally:
        server.stop()
    if server.violations or not server.taken:
        raise BenchError(f"{len(server.taken)} profiles were pushed: {server.violations}")
    return outcome


def continuous(under: Profilers, rounds: int) -> Iterator[Row]:
    record, redis = partial(_record, under, []), partial(_redis, under)
    cases: list[tuple[str, Callable[[str, Execute], Outcome], Execute]] = [
        ("Lua trees", _trees, record),
        ("redis", redis, record),
        ("redis with --push", redis, partial(_record_and_push, under)),
    ]
    for label, perform, execute in cases:
        cpu_s = Rounds.side_by_side(
            rounds,
            plain=partial(perform, "plain", under.plain),
            sonde=partial(perform, "sonde", execute),
        ).series(lambda outcome: outcome.run.cpu_s)
        cost, each = cpu_s.ratio("sonde", "plain") - 1, cpu_s.ratios("sonde", "plain")
        yield Row(
            f"Continuous preset, {label} (plain: {format_time(cpu_s.median('plain'))} of CPU)",
            f"{cost:+.2%} ({min(each) - 1:+.2%} to {max(each) - 1:+.2%})",
            "",
            "< 1%",
            cost < 0.01,
        )
