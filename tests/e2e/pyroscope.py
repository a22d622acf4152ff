"""A loopback stand-in for Pyroscope's push route, with its default rules and limits.

It is stricter than the server: what that would cut, leave out or count twice is a violation too.
"""

import base64
import gzip
import json
import re
import threading
import time
import uuid
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROUTE = "/push.v1.PusherService/Push"
TYPES = {
    "process_cpu": ["samples:count:cpu:nanoseconds", "cpu:nanoseconds:cpu:nanoseconds"],
    "memory": [
        "alloc_objects:count:space:bytes",
        "alloc_space:bytes:space:bytes",
        "inuse_objects:count:space:bytes",
        "inuse_space:bytes:space:bytes",
    ],
    "block": ["contentions:count:contentions:count", "delay:nanoseconds:contentions:count"],
}
BURST_BYTES = 2 << 20
HANG = "hang"


def read_varint(data, at):
    number = shift = 0
    while data[at] & 128:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return number | data[at] << shift, at + 1


def numbers(data):
    if data.isascii():
        return list(data)
    result, at = [], 0
    while at < len(data):
        number, at = read_varint(data, at)
        result.append(number)
    return result


def fields(data):
    """The values of a protocol buffer message, as a list for each field number."""
    result, at = defaultdict(list), 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if tag & 7 == 2:
            end = at + value
            value, at = data[at:end], end
        result[tag >> 3].append(value)
    return result


def check_labels(labels):
    assert len(labels) <= 30, "too many labels"
    assert len(dict(labels)) == len(labels), "a label is repeated"
    for name, value in labels:
        assert re.fullmatch("[a-zA-Z_][a-zA-Z0-9_]{0,1023}", name), name
        assert 0 < len(value.encode()) <= 2048, name


class Pushed:
    """A profile that has passed the checks. Its samples are (stack, labels, values)."""

    def __init__(self, body):
        (series,) = json.loads(body)["series"]
        (sample,) = series["samples"]
        self.id = uuid.UUID(sample["ID"])
        pairs = [(label["name"], label["value"]) for label in series["labels"]]
        self.labels = dict(pairs)
        self.name = self.labels["__name__"]
        assert self.labels["service_name"]
        assert self.labels["__delta__"] == "false", "allocations would be taken for totals"

        content = gzip.decompress(base64.b64decode(sample["rawProfile"], validate=True))
        assert len(content) + sum(len(a + b) for a, b in pairs) <= BURST_BYTES, "too large"
        profile = fields(content)
        assert all(len(text) <= 65535 for text in profile[6]), "a symbol is too long"
        self.texts = [text.decode() for text in profile[6]]
        period = self.type_of(*profile[11])
        assert [f"{self.type_of(each)}:{period}" for each in profile[1]] == TYPES[self.name]
        (self.time_ns,), self.duration_ns = profile[9], sum(profile[10])
        assert -600e9 < time.time_ns() - self.time_ns < 3600e9, "outside the ingestion window"

        assert 0 < len(profile[2]) <= 16000, "too many samples, or none"
        functions = {each[1][0]: self.texts[each[2][0]] for each in map(fields, profile[5])}
        self.locations = {
            each[1][0]: [functions[fields(line)[1][0]] for line in each[4]]
            for each in map(fields, profile[4])
        }
        self.samples = [self.read_sample(fields(each)) for each in profile[2]]
        for labels in {labels for _, labels, _ in self.samples}:
            check_labels([*pairs, *labels])

    def type_of(self, data):
        message = fields(data)
        return f"{self.texts[message[1][0]]}:{self.texts[message[2][0]]}"

    def read_sample(self, sample):
        ids, values = numbers(b"".join(sample[1])), numbers(sample[2][0])
        assert len(ids) <= 1000, "too deep"
        assert len(values) == len(TYPES[self.name]) and max(values) < 1 << 63, "negative"
        stack = tuple(name for each in ids for name in self.locations[each])[::-1]
        labels = [(self.texts[x[1][0]], self.texts[x[2][0]]) for x in map(fields, sample[3])]
        return stack, tuple(labels), values


def sums(profiles, column):
    result = Counter()
    for profile in profiles:
        for stack, _, values in profile.samples:
            result[stack] += values[column]
    return +result


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = self.server.receive(self, body)
        if answer == HANG:
            self.server.is_closing.wait()
            self.close_connection = True
            return
        status, headers, text = answer
        self.send_response(status)
        headers = {"Content-Type": "application/json", "Content-Length": len(text), **headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


class Pyroscope(ThreadingHTTPServer):
    """Refuses connections until it is started. `trouble` may answer a request in its place."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.prefix = ""
        self.trouble = lambda request: None
        self.requests, self.taken, self.violations = [], [], []
        self.is_closing = threading.Event()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])

    def start(self):
        self.server_activate()
        self.thread.start()
        return self

    def stop(self):
        self.is_closing.set()
        if self.thread.is_alive():
            self.shutdown()
        self.server_close()

    def receive(self, handler, body):
        self.requests.append((time.monotonic(), handler.headers, body))
        if answer := self.trouble(handler):
            return answer
        try:
            assert handler.path == self.prefix + ROUTE
            assert handler.headers["Content-Type"] == "application/json"
            profile = Pushed(body)
            times = [other.time_ns // 10**6 for other in self.of(profile.name)]
            assert not times or profile.time_ns // 10**6 > times[-1], "repeated or out of order"
        except Exception as error:
            self.violations.append(repr(error))
            return 400, {}, '{"code":"invalid_argument"}'
        self.taken.append(profile)
        return 200, {}, "{}"

    def of(self, name):
        return [profile for profile in self.taken if profile.name == name]
