"""`record --listen`: the server beside the recorder, and its URL as the source of reports."""

import http.client
import json
import os
import signal
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from served import Served, serve
from support import LARGE, Trace, has_ended, needs_root, wait_until

ALLOCATED = "--sample_index=alloc_space"
GRACE_S = 2


def listen(sonde, command, *options, **how):
    served = Served(sonde.start_recording(command, "--listen=:0", *options, **how))
    served.program = served.running.read("pid")
    return served


def hold(sonde, served, count, source=None, **how):
    """Has the puppet hold its first blocks, and waits until a report on the URL shows them."""
    served.running.ask("hold", count)
    command = [sonde.path, "folded", ALLOCATED, source or served.url]
    wait_until(lambda: f";hold {count * LARGE}\n" in sonde.run(command, None, **how).stdout)


def children(pid, name):
    pids = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(pid) for pid in pids if Path(f"/proc/{pid}/comm").read_text() == f"{name}\n"]


def helpers(served):
    """The keeper and the server."""
    served.api("status")
    [keeper] = children(served.running.pid, "sonde-keeper")
    [server] = children(keeper, "sonde-server")
    return keeper, server


def descriptors(pid):
    return {int(path.name): os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()}


def test_the_server_is_no_part_of_the_program_or_the_recording(sonde, puppet):
    served = listen(sonde, puppet, "--stats-interval=100ms", "--stats-output=stats")
    keeper, server = helpers(served)
    assert served.api("status")["is_live"]
    assert set(descriptors(served.program)) == {0, 1, 2}
    streams = set(descriptors(served.program).values())
    for pid in keeper, server:
        assert streams.isdisjoint(descriptors(pid).values())
    niceness = os.getpriority(os.PRIO_PROCESS, served.program)
    assert os.getpriority(os.PRIO_PROCESS, server) == min(niceness + 10, 19)
    assert Path(f"/proc/{server}/oom_score_adj").read_text() == "1000\n"

    # A terminal's Ctrl-C goes to the whole group.
    served.running.ask("catch", signal.SIGINT)
    os.killpg(served.running.pid, signal.SIGINT)
    served.running.ask("count", 0)
    hold(sonde, served, 2)
    assert helpers(served) == (keeper, server)

    outcome = served.running.finish(7)
    assert outcome.stderr == f"sonde: serving while it records, at\n{served.url}\n"
    assert has_ended(keeper)
    wait_until(lambda: has_ended(server))
    assert [process["pid"] for process in sonde.trace.info()["processes"]] == [served.program]
    assert (sonde.directory / f"stats.{served.program}").read_text() == sonde.trace.text("stats")


@needs_root
def test_it_ends_as_the_first_process_of_a_container_too(sonde):
    container = ["unshare", "--pid", "--fork", "--mount-proc"]
    if sonde.run(["true"], None, before=container).status:
        pytest.skip("needs a namespace of process ids")
    sonde.record(["sh", "-c", "exit 3"], "--listen=:0", before=container, status=3)


def test_the_server_ends_with_a_recorder_that_is_killed(sonde, puppet):
    served = listen(sonde, puppet)
    pids = helpers(served)
    os.kill(served.running.pid, signal.SIGKILL)
    wait_until(lambda: all(map(has_ended, pids)))
    assert served.running.ask("hold", 1) == 1


def test_a_server_that_dies_is_started_again(sonde, puppet):
    served = listen(sonde, puppet)
    _, server = helpers(served)
    os.kill(server, signal.SIGKILL)
    wait_until(lambda: has_ended(server))
    hold(sonde, served, 1)
    assert "the server died 1 time," in served.running.finish(7).stderr
    assert sonde.trace.info()["complete"]


def test_slow_and_vanished_viewers_hold_nobody_up(sonde, puppet):
    served = listen(sonde, puppet, "--heap=exact")
    _, server = helpers(served)
    # The trace must be more than the sockets' buffers can take.
    limit = int(Path("/proc/sys/net/ipv4/tcp_wmem").read_text().split()[2])
    while sonde.trace.path.stat().st_size < limit + (1 << 20):
        served.running.ask("churn", 300000)

    def viewer(text):
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.connect((served.host, served.port))
        connection.sendall(text.encode())
        return connection

    ending = f"?token={served.token} HTTP/1.1\r\nHost: {served.authority}\r\n\r\n"
    with viewer(f"GET /trace{ending}") as stalled, viewer("GET /tr"), viewer(""):
        assert stalled.recv(12) == b"HTTP/1.1 200"
        for path in "/trace", "/api/top":
            viewer(f"GET {path}{ending}").close()
        so_far = served.get("/trace").body
        assert len(so_far) > limit and sonde.trace.path.read_bytes().startswith(so_far)

        # Nor does the recorder need the server to run at all.
        os.kill(server, signal.SIGSTOP)
        served.running.ask("hold", 3)
        assert "died" not in served.running.finish(7).stderr
    wait_until(lambda: has_ended(server))
    assert sonde.trace.profile("alloc_space").flat("hold") == 3 * LARGE
    assert sonde.trace.info()["complete"]


def test_a_request_in_flight_is_answered_at_the_end(sonde, puppet):
    served = listen(sonde, puppet)
    connection = http.client.HTTPConnection(served.host, served.port)
    connection.putrequest("GET", f"/api/status?token={served.token}")
    connection.putheader("Content-Length", "1")
    connection.putheader("Expect", "100-continue")
    connection.endheaders()
    assert connection.sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 100"

    start_s = time.monotonic()
    served.running.send("exit", 0)
    wait_until(lambda: sonde.trace.info()["complete"])
    try:
        connection.send(b".")
        assert not json.load(connection.getresponse())["is_live"]
    except (ConnectionError, http.client.IncompleteRead):
        assert time.monotonic() - start_s >= GRACE_S  # only a stalled machine excuses it
    connection.close()
    served.running.finish()


def test_a_bad_address_touches_nothing(sonde):
    sonde.trace.path.write_text("earlier")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for option, status, complaint in (
            (f"--listen=127.0.0.1:{taken.getsockname()[1]}", 1, "Address already in use"),
            ("--listen=:99999", 2, "is not HOST:PORT"),
            ("--no-auth", 2, "--no-auth needs --listen"),
        ):
            outcome = sonde.record(["touch", "ran"], option, status=status).run
            assert complaint in outcome.stderr
    outcome = sonde.record(["./absent"], "--listen=:0", status=127).run
    assert "http" not in outcome.stderr
    assert sonde.trace.path.read_text() == "earlier"
    assert [path.name for path in sonde.directory.glob("r*")] == ["recording.sonde"]


def test_a_trace_that_is_not_kept_is_served_from_a_copy(sonde, puppet):
    served = listen(sonde, puppet, "-o", "/dev/null", env={"TMPDIR": str(sonde.directory)})
    hold(sonde, served, 2)
    assert served.token not in served.get("/api/batch", q="summary").text
    assert not list(sonde.directory.glob("*sonde*"))

    options = "--listen=:0", "-o", "/dev/null"
    outcome = sonde.record(["true"], *options, env={"TMPDIR": "/absent"}, status=1).run
    assert "no copy of the trace can be kept in /absent" in outcome.stderr


def test_an_attached_process_is_served(sonde, puppet):
    program = sonde.start(puppet)
    pid = program.read("pid")
    served = Served(sonde.start([sonde.path, "record", "--listen=:0", "-p", pid]))
    assert [process["pid"] for process in served.api("info")["processes"]] == [pid]
    program.finish(7)
    served.running.finish()


def test_every_report_takes_the_url_and_keeps_its_token_to_itself(sonde, puppet):
    served = listen(sonde, puppet)
    served.running.ask("burn", 50)
    hold(sonde, served, 2)
    url = served.url
    for words, expected in (
        (["summary", url], f"http://{served.authority}/"),
        (["info", url], "puppet"),
        (["top", ALLOCATED, url], "hold"),
        (["peek", "hold", ALLOCATED, url], "main"),
        (["allocs", url], "hold"),
        (["allocs", "hold", url], "hold"),
        (["leaks", "--json", url], "hold"),
        (["zones", url], "No zones"),
        (["memory", url], "puppet"),
        (["waits", url], "read"),
        (["stats", url], "rss"),
        (["messages", "--json", url], "messages"),
        (["check", ALLOCATED, "--base", url, url], ""),
        (["shell", ALLOCATED, url], "hold"),
    ):
        outcome = wait_until(
            lambda: expected in (run := sonde.run([sonde.path, *words], None, stdin="top\n")).stdout
            and run
        )
        assert outcome.status == 0, outcome.stderr
        assert served.token not in outcome.stdout + outcome.stderr

    for words in (["top", "--pid=1", url], ["list", url], ["stats", url, url], ["info", url, url]):
        outcome = sonde.run([sonde.path, *words], None)
        assert outcome.status and served.token not in outcome.stderr

    viewer = serve(sonde, url)
    assert viewer.api("status")["sources"] == [f"http://{served.authority}/"]


def test_the_token_may_be_in_the_environment(sonde, puppet):
    token = {"SONDE_TOKEN": "open-sesame"}
    served = listen(sonde, puppet, env=token)
    hold(sonde, served, 1, served.authority, env=token)
    for source in f"http://{served.authority}", f"{served.authority}/trace":
        assert "hold" in sonde.run([sonde.path, "allocs", source], env=token).stdout

    for source, env, complaint in (
        (served.authority, {}, "the token is missing"),
        (served.authority, {"SONDE_TOKEN": "barley"}, "in $SONDE_TOKEN is wrong"),
        (f"{served.authority}/?token=barley", {}, "in the URL is wrong"),
    ):
        errors = sonde.run([sonde.path, "top", source], 1, env=env).stderr
        assert complaint in errors and "barley" not in errors


class Stranger(BaseHTTPRequestHandler):
    def do_GET(self):
        token = self.headers["Authorization"]
        self.server.seen.append((self.path, token))
        challenge = 401, "WWW-Authenticate", 'Bearer realm="sonde"'
        moved = 302, "Location", "/sonde"
        status, *header = {
            "/other": (401, "WWW-Authenticate", 'Bearer realm="other"'),
            "/sonde": challenge,
            "/moved": moved,
            "/moves": moved if token else challenge,
        }.get(self.path, (404, "Server", "stranger"))
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


def test_the_token_goes_to_no_other_server_and_follows_no_redirect(sonde):
    with ThreadingHTTPServer(("127.0.0.1", 0), Stranger) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            for path, expected in (
                ("", [("/debug/pprof/profile", None)]),
                ("/other", [("/other", None)]),
                ("/moved", [("/moved", None), ("/sonde", None)]),
                ("/moves", [("/moves", None), ("/moves", "Bearer secret")]),
            ):
                server.seen = []
                source = f"127.0.0.1:{server.server_port}{path}"
                sonde.run([sonde.path, "top", source], 1, env={"SONDE_TOKEN": "secret"})
                assert server.seen == expected
        finally:
            server.shutdown()


def test_the_url_of_sonde_web_is_a_source_too(sonde, puppet):
    trace = sonde.record(puppet, stdin="hold 2\n", status=7)
    for verb in "info", "allocs":
        assert Trace(sonde, serve(sonde, trace.path).url).json(verb) == trace.json(verb)

    trace.text("proto", ALLOCATED, "-o", "heap.pb.gz")
    profile = Trace(sonde, serve(sonde, "heap.pb.gz").url).profile("alloc_space")
    assert profile.flat("hold") == 2 * LARGE
