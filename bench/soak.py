"""Records redis-server under a steady load, with rotation, for long enough to see anything grow."""

import json
import os
import re
import signal
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .process import BenchError, run
from .profilers import Profilers
from .table import Row, format_size

ROTATE_S = 30
KEEP = 4
KEYS = 50_000
BATCH = 100
BATCHES_PER_S = 50
STRETCHES = 5
GROWTH_LIMIT = 1.1


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _connect(port: int, recorder: subprocess.Popen[bytes]) -> socket.socket:
    while recorder.poll() is None:
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise BenchError(f"the recording ended with status {recorder.returncode}")


def _load(port: int, recorder: subprocess.Popen[bytes]) -> Iterator[None]:
    """Yields after each second of requests, which come on a new connection. Values of changing
    sizes replace each other, and every 20 seconds the server forks to save them."""
    count = 0
    for second in range(sys.maxsize):
        start = time.monotonic()
        with _connect(port, recorder) as client, client.makefile("rb") as replies:
            if second % 20 == 19:
                client.sendall(b"BGSAVE\r\n")
                replies.readline()
            for batch in range(1, BATCHES_PER_S + 1):
                numbers = range(count, count := count + BATCH)
                lines = (f"SET key:{n % KEYS} {'x' * (1 + n * 7919 % 1021)}\r\n" for n in numbers)
                client.sendall("".join(lines).encode())
                if any(replies.readline() != b"+OK\r\n" for _ in numbers):
                    raise BenchError("redis refused a request")
                time.sleep(max(0, start + batch / BATCHES_PER_S - time.monotonic()))
        yield


def _rss_bytes(pid: int) -> int:
    match = re.search(r"^VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    if not match:
        raise BenchError("the recorder has died")
    return int(match[1]) * 1024


def _disk_bytes(folder: Path) -> int:
    total = 0
    for path in folder.glob("redis.*.sonde"):
        try:
            total += path.stat().st_size
        except FileNotFoundError:
            pass
    return total


def _flatness(what: str, readings: list[int]) -> Row:
    """The first stretch is the warm-up, so the last is compared with the second."""
    size = len(readings) // STRETCHES
    medians = [statistics.median(readings[i * size :][:size]) for i in range(STRETCHES)]
    growth = medians[-1] / medians[1]
    return Row(
        f"{what} in each fifth of the soak",
        f"{', '.join(map(format_size, medians))}; at most {format_size(max(readings))}",
        "-",
        f"last <= {GROWTH_LIMIT}x second",
        growth <= GROWTH_LIMIT,
    )


def soak(under: Profilers, minutes: int) -> Iterator[Row]:
    """Each round is a minute."""
    port = _free_port()
    command = [under.sonde_path, "record", "-q", "-o", "redis.sonde"]
    command += ["--rotate", f"{ROTATE_S}s", "--keep", str(KEEP), "--", "redis-server"]
    command += ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--logfile", "redis.log"]
    rss_bytes, disk_bytes, descriptors = [], [], []
    with subprocess.Popen(command, cwd=under.folder, start_new_session=True) as recorder:
        try:
            deadline = time.monotonic() + minutes * 60
            for _ in _load(port, recorder):
                rss_bytes.append(_rss_bytes(recorder.pid))
                disk_bytes.append(_disk_bytes(under.folder))
                descriptors.append(len(os.listdir(f"/proc/{recorder.pid}/fd")))
                if time.monotonic() >= deadline:
                    break
        finally:
            recorder.send_signal(signal.SIGTERM)

    files = sorted(under.folder.glob("redis.*.sonde"))
    for path in files:
        info = json.loads(run([under.sonde_path, "info", "--json", str(path)], under.folder).stdout)
        if not info["complete"]:
            raise BenchError(f"{path.name} is incomplete")
    written = int(files[-1].suffixes[-2][1:])
    if written < minutes * 60 // ROTATE_S:
        raise BenchError(f"the recording stopped after {written} files")

    yield _flatness("Recorder's RSS", rss_bytes)
    yield _flatness("Disk in use", disk_bytes)
    yield Row(
        f"Files left by {minutes} minutes of redis at {BATCH * BATCHES_PER_S:,} requests a second",
        f"{len(files)} of {written}; at most {max(descriptors)} descriptors",
        "-",
        f"<= {KEEP}",
        len(files) <= KEEP,
    )
