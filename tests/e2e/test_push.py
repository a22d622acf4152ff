"""`sonde record --push`, against the strict stand-in of pyroscope.py and the saved trace."""

import base64
import os
import signal
import ssl
from pathlib import Path

import pytest
from pyroscope import HANG, Pyroscope, sums
from support import LARGE, wait_until

SECOND = 10**9
SECRET = "s3cr3t-xyzzy"
# One profile, of the heap, at the end.
BRIEF = ["sh", "-c", "env; cat /proc/$PPID/environ"]
HEAP_ONLY = ["--frequency=0", "--waits=off", "--heap=exact", "--push-interval=30m"]


@pytest.fixture
def idle_server():
    server = Pyroscope()
    yield server
    server.stop()
    assert not server.violations


@pytest.fixture
def server(idle_server):
    return idle_server.start()


def start(sonde, stage, server, *options, **how):
    options = [f"--push={server.url}", "--push-interval=1s", *options]
    return sonde.start_recording([stage.instrumented("scraped.c")], *options, **how)


def saved(sonde, measure, *options):
    return {key: n for key, n in sonde.trace.profile(measure, *options).stacks.items() if n}


def check_sums(sonde, server):
    assert sums(server.of("process_cpu"), 0) == saved(sonde, "samples")
    assert sums(server.of("process_cpu"), 1) == saved(sonde, "cpu")
    assert sums(server.of("memory"), 1) == saved(sonde, "alloc_space")
    assert sums(server.of("memory")[-1:], 3) == saved(sonde, "inuse_space")
    assert sums(server.of("block"), 1).total() == sonde.trace.profile("wait").total > 0


def pusher_of(running):
    def children(pid):
        return map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())

    (keeper,) = [
        pid
        for pid in children(running.pid)
        if Path(f"/proc/{pid}/comm").read_text() == "sonde-keeper\n"
    ]
    return next(children(keeper))


def test_intervals_meet_and_add_up_to_the_saved_trace(sonde, stage, server):
    options = ["--service=shop", "--label=zone=eu=1", "--segment-size=1KiB", "--listen=:0"]
    running = start(sonde, stage, server, *options)
    running.read("serving")
    running.ask("hold", 1)
    wait_until(lambda: len(server.of("memory")) >= 2)
    running.ask("hold", 1)
    assert "push" not in running.finish().stderr

    check_sums(sonde, server)
    heaps = server.of("memory")
    assert sums(heaps[-1:], 3).total() >= 4 * LARGE
    raw = sonde.trace.json("raw")
    edges = [raw["start_unix_ns"], *(each.time_ns + each.duration_ns for each in heaps)]
    assert edges == [*(each.time_ns for each in heaps), edges[0] + raw["duration_ns"]]
    assert heaps[1].duration_ns % SECOND == 0
    assert sums(heaps[1:2], 3) == saved(sonde, "inuse_space", f"--to={edges[2] - edges[0]}ns")
    given = {"__name__": "memory", "__delta__": "false", "service_name": "shop", "zone": "eu=1"}
    assert heaps[0].labels == given
    labels = {labels for each in server.of("process_cpu") for _, labels, _ in each.samples}
    assert labels - {()} == {(("tenant", "acme"),)}


def test_nothing_is_lost_to_an_outage_or_a_rate_limit(sonde, stage, idle_server):
    server = idle_server
    answers = [(429, {"Retry-After": "2"}, "slow down")]
    server.trouble = lambda _: answers.pop() if answers else None
    running = start(sonde, stage, server)
    wait_until(lambda: "does not answer" in running.errors.read_text())
    server.start()
    wait_until(lambda: server.of("block"))
    told = running.finish().stderr.splitlines()

    check_sums(sonde, server)
    assert server.taken[0].labels["service_name"] == "scraped"
    (first_time, _, first), (second_time, _, second) = server.requests[:2]
    assert first == second and second_time - first_time >= 2
    assert len(told) == 2 and "429: slow down" in told[1]


def test_a_pusher_that_dies_repeats_nothing_of_rotated_files(sonde, stage, server):
    # Once it sends a request, it has noted the answer to the one before.
    server.trouble = lambda _: HANG if len(server.requests) == 3 else None
    running = start(sonde, stage, server, "--rotate=1s")
    wait_until(lambda: len(server.requests) == 3)
    os.kill(pusher_of(running), signal.SIGKILL)
    wait_until(lambda: len(server.taken) > 2)
    assert "the pusher died 1 time" in running.finish().stderr
    check_sums(sonde, server)


def test_profiles_beyond_the_limits_keep_their_totals(sonde, stage, server):
    options = [f"--push={server.url}", "--push-interval=1s", "--heap=exact", "--waits=off"]
    running = sonde.start_recording([stage.instrumented("pushed.c")], *options)
    running.read("ready")
    wait_until(lambda: sums(server.of("memory"), 0).total() > 17000)
    assert running.finish().stderr.count("without labels of the program's") == 1

    allocated = sums(server.of("memory"), 0)
    assert sum(count for stack, count in allocated.items() if "branch" in stack) == 17001
    (deep,) = [stack for stack in allocated if len(stack) >= 1000]
    assert deep[0] == "[cut]" and deep[-1] == "branch"
    assert sums(server.of("process_cpu"), 1).total() == sonde.trace.profile("cpu").total
    sets = {labels for each in server.of("process_cpu") for _, labels, _ in each.samples}
    assert len(sets - {()}) == 100
    assert {name for labels in sets for name, _ in labels} == {"http_route", "request"}


def test_a_server_that_hangs_holds_up_neither_the_program_nor_the_end(sonde, server):
    server.trouble = lambda _: HANG
    command = sonde.recorder(["sh", "-c", "exit 7"], f"--push={server.url}", *HEAP_ONLY)
    outcome = sonde.run(command, status=7)
    assert outcome.stderr == "sonde: pushed 0 profiles; 1 still unsent at the end\n"
    assert sonde.trace.profile("alloc_space").total > 0


@pytest.mark.parametrize(
    "status, told",
    [
        (401, "denies access (status 401)"),
        (400, "status 400: *** is bad"),
        (307, "redirects"),
        (200, "a web page"),
    ],
)
def test_a_refusal_is_final_and_told_once(sonde, server, status, told):
    kind = "text/html" if status == 200 else "text/plain"
    headers = {"Location": f"{server.url}/other", "Content-Type": kind}
    server.trouble = lambda _: (status, headers, f"{SECRET} is bad")
    options = [f"--push={server.url}", "--heap=exact", "--push-interval=30m"]
    outcome = sonde.record(["sh", "-c", "sleep 0.05"], *options, env={"SONDE_PUSH_TOKEN": SECRET})
    first, last = outcome.run.stderr.splitlines()
    assert told in first and SECRET not in first
    bodies = [body for _, _, body in server.requests]
    assert len(set(bodies)) == len(bodies) > 1
    assert last == f"sonde: pushed 0 profiles; {len(bodies)} refused"


def test_basic_credentials_reach_the_server_and_nothing_else(sonde, server):
    (sonde.directory / "password").write_bytes(f"\ufeff {SECRET}\r\n\r\n".encode())
    env = {
        "SONDE_PUSH_USER": "user-xyzzy",
        "SONDE_PUSH_PASSWORD_FILE": "password",
        "SONDE_PUSH_TENANT": "team-xyzzy\n",
    }
    server.prefix = "/profiles"
    options = [f"--push={server.url}/profiles/ingest/", "-o", "/dev/null", *HEAP_ONLY]
    outcome = sonde.record(BRIEF, *options, env=env).run
    assert outcome.stdout.count("HOME=") == 2 and "xyzzy" not in outcome.stdout + outcome.stderr
    ((_, headers, _),) = server.requests
    pair = base64.b64encode(f"user-xyzzy: {SECRET}".encode()).decode()
    assert (headers["Authorization"], headers["X-Scope-OrgID"]) == (f"Basic {pair}", "team-xyzzy")
    assert server.taken


def start_with_tls(sonde, server, client_certificate):
    """Returns the options that reach it. Its own cert and key will do for a client too."""
    cert, key = sonde.directory / "cert", sonde.directory / "key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    sonde.run([*request.split(), *names, "-keyout", key, "-out", cert])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    context.load_verify_locations(cert)
    context.verify_mode = client_certificate
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.start()
    return [f"--push={server.url.replace('http', 'https')}", "--tls-ca=cert", *HEAP_ONLY]


def test_a_client_certificate_is_shown_to_the_server(sonde, idle_server):
    server, shown = idle_server, []
    options = start_with_tls(sonde, server, ssl.CERT_OPTIONAL)
    server.trouble = lambda handler: shown.append(handler.connection.getpeercert())
    sonde.record(BRIEF, *options)
    sonde.record(BRIEF, *options, "--tls-cert=cert", "--tls-key=key")
    assert [each and each["subject"] for each in shown] == [None, ((("commonName", "test"),),)]


def test_a_retry_over_tls_has_the_renewed_token(sonde, idle_server):
    server = idle_server
    options = start_with_tls(sonde, server, ssl.CERT_NONE)
    token = sonde.directory / "token"
    token.write_text("old\n")

    def fail_once(_):
        if len(server.requests) == 1:
            token.write_text("new")
            return 503, {}, ""

    server.trouble = fail_once
    sonde.record(BRIEF, *options, env={"SONDE_PUSH_TOKEN_FILE": "token"})
    sent = [headers["Authorization"] for _, headers, _ in server.requests]
    assert sent == ["Bearer old", "Bearer new"] and server.taken


def test_wrong_settings_fail_before_the_program_starts(sonde, server):
    push = f"--push={server.url}"
    many = [f"--label=n{i}=v" for i in range(24)]
    cases = [
        (["--service=x"], {}, "--service needs --push"),
        (["--push=localhost:4040"], {}, "http or https URL"),
        ([push.replace("//", f"//me:{SECRET}@")], {}, "SONDE_PUSH_PASSWORD"),
        ([f"{push}/?token={SECRET}"], {}, "without ? or #"),
        ([push, "--push-interval=10ms"], {}, "--push-interval"),
        ([push, "--service="], {}, "--service"),
        ([push, "--label=zone"], {}, "not NAME=VALUE"),
        ([push, "--label=a-b=c"], {}, "not a name"),
        ([push, "--label=__name__=c"], {}, "not a name"),
        ([push, "--label=a=" + "x" * 2049], {}, "1 to 2048 bytes"),
        ([push, "--label=a=1", "--label=a=2"], {}, "given twice"),
        ([push, *many], {}, "at most 23"),
        ([push, "--tls-ca=missing"], {}, "No such file"),
        ([push, "--tls-key=/dev/null"], {}, "--tls-key needs --tls-cert"),
        ([push, "--frequency=0", "--heap=off", "--waits=off"], {}, "nothing to send"),
        ([push], {"TOKEN": f"{SECRET}\r\nX-Other: 1"}, "one line"),
        ([push], {"TOKEN_FILE": SECRET}, "No such file"),
        ([push], {"TOKEN_FILE": "/dev/null"}, "empty"),
        ([push], {"TOKEN_FILE": "/dev/zero"}, "longer than"),
        ([push], {"TOKEN": SECRET, "TOKEN_FILE": "x"}, "not both"),
        ([push], {"TOKEN": SECRET, "USER": "me", "PASSWORD": SECRET}, "not both kinds"),
        ([push], {"PASSWORD": SECRET}, "need each other"),
        ([push], {"TENANT": "a/b"}, "a tenant is"),
    ]
    for options, variables, cause in cases:
        env = {f"SONDE_PUSH_{name}": value for name, value in variables.items()}
        outcome = sonde.run(sonde.recorder(["echo", "ran"], *options), status=None, env=env)
        assert outcome.status in (1, 2) and not outcome.stdout, options
        assert cause in outcome.stderr and SECRET not in outcome.stderr
    assert not server.requests and not sonde.trace.path.exists()
