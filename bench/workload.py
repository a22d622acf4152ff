"""The programs that are profiled, and what a true recording of each must hold."""

import importlib
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from .process import Command, run

SOURCES = Path(__file__).resolve().parent / "workloads"

LUA_TREES_PER_SECOND = 700  # on a 2 GHz EPYC
LUA_NODES_PER_TREE = 2**13 - 1


@dataclass(frozen=True)
class Workload:
    command: Command
    least_allocations: int = 0  # each of which it also frees
    does_work: bool = True  # enough to be sampled, in CPU time and in bytes
    least_waits: int = 0

    def on_first_cpu(self) -> "Workload":
        return self._on_cpu(min(os.sched_getaffinity(0)))

    def on_last_cpu(self) -> "Workload":
        return self._on_cpu(max(os.sched_getaffinity(0)))

    def _on_cpu(self, cpu: int) -> "Workload":
        return replace(self, command=["taskset", "--cpu-list", str(cpu), *self.command])


def test_module(name: str) -> ModuleType:
    """A module of the end-to-end tests, such as their browser."""
    sys.path.append(str(SOURCES.parents[1] / "tests" / "e2e"))
    return importlib.import_module(name)


def nothing() -> Workload:
    return Workload(["true"], does_work=False)


def lua_trees(seconds: int) -> Workload:
    """A fixed amount of work, which takes about this long."""
    trees = seconds * LUA_TREES_PER_SECOND
    return Workload(["lua5.4", str(SOURCES / "trees.lua"), str(trees)], trees * LUA_NODES_PER_TREE)


def sqlite_orders() -> Workload:
    return Workload(["sqlite3", "-bail", ":memory:", f'.read "{SOURCES / "orders.sql"}"'])


def gxx_templates() -> Workload:
    return Workload(["g++", "-c", str(SOURCES / "templates.cpp"), "-o", "templates.o"])


def _compiled(folder: Path, name: str) -> str:
    program = folder / name
    if not program.exists():
        source = SOURCES / f"{name}.c"
        run(["gcc", "-O2", "-g", "-pthread", str(source), "-o", str(program)], folder)
    return str(program)


def instrumented(sonde_path: str, folder: Path, name: str) -> str:
    """Compiles a program that uses <sonde.h> into the folder, and returns its path."""
    build, program = Path(sonde_path).parent, folder / name
    if not program.exists():
        command = ["gcc", "-O2", "-g", "-pthread", f"-I{SOURCES.parents[1] / 'include'}"]
        command += [str(SOURCES / f"{name}.c"), f"-L{build}", f"-Wl,-rpath,{build}", "-lsonde"]
        run([*command, "-o", str(program)], folder)
    return str(program)


def churn(folder: Path, threads: int, pairs_per_thread: int) -> Workload:
    """Prints JSON with "pair_ns" and "peak_rss_bytes". It is compiled into the folder."""
    command = [_compiled(folder, "churn"), str(threads), str(pairs_per_thread)]
    return Workload(command, threads * pairs_per_thread)


def ping_pong(folder: Path, round_trips: int) -> Workload:
    """Prints JSON with "switches" and "switch_ns". Each round trip has two waits."""
    command = [_compiled(folder, "ping_pong"), str(round_trips)]
    return Workload(command, does_work=False, least_waits=2 * round_trips)


def idle(folder: Path, threads: int, seconds: int) -> Workload:
    """Prints JSON with "parent_share", the share of a core that the recorder used."""
    command = [_compiled(folder, "idle"), str(threads), str(seconds)]
    return Workload(command, does_work=False, least_waits=threads)


def large(folder: Path, megabytes: int, mappings: int, seconds: int) -> Workload:
    """Prints JSON with "parent_share", as `idle` does."""
    command = [_compiled(folder, "large"), str(megabytes), str(mappings), str(seconds)]
    return Workload(command, does_work=False)


def redis_server(socket: Path) -> Workload:
    """Runs until it is told to shut down."""
    options = ["--port", "0", "--unixsocket", str(socket), "--save", "", "--loglevel", "warning"]
    return Workload(["redis-server", *options])
