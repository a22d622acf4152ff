"""Runs one command and measures it."""

import contextlib
import os
import re
import select
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str]

DEFAULT_LIMIT_S = 120.0
RSS_POLL_S = 0.005


class BenchError(Exception):
    """A figure could not be taken, or would not mean what it claims."""


class TooSlow(BenchError):
    """A command was stopped at its time limit."""


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float  # of the command and of every descendant that was waited for
    own_peak_rss_bytes: int  # of the first process alone; 0 unless it was watched
    peak_rss_bytes: int  # of the largest process
    stdout: str
    stderr: str


def _peak_rss_bytes(pid: int) -> int:
    match = re.search(r"^VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    return int(match[1]) * 1024 if match else 0


def _await_exit(pid: int, limit_s: float, watch_rss: bool) -> int | None:
    """Leaves the process unreaped. Returns its peak RSS, or None if the limit came first."""
    deadline = time.monotonic() + limit_s
    peak_bytes = 0
    with open(os.pidfd_open(pid), "rb") as exited:
        while not select.select([exited], [], [], RSS_POLL_S if watch_rss else limit_s)[0]:
            if time.monotonic() >= deadline:
                return None
            # Polled, because the figure from wait4 would include the children.
            peak_bytes = max(peak_bytes, _peak_rss_bytes(pid))
    return peak_bytes


def run(
    command: Command, folder: Path, limit_s: float = DEFAULT_LIMIT_S, watch_rss: bool = False
) -> Run:
    """Runs the command in the folder, away from the user's settings. It must succeed."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", errors="replace") as stderr,
    ):
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise BenchError(f"{command[0]}: {error.strerror}") from error
        try:
            peak_bytes = _await_exit(process.pid, limit_s, watch_rss)
            wall_s = time.perf_counter() - start
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)

        if peak_bytes is None:
            raise TooSlow(f"`{shlex.join(command)}` took over {limit_s:g} s")
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode != 0:
            raise BenchError(
                f"`{shlex.join(command)}` ended with status {process.returncode}\n{stderr.read()}"
            )
        cpu_s = usage.ru_utime + usage.ru_stime
        return Run(wall_s, cpu_s, peak_bytes, usage.ru_maxrss * 1024, stdout.read(), stderr.read())
