"""`sonde web` as an HTTP server: who may ask, and that it answers as the command line does."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

import protos
import traces
from served import Served, serve
from support import wait_until

SAMPLES = [("main;parse", 30, {}), ("main;<script>", 20, {}), ('main;"; rm', 10, {})]


@pytest.fixture
def profile(sonde):
    path = sonde.directory / "cpu.pb"
    path.write_bytes(protos.encode(SAMPLES))
    return path


@pytest.fixture
def server(sonde, profile):
    return serve(sonde, profile)


def test_it_listens_on_loopback_with_a_new_token_and_ends_on_ctrl_c(sonde, server, profile):
    assert server.host == "127.0.0.1" and len(server.token) == 32
    assert serve(sonde, profile).token != server.token
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port))
    with socket.create_connection((server.host, server.port)):
        server.running.process.send_signal(signal.SIGINT)
        server.running.finish()


@pytest.mark.parametrize("path", ["/", "/api/top", "/api/status", "/trace", "/nothing"])
def test_token_is_required(server, path):
    for wrong in ["", server.token[:-1], server.token + "0", "0" * 32]:
        assert server.request(f"{path}?token={wrong}").status == 401
        assert server.request(path, {"Authorization": f"Bearer {wrong}"}).status == 401
    refusal = server.request(path)
    assert refusal.status == 401 and server.token not in refusal.text
    expected = 404 if path == "/nothing" else 200
    assert server.request(f"{path}?token={server.token}").status == expected
    assert server.get(path).status == expected


def test_token_can_be_fixed_or_waived(sonde, profile):
    fixed = serve(sonde, profile, env={"SONDE_TOKEN": "a&b=c\r"})  # from a file with CRLF
    assert fixed.token == "a&b=c" and fixed.get("/api/top").status == 200
    waived = serve(sonde, "--no-auth", profile)
    assert waived.token is None and waived.request("/api/top").status == 200


@pytest.mark.parametrize("flags", [[], ["--no-auth"]])
def test_host_and_origin_are_checked(sonde, profile, flags):
    server = serve(sonde, "--allow-host=proxy.test", *flags, profile)

    def status(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return server.request(f"/api/top?token={server.token}", named).status

    for host in ["localhost:1234", "LocalHost", "[::1]:80", "proxy.test"]:
        assert status(Host=host) == 200
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test", "localhost:1@x", ""]:
        assert status(Host=host) == 403
    assert status(Origin=f"http://{server.authority}") == 200
    for origin in ["http://other.test", "null", f"http://{server.host}:1"]:
        assert status(Origin=origin) == 403
    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script") == 403
    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") == 200


def test_only_the_pages_own_files_are_served(server, profile):
    script = server.request("/assets/api.js")
    assert script.status == 200 and "javascript" in script.headers["Content-Type"]
    assert "default-src 'self'" in server.get("/").headers["Content-Security-Policy"]
    for path in [f"/assets/../{profile.name}", f"/assets/{profile}", "/assets/%2e%2e/api/top"]:
        assert server.request(path).status == 404
    assert server.request(f"/api/top?token={server.token}", method="POST").status == 405


def test_reports_are_those_of_the_command_line(sonde, puppet):
    trace = sonde.record(puppet, "--heap=exact", stdin="burn 60\nhold 3\nchurn 99\n", status=7)
    server = serve(sonde, trace.path)
    for verb in ["summary", "info", "top", "tree", "waits", "leaks", "allocs", "memory"]:
        assert server.api(verb) == trace.json(verb)
    options = {"sample_index": "alloc_space", "focus": "hold|churn", "from": "1ms", "cum": "true"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert server.api("top", **options) == trace.json("top", *flags)
    assert server.api("entries", pattern="^burn$") == trace.json("entries", "^burn$")
    assert server.get("/api/folded").text == trace.text("folded")
    types = server.api("status")["sample_types"]
    assert {"cpu", "wait", "inuse_space"} <= set(types)
    assert not {"zone_time", "gc_alloc_space"} & set(types)


def test_one_request_serves_several_reports(server):
    focus = {"focus": "<script>|; rm"}
    batch = server.api("batch", q=[f"top?{urlencode(focus)}", "folded", "top?focus=(", "waits"])
    top, folded, malformed, impossible = batch["results"]
    assert top["result"] == server.api("top", **focus) != server.api("top")
    assert 'main;"' in folded["text"]
    assert "focus" in malformed["error"] and "trace" in impossible["error"]
    assert batch["status"] == server.api("status") and not batch["status"]["has_trace"]
    assert server.get("/api/batch", q=["top"] * 17).status == 400


@pytest.mark.parametrize(
    "option", ["output", "o", "tools", "source_path", "trim-path", "base", "diff_base", "tls-key"]
)
def test_url_cannot_name_a_file(sonde, server, option):
    reply = server.get("/api/top", **{option: "named"})
    assert reply.status == 400 and "command that serves" in reply.json["error"]
    assert not (sonde.directory / "named").exists()


def test_bad_requests_name_their_cause(server):
    for verb in ["record", "ctl", "shell", "web", "doctor", "png", "nothing"]:
        assert server.get(f"/api/{verb}").status == 404
    assert "run `sonde chrome`" in server.get("/api/chrome").json["error"]
    assert "colour" in server.get("/api/top", colour="red").json["error"]
    assert "soon" in server.get("/api/top", to="soon").json["error"]
    assert "needs a value" in server.get("/api/top?focus").json["error"]
    assert "pattern" in server.get("/api/list").json["error"]
    assert "later than --to" in server.get("/api/top?from=2s&to=1s").json["error"]


def test_a_binary_before_a_trace_is_not_taken_for_a_source(sonde):
    trace = sonde.record(["sh", "-c", "sleep 0.01"])
    server = serve(sonde, "/bin/sh", trace.path)
    assert server.api("status")["sources"] == [str(trace.path)]
    summary = server.get("/api/summary", json="false").text
    assert f" {trace.path}\n" in summary and summary == trace.text("summary")
    assert server.get("/trace").body == trace.path.read_bytes()


def test_silent_clients_hold_up_nobody(server):
    silent = [socket.create_connection((server.host, server.port)) for _ in range(20)]
    for connection in silent:
        connection.sendall(b"GET /api/top HT")
    with ThreadPoolExecutor(8) as pool:
        answers = set(pool.map(lambda _: json.dumps(server.api("top")), range(40)))
    assert len(answers) == 1 and "parse" in answers.pop()
    for connection in silent:
        connection.close()


def test_pprofs_spelling_opens_the_browser_with_its_options(sonde, profile):
    browser, opened = sonde.directory / "browser", sonde.directory / "opened"
    browser.write_text('#!/bin/sh\necho "$1" > draft && mv draft opened\n')
    browser.chmod(0o755)
    command = [sonde.path, "-http=localhost:0", "-focus=parse", "-lines", "-mean=1", profile]
    server = Served(sonde.start(command, env={"BROWSER": str(browser)}))
    wait_until(opened.exists)
    assert opened.read_text().strip() == server.url and server.host == "localhost"
    options = server.api("status")["options"]
    assert options == {"focus": "parse", "granularity": "lines", "mean": "true"}


def test_failures_to_start_are_explained(sonde, server, profile):
    def failure(status, *arguments):
        return sonde.run([sonde.path, "web", "--no-browser", *arguments], status=status).stderr

    assert "already in use" in failure(1, f"--listen={server.authority}", profile)
    for address in ["localhost", "localhost:http", ":65536", "[::1"]:
        assert "HOST:PORT" in failure(2, f"--listen={address}", profile)
    assert "missing.sonde" in failure(1, "missing.sonde")


def test_a_long_trace_is_served_while_it_is_read_and_damage_is_still_fatal(sonde):
    trace = sonde.record(["true"])
    unknown_kind = 1000
    filler = traces.chunk(traces.record(unknown_kind, os.urandom(2 << 20).hex()))
    long = sonde.directory / "long.sonde"
    long.write_bytes(trace.path.read_bytes() + filler)
    assert serve(sonde, long).api("status")["command"] == "true"

    long.write_bytes(trace.path.read_bytes() + filler[:-1] + bytes([filler[-1] ^ 1]))
    errors = sonde.run([sonde.path, "web", "--no-browser", long], status=1).stderr
    assert errors.index("http://") < errors.index("long.sonde: the trace is damaged")
