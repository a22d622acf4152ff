"""Runs a workload under Sonde or a peer, and checks that the profiler really did its job."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import BenchError, Run, run
from .workload import Workload

RECORDING_LIMIT_S = 300


@dataclass(frozen=True)
class Outcome:
    run: Run
    file_bytes: int = 0
    allocations: int = 0  # that the profiler recorded

    def printed(self, name: str) -> float:
        """A figure that the workload measured for itself, and printed as a line of JSON."""
        line = next(line for line in self.run.stdout.splitlines() if line.startswith("{"))
        return float(json.loads(line)[name])


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise BenchError(complaint)


class Profilers:
    """Each profiler's latest recording stays in the folder."""

    def __init__(self, sonde_path: Path, folder: Path) -> None:
        self.sonde_path = str(sonde_path)
        self.folder = folder
        self.trace = folder / "recording.sonde"
        self.perf_data = folder / "perf.data"

    def plain(self, workload: Workload) -> Outcome:
        return Outcome(run(workload.command, self.folder))

    def sonde(
        self,
        workload: Workload,
        *,
        quiet: bool = False,
        cpu: bool = True,
        exact: bool = False,
        lua: bool = False,
        watch_rss: bool = False,
        options: Sequence[str] = (),
    ) -> Outcome:
        command = [self.sonde_path, "record", "-o", str(self.trace), *options]
        command += ["--quiet"] if quiet else []
        command += [] if cpu else ["--frequency", "0"]
        command += ["--heap=exact"] if exact else []
        command += ["--lua"] if lua else []
        self.trace.unlink(missing_ok=True)
        recorded = run(
            [*command, "--", *workload.command], self.folder, RECORDING_LIMIT_S, watch_rss
        )
        events = self._events_if_whole()

        if workload.does_work:
            least = max(1, workload.least_allocations) if exact else 1
            _require(events["allocations"] >= least, f"allocations are missing: {events}")
            _require(events["frees"] >= least, f"frees are missing: {events}")
            _require(not cpu or events["cpu_samples"] > 0, f"CPU samples are missing: {events}")
        if workload.least_waits:
            waits = self._wait_count()
            _require(waits >= 0.99 * workload.least_waits, f"only {waits} waits were recorded")
        return Outcome(recorded, self.trace.stat().st_size, events["allocations"])

    def report(self, verb: str, *options: str) -> Any:
        """The JSON of a report on the latest recording."""
        command = [self.sonde_path, verb, "--json", *options, str(self.trace)]
        return json.loads(run(command, self.folder).stdout)

    def _events_if_whole(self) -> dict[str, int]:
        info = self.report("info")
        _require(info["complete"], "the recording is not complete")
        _require(not any(info["losses"].values()), f"the recording lost events: {info['losses']}")
        return dict(info["events"])

    def _wait_count(self) -> int:
        return int(self.report("top", "--sample_index=waits")["total"])

    def perf(self, workload: Workload, *, switches: bool = False) -> Outcome:
        """At Sonde's default frequency or at each switch, and spared the caching of binaries."""
        command = ["perf", "record", "-o", str(self.perf_data)]
        command += ["-e", "context-switches", "-c", "1"] if switches else ["--freq", "999"]
        command += ["--call-graph", "dwarf", "--no-bpf-event", "--no-buildid-cache"]
        self.perf_data.unlink(missing_ok=True)
        recorded = run([*command, "--", *workload.command], self.folder)
        sampled = re.search(r"\([1-9]\d* samples\)", recorded.stderr)
        needs_samples = workload.does_work or switches
        _require(bool(sampled) or not needs_samples, f"perf has no samples\n{recorded.stderr}")
        return Outcome(recorded, self.perf_data.stat().st_size)

    def jemalloc(self, workload: Workload, *, profile: bool) -> Outcome:
        """Its default sampling interval, 512 KiB, is also Sonde's."""
        command = ["env", "LD_PRELOAD=libjemalloc.so.2"]
        if profile:
            command.append("MALLOC_CONF=prof:true,prof_final:true,prof_prefix:jemalloc")
        recorded = run([*command, *workload.command], self.folder)
        if profile:
            dumps = list(self.folder.glob("jemalloc.*.heap"))
            _require(bool(dumps), f"jemalloc wrote no profile\n{recorded.stderr}")
            for dump in dumps:
                dump.unlink()
        return Outcome(recorded)

    def heaptrack(self, workload: Workload) -> Outcome:
        recorded = run(["heaptrack", "-o", "heaptrack", *workload.command], self.folder)
        counted = re.search(r"^\s*allocations:\s*(\d+)", recorded.stderr, re.M)
        allocations = int(counted[1]) if counted else 0
        _require(
            allocations >= max(1, workload.least_allocations),
            f"heaptrack saw only {allocations} allocations\n{recorded.stderr}",
        )
        (output,) = self.folder.glob("heaptrack.*")
        return Outcome(recorded, output.stat().st_size, allocations)
