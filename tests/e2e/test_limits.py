"""Each limit of docs/limits.md holds in little memory, and the refusal names it."""

import gzip
import http.server
import socket
import threading

import pytest

import traces
from protos import encode, message
from served import serve
from support import Trace

MIB = 1 << 20
CAP = ["prlimit", f"--data={256 * MIB}"]
SEGMENT, STRING, MODULE, FRAME, STACK, SYMBOL, PROCESS, THREAD, SAMPLE = 1, 3, 4, 5, 6, 7, 8, 11, 14


def top(sonde, source, *options, status=1):
    return sonde.run([sonde.path, "top", *options, source], status=status, before=CAP)


def save(sonde, content):
    path = sonde.directory / "input"
    path.write_bytes(content)
    return path


def trace_with_stack(depth, cpu_ns=1000):
    records = [
        traces.record(SEGMENT),
        traces.record(MODULE, 1, 0, "/lib/deep.so", ""),
        traces.record(FRAME, 1, 16),
        *(traces.record(STACK, callers, 1) for callers in range(depth)),
        traces.record(PROCESS, 1, 0, 100),
        traces.record(THREAD, 1, 1, 0, 100),
        traces.record(SAMPLE, 1, 2, depth, 1, cpu_ns),
    ]
    return traces.HEADER + traces.chunk(b"".join(records), opens_segment=True)


def trace_with_chain(depth, length):
    """Each frame of the stack has `inner` inlined into `outer`, through many of `middle`."""
    records = [traces.record(STRING, name) for name in ("inner", "middle", "outer")]
    names = [1, *[2] * (length - 2), 3]
    records += [traces.record(SYMBOL, 1, at, name) for at, name in enumerate(names)]
    return trace_with_stack(depth) + traces.chunk(b"".join(records))


def perf_script(events, stacks):
    sample = "app 1 1.0: 1 event{}:\n\t{:x} f{} (/app)\n\n"
    lines = [sample.format(event, 16, 0) for event in range(events)]
    return "".join(lines + [sample.format(0, 16 + n, n) for n in range(stacks)]).encode()


def huge_model():
    sample = message((2, message((2, bytes(10_000)))))
    types = gzip.compress(message((1, b"")) * 10_000 + message((6, b"")))
    return types + gzip.compress(sample * 100) * 30


def proto_with_chain(length):
    location = message((1, 1), *[(4, message((1, 1)))] * length)
    sample = message((1, bytes([1]) * 1000), (2, 1))
    fields = [
        (1, message((1, 1), (2, 1))),
        (2, sample),
        (4, location),
        (5, message((1, 1), (2, 1))),
    ]
    return message(*fields, (6, b""), (6, b"count"))


PAST_A_LIMIT = {
    "gzip": (lambda: gzip.compress(bytes(MIB)) * 5000, "64 MiB plus 250 times"),
    "model": (huge_model, "MiB of memory, and the limit"),
    "chain": (lambda: proto_with_chain(1025), "limit of 1024 inlined"),
    "line": (lambda: b"main;work 1\n" + b"x" * 17 * MIB + b" 1\n", "limit of 16 MiB"),
    "depth": (lambda: b"f;" * 65536 + b"f 1\n", "limit of 65536 frames"),
    "events": (lambda: perf_script(1025, 0), "limit of 1024 kinds"),
    "table": (lambda: perf_script(1024, 66000), "stacks times kinds"),
    "chunk": (lambda: traces.HEADER + traces.chunk(b"", plain_size=65 * MIB), "limit of 64 MiB"),
    "trace-depth": (lambda: trace_with_stack(16385), "limit of 16384 frames"),
    "trace-value": (lambda: trace_with_stack(1, cpu_ns=1 << 56), "impossibly long"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(sonde, case):
    make, cause = PAST_A_LIMIT[case]
    outcome = top(sonde, save(sonde, make()))
    assert cause in outcome.stderr and "input" in outcome.stderr and not outcome.stdout


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"f;" * 65535 + b"f 1\n",
        lambda: b"main;work 1\n" + b"x" * 15 * MIB + b" 1\n",
        lambda: perf_script(1024, 0),
        lambda: trace_with_stack(16384),
        lambda: proto_with_chain(1024),
    ],
    ids=["depth", "line", "events", "trace-depth", "chain"],
)
def test_input_at_a_limit_is_read(sonde, make):
    assert "100%" in top(sonde, save(sonde, make()), status=0).stdout


@pytest.mark.parametrize("length, last", [(1024, "middle"), (1025, "[more inlined calls]")])
def test_long_inline_chain_keeps_its_ends(sonde, length, last):
    stacks = Trace(sonde, save(sonde, trace_with_chain(1, length))).profile("cpu").stacks
    assert stacks == {("outer", last, *["middle"] * 1021, "inner"): 1000}


def test_long_inline_chain_in_a_deep_stack_is_read(sonde):
    assert "inner" in top(sonde, save(sonde, trace_with_chain(16384, 100_000)), status=0).stdout


def test_oversized_file_is_refused_unread(sonde):
    path = save(sonde, b"main;work 1\n")
    with path.open("ab") as file:
        file.truncate(2049 * MIB)
    assert "limit of 2048 MiB" in top(sonde, path).stderr


def test_oversized_answer_is_refused_unread(sonde):
    class Boaster(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 3000000000\r\n\r\n")

    with http.server.HTTPServer(("127.0.0.1", 0), Boaster) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/profile"
        assert "limit of 2048 MiB" in top(sonde, url).stderr


def test_want_of_memory_is_an_error_and_no_crash(sonde):
    samples = traces.chunk(traces.record(SAMPLE, 1, 2, 1, 1, 1000) * MIB)
    assert "out of memory" in top(sonde, save(sonde, trace_with_stack(1) + samples * 50)).stderr


def test_endless_pattern_is_refused(sonde):
    path = save(sonde, b"main;" + b"a" * 100 + b"! 1\n")
    assert "backtrack" in top(sonde, path, "--focus=(a|aa)+$", status=None).stderr


def test_oversized_source_file_is_not_listed(sonde):
    (sonde.directory / "src").mkdir()
    with (sonde.directory / "src/w.c").open("wb") as file:
        file.truncate(65 * MIB)
    path = save(sonde, encode([("main;work", 1, {})]))
    outcome = sonde.run([sonde.path, "list", "work", path], before=CAP)
    assert "64 MiB" in outcome.stdout + outcome.stderr


def test_oversized_request_is_refused_and_the_server_goes_on(sonde):
    server = serve(sonde, save(sonde, b"main;work 1\n"), before=CAP)
    with socket.create_connection((server.host, server.port)) as connection:
        connection.sendall(b"GET /" + b"x" * ((128 << 10) - 5))
        assert b" 414 " in connection.recv(100)
    assert "up to 16" in server.get("/api/batch", q=["top"] * 17).text
    assert server.api("top")["total"] == 1


@pytest.mark.parametrize("option", ["--frequency=100001", "--heap-interval=2048GiB"])
def test_rate_past_its_limit_starts_nothing(sonde, option):
    outcome = sonde.run(sonde.recorder(["touch", "started"], option), status=2, before=CAP)
    assert "at most" in outcome.stderr and not (sonde.directory / "started").exists()


def test_program_past_the_limits_of_the_api_runs_on(sonde, stage):
    program = stage.instrumented("excess.c")
    run = sonde.run(sonde.recorder([program]), before=["prlimit", f"--data={512 * MIB}"])
    trace = Trace(sonde, sonde.trace.path)
    info = trace.info()
    assert info["complete"] and run.facts["collectors"] == 30 and len(info["pools"]) == 256
    assert info["events"]["zones"] == 65536 and info["losses"]["zones"] > 0
    told = [entry["text"] for entry in trace.json("messages")["messages"]]
    assert "x" * 4095 in told and any("32 labels" in text for text in told)
    assert "[deeper script frames]" in trace.text("folded", "--sample_index=inuse_space")
