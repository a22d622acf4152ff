"""A client for what `sonde web` and `sonde record --listen` serve."""

import http.client
import json
import re
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from support import wait_until


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Served:
    """A command that serves, once it has printed its URL."""

    def __init__(self, running):
        def printed_url():
            has_ended = running.process.poll() is not None
            errors = running.errors.read_text(errors="replace")
            found = re.search(r"http://\S+(?=\n)", errors)
            assert found or not has_ended, errors
            return found

        self.running = running
        self.url = wait_until(printed_url)[0]
        parts = urlsplit(self.url)
        self.host, self.port, self.authority = parts.hostname, parts.port, parts.netloc
        self.token = parse_qs(parts.query).get("token", [None])[0]

    def request(self, target, headers=None, method="GET"):
        """Sends only what it is given: no token."""
        connection = http.client.HTTPConnection(self.host, self.port)
        try:
            connection.request(method, target, headers=headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, **options):
        target = f"{path}?{urlencode(options, doseq=True)}" if options else path
        return self.request(target, {"Authorization": f"Bearer {self.token}"})

    def api(self, verb, **options):
        reply = self.get(f"/api/{verb}", **options)
        assert reply.status == 200, reply.text
        return reply.json


def serve(sonde, *arguments, **how):
    return Served(sonde.start([sonde.path, "web", "--no-browser", *arguments], **how))
