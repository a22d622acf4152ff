"""Where stack reports get their profiles: files, pipes and URLs; merged, and less a base."""

import contextlib
import gzip
import os
import pty
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from protos import message
from support import Profile


def encode(values, unit="nanoseconds"):
    """A profile.proto with one sample of one frame for each of {function: cpu}."""
    strings = ["", "samples", "count", "cpu", unit, *values]
    fields = [(1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4)))]
    for n, value in enumerate(values.values(), 1):
        fields.append((2, message((1, n), (2, 1), (2, value))))
        fields.append((4, message((1, n), (4, message((1, n))))))
        fields.append((5, message((1, n), (2, 4 + n))))
    return message(*fields, *((6, text.encode()) for text in strings))


OLD = {"parse": 100, "sort": 300}
NEW = {"sort": 500, "hash": 200, "parse": 100}


def flats(sonde, *words, **how):
    stacks = Profile.parse(sonde.run([sonde.path, "folded", *words], **how).stdout).stacks
    return {";".join(stack): value for stack, value in stacks.items()}


def refusal(sonde, *words, status=1):
    run = sonde.run([sonde.path, "top", *words], status=status)
    assert not run.stdout
    return run.stderr


@pytest.fixture
def save(sonde):
    def write(name, content):
        (sonde.directory / name).write_bytes(content)
        return name

    write("old", encode(OLD))
    write("new", gzip.compress(encode(NEW)))
    return write


def test_content_is_recognised_however_it_is_packed(sonde, save):
    raw = encode(OLD)
    for content in (
        gzip.compress(raw[:20]) + gzip.compress(raw[20:]),
        gzip.compress(gzip.compress(raw)) + bytes(100),
        gzip.compress(b"parse 100\nsort 300\n"),
    ):
        assert flats(sonde, save("host:80", content)) == OLD
    script = f"cat new | {sonde.path} folded - <(cat old)"
    assert "sort 800" in sonde.run(["bash", "-c", script]).stdout


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "it is empty"),
        (b"Dear reader,\n", "none of the formats"),
        (b"PERFILE2" + bytes(99), "perf script"),
        (encode(OLD)[:-2], f"string #7 at byte {len(encode(OLD)) - 6}"),
        (gzip.compress(encode(OLD))[:40], "truncated: it ends early, at byte 40"),
        (gzip.compress(bytes(1 << 20)) * 5000, "decompression bomb"),
    ],
    ids=["empty", "prose", "perf", "cut", "cut-gzip", "bomb"],
)
def test_unreadable_source_stops_the_report(sonde, save, content, cause):
    errors = refusal(sonde, "old", save("bad", content), "new")
    assert "bad: " in errors and cause in errors


def test_functions_without_ids_count_from_one(sonde, save):
    content = encode(OLD)
    for n in (1, 2):
        content = content.replace(
            message((5, message((1, n), (2, 4 + n)))), message((5, message((2, 4 + n))))
        )
    assert len(content) == len(encode(OLD)) - 4
    assert flats(sonde, save("dotnet", content)) == OLD


def test_small_file_with_a_huge_model_is_refused(sonde, save):
    sample = message((2, message((2, bytes(10_000)))))
    content = gzip.compress(message((1, b"")) * 10_000 + message((6, b"")))
    content += gzip.compress(sample * 100) * 30
    assert "MiB of memory" in refusal(sonde, save("huge", content))


def test_sources_add_up_and_a_base_is_subtracted(sonde, save):
    assert flats(sonde, "old", "new", "old") == {"parse": 300, "sort": 1100, "hash": 200}
    assert flats(sonde, "old", save("us", encode({"sort": 2}, "microseconds")))["sort"] == 2300
    for flag, total in (("-base", "500ns"), ("-diff_base", "300ns")):
        words = [flag, save("base", encode({"sort": 300})), "new"]
        assert flats(sonde, *words) == {"sort": 200, "hash": 200, "parse": 100}
        assert f"of {total} total" in sonde.run([sonde.path, "top", *words]).stdout
    assert flats(sonde, "-base=old", "-base=old", "new")["parse"] == -100
    normalized = flats(sonde, "-normalize", "-base=old", "new")
    assert normalized == {"sort": -50, "hash": 100, "parse": -50}
    assert "cannot merge kb" in refusal(sonde, "old", save("kb", encode(OLD, "kilobytes")))


def test_options_of_sources(sonde, save):
    for index in ("samples", "0"):
        assert flats(sonde, f"-sample_index={index}", "old") == {"parse": 1, "sort": 1}
    assert sonde.run([sonde.path, "comments", "-add_comment=hello", "old"]).stdout == "hello\n"
    for words, cause in (
        (["-sample_index=2"], "samples, cpu"),
        (["-sample_index=wait"], "samples, cpu"),
        (["-normalize"], "needs --base"),
        (["-base=old", "-diff_base=old"], "both"),
        (["--pid=1"], "within a trace"),
    ):
        assert cause in refusal(sonde, *words, "new", status=2)
    assert "needs one trace" in sonde.run([sonde.path, "summary", "old"], status=1).stderr


def test_traces_are_sources_like_any_other(sonde, save):
    for name in ("a", "b"):
        sonde.record(["awk", "BEGIN { for (i = 0; i < 2e6; i++); }"], "-o", name)
    save("a.gz", gzip.compress((sonde.directory / "a").read_bytes()))

    def total(*words):
        return sum(flats(sonde, *words).values())

    a, b = total("a"), total("b")
    assert a > 0 and b > 0
    assert total("a.gz", "b", "old") == a + b + 400
    assert total("-base=a", "b") == b - a
    assert total("-diff_base=a", "old") == 400 - a
    assert total("-sample_index=0", "a", "a") == 2 * total("-sample_index=samples", "a")
    assert total("--from=1000s", "a", "b", "old") == 400
    assert "pid" in sonde.run([sonde.path, "tags", "a", "b"]).stdout
    assert "pid" not in sonde.run([sonde.path, "tags", "-base=a", "b"]).stdout


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        if self.path == "/held":
            self.server.gate.wait()
        if self.path == "/pair":
            self.server.pair.wait()
        status, headers, body = {
            "/busy": (500, {"Content-Type": "text/plain"}, b"profiling \x1b[1min use\n"),
            "/moved": (302, {"Location": "/heap"}, b"moved"),
            "/astray": (302, {"Location": f"file://{self.server.file}"}, b""),
            "/huge": (200, {"Content-Length": 1 << 40}, b""),
        }.get(self.path, (200, {}, gzip.compress(encode(OLD))))
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(sonde, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.paths, server.gate, server.pair = [], threading.Event(), threading.Barrier(2)
        server.host, server.file = f"127.0.0.1:{server.server_port}", sonde.directory / "old"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.gate.set()
            server.pair.abort()
            server.shutdown()


@pytest.fixture
def server(sonde, save):
    with serving(sonde) as server:
        yield server


def test_urls_are_fetched_as_pprof_spells_them(sonde, server):
    for words, path in (
        ([f"http://{server.host}/moved"], "/heap"),
        ([server.host], "/debug/pprof/profile"),
        (["-seconds=2", f"{server.host}/cpu?seconds=9&gc=1"], "/cpu?gc=1&seconds=2"),
    ):
        assert flats(sonde, *words) == OLD
        assert server.paths[-1] == path
    # Neither is answered until both have been asked for.
    pair = f"{server.host}/pair"
    assert flats(sonde, f"-base={pair}", pair, "new") == NEW


def test_failed_fetch_names_the_cause(sonde, server):
    for path, cause in (
        ("busy", r"status 500: profiling \x1b[1min use"),
        ("astray", "not http or https"),
        ("huge", "larger than the limit"),
    ):
        errors = refusal(sonde, f"http://{server.host}/{path}")
        assert f"{server.host}/{path}" in errors and cause in errors
    assert "timed out" in refusal(sonde, "-timeout=50ms", f"{server.host}/held")
    assert "only http and https" in refusal(sonde, f"file://{server.file}")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "connect" in refusal(sonde, f"127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("verb", ["summary", "info", "leaks", "gc", "zones", "stats", "chrome"])
def test_reports_on_traces_take_the_options_of_a_url(sonde, server, verb):
    command = [sonde.path, verb, "-timeout=50ms", f"http://{server.host}/held"]
    assert "timed out" in sonde.run(command, status=1).stderr


def test_a_password_is_not_repeated(sonde, server):
    (sonde.directory / "bytes").write_bytes(encode(OLD, unit="bytes"))
    for path in "busy", "heap":
        errors = refusal(sonde, "bytes", f"http://ann:secret@{server.host}/{path}")
        assert f"ann:***@{server.host}" in errors and "secret" not in errors


def test_https_checks_certificates(sonde):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    request += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"
    sonde.run(request.split())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(sonde.directory / "cert", sonde.directory / "key")
    with serving(sonde, tls) as server:
        url = f"https://{server.host}/heap"
        assert "certificate" in refusal(sonde, url)
        assert flats(sonde, "-tls_ca=cert", url) == OLD
        assert flats(sonde, url.replace("https", "https+insecure")) == OLD
        tls.load_verify_locations(sonde.directory / "cert")
        tls.verify_mode = ssl.CERT_REQUIRED
        assert "cannot fetch" in refusal(sonde, "-tls_ca=cert", url)
        assert flats(sonde, "-tls_ca=cert", "-tls_cert=cert", "-tls_key=key", url) == OLD


def test_progress_shows_on_a_terminal_only_and_is_wiped(sonde, server):
    command = [sonde.path, "folded", f"{server.host}/held"]
    unwatched = sonde.start(command)
    screen, terminal = pty.openpty()
    watched = sonde.start(command, stderr=terminal, stdin=subprocess.DEVNULL)
    os.close(terminal)
    shown = b""
    while b"waiting for the server" not in shown:
        shown += os.read(screen, 4096)
    server.gate.set()
    assert "sort 300" in watched.finish().stdout
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    *_, last, blank, rest = shown.split(b"\r")
    assert (blank, rest) == (b" " * len(last), b"")
    assert unwatched.finish().stderr == ""
