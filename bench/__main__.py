"""Prints one table of Sonde's costs beside its peers' and its targets.

A missed target is shown, and is not a failure. A figure that could not be taken is one.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import analysis, continuous, exact, lua, memory, sampled, soak, waits, web, zones
from .process import BenchError
from .profilers import Profilers
from .table import Row, format_table


class Benchmark(NamedTuple):
    measure: Callable[[Profilers, int], Iterator[Row]]
    rounds: int
    is_default: bool = True


BENCHMARKS = {
    "overhead": Benchmark(sampled.overhead, rounds=5),
    "continuous": Benchmark(continuous.continuous, rounds=3),
    "lua": Benchmark(lua.lua, rounds=5),
    "pair": Benchmark(sampled.pair, rounds=7),
    "startup": Benchmark(sampled.startup, rounds=9),
    "size": Benchmark(sampled.size, rounds=3),
    "top": Benchmark(sampled.top, rounds=9),
    "switch": Benchmark(waits.switch, rounds=3),
    "idle-threads": Benchmark(waits.idle_threads, rounds=1),
    "agent-memory": Benchmark(memory.agent_memory, rounds=3),
    "exact": Benchmark(exact.exact, rounds=3),
    "recorder-memory": Benchmark(memory.recorder_memory, rounds=1),
    "large-process": Benchmark(memory.large_process, rounds=1),
    "zones": Benchmark(zones.zones, rounds=5),
    "web": Benchmark(web.web, rounds=3),
    "live": Benchmark(web.live, rounds=5),
    "reports": Benchmark(analysis.reports, rounds=1),
    "go-profile": Benchmark(analysis.go_profile, rounds=7),
    "scaling": Benchmark(analysis.scaling, rounds=3),
    "merging": Benchmark(analysis.merging, rounds=1),
    "soak": Benchmark(soak.soak, rounds=20, is_default=False),
}


def benchmark_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in BENCHMARKS:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(BENCHMARKS)}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the folder with sonde")
    parser.add_argument(
        "--only",
        type=benchmark_names,
        default=[name for name, benchmark in BENCHMARKS.items() if benchmark.is_default],
        help=",".join(BENCHMARKS),
    )
    parser.add_argument("--rounds", type=int, help="in place of each benchmark's own number")
    arguments = parser.parse_args()
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = []
    failed = []
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as folder:
        profilers = Profilers(arguments.build.resolve() / "sonde", Path(folder))
        for name in arguments.only:
            benchmark = BENCHMARKS[name]
            print(f"Measuring {name}", file=sys.stderr)
            try:
                rows.extend(benchmark.measure(profilers, arguments.rounds or benchmark.rounds))
            except BenchError as error:
                print(f"{name}: {error}", file=sys.stderr)
                failed.append(name)

    print(format_table(rows))
    if failed:
        print(f"Could not measure: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
