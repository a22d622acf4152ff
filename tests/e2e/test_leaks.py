"""`sonde leaks` on a server that is still running."""

import os
import signal
import socket
import time

import pytest
from support import SIGMAS, both_heaps, sampling_error, wait_until

REQUESTS = 1500
LEAK_BYTES = 100000


def serve_requests(port):
    """Sends requests at an even pace, and returns how many seconds that took."""
    with socket.create_connection(("127.0.0.1", port)) as client:
        start = time.monotonic()
        for request in range(REQUESTS):
            time.sleep(max(0, start + request * 0.002 - time.monotonic()))
            client.sendall(b"?")
            assert client.recv(1) == b"?"
        return time.monotonic() - start


@both_heaps
def test_leak_ranks_above_larger_start_up_data_cache_and_churn(sonde, stage, heap):
    running = sonde.start_recording([stage.build("leaky_server.c")], heap)
    seconds = serve_requests(running.read("port"))
    wait_until(lambda: sonde.trace.info()["duration_ns"] > 0.9e9 * seconds)
    assert sonde.trace.json("leaks")["sites"][0]["function"] == "log_request"

    os.kill(running.pid, signal.SIGTERM)
    running.finish(128 + signal.SIGTERM)
    sites = sonde.trace.json("leaks")["sites"]
    verdicts = {site["function"]: site["verdict"] for site in sites}
    assert verdicts.pop("log_request") == "leak"
    assert verdicts["load_table"] == "startup"
    assert verdicts["cache_reply"] == "cache"
    assert verdicts["parse_request"] == "churn"
    assert "leak" not in verdicts.values() and "xmalloc" not in verdicts

    leak = sites[0]
    assert leak["file"].endswith("leaky_server.c")
    assert leak["line"] == stage.line_of("leaky_server.c", "xmalloc(LEAK_BYTES);")
    error = 0 if "exact" in heap else sampling_error({LEAK_BYTES: REQUESTS})
    assert leak["live_bytes"] == pytest.approx(REQUESTS * LEAK_BYTES, abs=SIGMAS * error)
    assert leak["live_bytes_error"] == pytest.approx(error, rel=0.15)
    # Between the rate while requests came, and the rate over the whole recording.
    rates = [leak["live_bytes"] / s for s in (sonde.trace.info()["duration_ns"] / 1e9, seconds)]
    assert 0.7 * rates[0] < leak["bytes_per_second"] < 1.3 * rates[1]
    assert any(
        "log_request" in line
        for line in sonde.trace.text("summary").lower().partition("leak")[2].splitlines()
    )


def test_standard_allocator_is_folded_into_its_caller(sonde, stage):
    trace = sonde.record([stage.build("operators.cpp"), "container"])
    largest = max(trace.json("leaks")["sites"], key=lambda site: site["live_bytes"])
    assert largest["function"].startswith("shop::Basket")
