"""How soon the page shows a large recording, and a running one."""

import contextlib
import http.client
import re
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from statistics import median
from typing import Any
from urllib.parse import urlencode

from .process import BenchError, Command, run
from .profilers import Profilers
from .table import Row, format_time
from .workload import instrumented, test_module

# Ten million events each: a zone is one, and a block two.
RECORDINGS = {
    "10M zones": (10_000_000, 0, ["overview", "flame", "top", "zones"]),
    "10M mixed": (5_000_000, 2_500_000, ["overview", "flame", "waits", "leaks", "memory", "info"]),
}
RANGES = [(0.02, 0.97), (0.1, 0.6), (0.3, 0.99), (0.5, 0.7), (0.8, 0.81)]
ZOOM_KEYS = "wwwwdss"  # without the pan, a zoom out can meet an answer that the page still has
CLOCK_MESSAGES = 900  # at most
TIMED_MESSAGES = 100
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

# Takes a step, waits until the page has drawn, and gives the seconds that each request took.
STEP = """
const [search, key, done] = arguments;
performance.clearResourceTimings();
if (search) {
  history.pushState(null, "", search);
  dispatchEvent(new PopStateEvent("popstate"));
}
if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
let calm = 0;
(function check() {
  calm = document.body.dataset.state === "ready" ? calm + 1 : 0;
  if (calm <= (search || key ? 20 : 1)) return requestAnimationFrame(check);
  const batches = performance.getEntriesByType("resource").filter((e) => /api.batch/.test(e.name));
  done(batches.map((entry) => entry.duration / 1000));
})();
"""


@contextlib.contextmanager
def _chromium(under: Profilers) -> Iterator[Any]:
    """The browser of the tests."""
    driver = test_module("browser").start_chromium(under.folder / "chromium")
    try:
        yield driver
    finally:
        driver.quit()


@contextlib.contextmanager
def _serving(command: Command) -> Iterator[tuple[subprocess.Popen[str], str]]:
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            matches = (re.search(r"http://\S+", line) for line in process.stderr or ())
            found = next(filter(None, matches), None)
            if not found:
                raise BenchError(f"`sonde {command[1]}` printed no URL")
            yield process, found[0]
        finally:
            process.terminate()


def _step(driver: Any, search: str = "", key: str = "") -> float:
    durations: list[float] = driver.execute_async_script(STEP, search, key)
    if not durations:
        raise BenchError(f"the page asked for nothing after {search or key}")
    return sum(durations)


def _latency_row(what: str, seconds: list[float], limit_s: float) -> Row:
    figures = f"{format_time(median(seconds))}, worst {format_time(max(seconds))}"
    return Row(what, figures, "-", f"<= {format_time(limit_s)}", max(seconds) <= limit_s)


def _measure(
    under: Profilers, driver: Any, views: list[str], rounds: int
) -> dict[str, list[float]]:
    duration_ns = under.report("info")["duration_ns"]
    seconds: dict[str, list[float]] = {}
    for _ in range(rounds):
        start = time.perf_counter()
        with _serving([under.sonde_path, "web", "--no-browser", str(under.trace)]) as (_, url):
            driver.get(url)
            driver.execute_async_script(STEP, "", "")
            seconds.setdefault("first view", []).append(time.perf_counter() - start)
            seconds.setdefault("zoom", []).extend(_step(driver, key=key) for key in ZOOM_KEYS)
            for view in views:
                for edges in RANGES:
                    first, last = (f"{round(edge * duration_ns)}ns" for edge in edges)
                    state = urlencode({"view": view, "from": first, "to": last})
                    taken = _step(driver, search=f"{url}&{state}")
                    seconds.setdefault(f"new range, {view}", []).append(taken)
            driver.get("about:blank")
    return seconds


def web(under: Profilers, rounds: int) -> Iterator[Row]:
    engine = instrumented(under.sonde_path, under.folder, "engine")
    with _chromium(under) as driver:
        for name, (zones, blocks, views) in RECORDINGS.items():
            record = [under.sonde_path, "record", "--quiet", "--heap=exact", "-o", str(under.trace)]
            run([*record, engine, str(zones), str(blocks)], under.folder)
            if sum(zone["count"] for zone in under.report("zones")["zones"]) < zones:
                raise BenchError(f"{name}: zones were lost")
            for what, seconds in _measure(under, driver, views, rounds).items():
                limit_s = 2 if what == "first view" else 0.1
                yield _latency_row(f"Page, {name}: {what}", seconds, limit_s)


def _listening(under: Profilers) -> Command:
    return [under.sonde_path, "record", "--quiet", "--listen=127.0.0.1:0", "-o", str(under.trace)]


def _delays(under: Profilers, driver: Any) -> list[float]:
    """From each message until the page shows it."""
    clock = instrumented(under.sonde_path, under.folder, "clock")
    delays: dict[str, float] = {}
    with _serving([*_listening(under), clock, str(CLOCK_MESSAGES)]) as (recorder, url):
        started = time.time()
        driver.get(url)
        # The view shows only the first messages of its range.
        _step(driver, search=f"{url}&view=messages&from={time.time() - started:.3f}s")
        opened = time.time()
        while len(delays) < TIMED_MESSAGES and recorder.poll() is None:
            text = driver.execute_script("return document.body.textContent")
            for logged in re.findall(r"at (\d+\.\d{9})", text):
                if float(logged) > opened:
                    delays.setdefault(logged, time.time() - float(logged))
            time.sleep(0.02)
        driver.get("about:blank")
    if not delays:
        raise BenchError("the page showed no new message")
    return list(delays.values())


def _engine_seconds(under: Profilers, is_watched: bool) -> float:
    engine = instrumented(under.sonde_path, under.folder, "engine")
    with _serving([*_listening(under), engine, "5000000", "2500000"]) as (recorder, url):
        answers = 0
        while is_watched and recorder.poll() is None:
            with contextlib.suppress(OSError, http.client.HTTPException):  # as the recording ends
                answers += bool(DIRECT.open(url.replace("/?", "/api/summary?")).read())
        recorder.wait()
    if is_watched and not answers:
        raise BenchError("the viewer got no answer")
    return int(under.report("info")["duration_ns"]) / 1e9


def live(under: Profilers, rounds: int) -> Iterator[Row]:
    with _chromium(under) as driver:
        delays = _delays(under, driver)
    yield _latency_row("Live: from a message to the page", delays, 2)

    ratio = median(
        _engine_seconds(under, True) / _engine_seconds(under, False) for _ in range(rounds)
    )
    what = "Live: run time with a viewer that asks without pause"
    yield Row(what, f"{ratio:.2f}x", "-", "<= 1.10x", ratio <= 1.1)
