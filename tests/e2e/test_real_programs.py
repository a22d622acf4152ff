"""Stock programs behave as they do unrecorded."""

import http.client
import os
import shutil
import signal
import socket

import pytest
from support import both_heaps, every_mode, wait_until

pytestmark = [every_mode, both_heaps]


def assert_fully_recorded(trace, least_processes):
    info = trace.info()
    assert info["complete"] and len(info["processes"]) >= least_processes
    assert not [text for text in info["warnings"] if "heap not seen" in text]
    assert info["events"]["allocations"] > 0 and info["events"]["cpu_samples"] > 0
    assert info["losses"]["allocations"] == info["losses"]["frees"] == 0


@pytest.fixture(scope="module")
def unrecorded_outputs():
    return {}


@pytest.mark.parametrize(
    "name, least_processes", [("make", 9), ("python3", 5), ("node", 1), ("java", 1), ("rust", 1)]
)
def test_output_is_the_same(sonde, stage, unrecorded_outputs, heap, name, least_processes):
    sources = stage.sources
    command = {
        "make": lambda: ["make", "-j2", "-B", "-f", sources / "parallel.mk", f"VPATH={sources}"],
        "python3": lambda: ["python3", sources / "documents.py", "parallel"],
        "node": lambda: ["node", sources / "workers.js"],
        "java": lambda: ["java", "-XX:-UsePerfData", "-cp", stage.build("Workers.java"), "Workers"],
        "rust": lambda: [stage.build("workers.rs")],
    }[name]()
    if name not in unrecorded_outputs:
        unrecorded_outputs[name] = sonde.run(command).stdout
    trace = sonde.record(command, heap)
    assert trace.run.stdout == unrecorded_outputs[name] != ""
    assert_fully_recorded(trace, least_processes)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return placeholder.getsockname()[1]


def await_listening(server, port):
    def accepts():
        assert server.process.poll() is None, server.errors.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    wait_until(accepts)


def test_redis_under_load_with_a_background_save(sonde, heap, port):
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--logfile", "redis.log"]
    server = sonde.start_recording(command, heap)
    await_listening(server, port)
    address = ["-h", "127.0.0.1", "-p", port]

    def ask(*words):
        return sonde.run(["redis-cli", *address, *words]).stdout.strip()

    load = ["-q", "-n", 20000, "-c", 4, "-P", 10, "-d", 500, "-t", "set,incr,lpush"]
    sonde.run(["redis-benchmark", *address, *load])
    assert ask("get", "counter:__rand_int__") == ask("llen", "mylist") == "20000"
    ask("bgsave")
    wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"))
    assert "rdb_last_bgsave_status:ok" in ask("info", "persistence")
    ask("shutdown", "nosave")
    server.finish()
    assert_fully_recorded(sonde.trace, 2)
    assert sonde.trace.profile("peak_space").cum("pushGenericCommand") > 0


def test_nginx_with_workers(sonde, stage, heap, port):
    page = os.urandom(50000)
    (sonde.directory / "page").write_bytes(page)
    (sonde.directory / "listen.conf").write_text(f"listen 127.0.0.1:{port};\n")
    shutil.copy(stage.sources / "nginx.conf", sonde.directory)
    command = ["nginx", "-p", sonde.directory, "-c", "nginx.conf", "-e", "error.log"]
    server = sonde.start_recording(command, heap)
    await_listening(server, port)
    for _ in range(1000):
        client = http.client.HTTPConnection("127.0.0.1", port)
        client.request("GET", "/page")
        assert client.getresponse().read() == page
        client.close()
    os.kill(server.pid, signal.SIGTERM)
    server.finish()
    assert (sonde.directory / "error.log").read_text() == ""
    assert_fully_recorded(sonde.trace, 3)
