"""A webhook and an SMTP server on loopback. Each records (title, body) pairs, and can simulate an outage."""

import email
import email.policy
import json

from aiosmtpd.controller import Controller

from cove.demo.loopback import LoopbackServer, ServerResponse
from tests.support.programs import find_free_ports

SECRET = "T0PSECRETHOOK"


class Receiver:
    def __init__(self):
        self.is_down, self.rejected_count, self.messages = False, 0, []

    @property
    def titles(self):
        return [title for title, _ in self.messages]


class Webhook(Receiver, LoopbackServer):
    heartbeat_count = 0

    @property
    def url(self):
        return f"{self.origin.replace('http', 'json')}/hook/{SECRET}"

    def handle_request(self, request):
        if request.path.startswith("/beat"):
            self.heartbeat_count += 1
        elif self.is_down:
            self.rejected_count += 1
        else:
            payload = json.loads(request.body)
            self.messages.append((payload.get("title"), payload.get("message", request.body.decode())))
        return ServerResponse(503) if self.is_down else ServerResponse(200, b"ok")


class MailServer(Receiver):
    def __enter__(self):
        [port] = find_free_ports(1)
        self._server = Controller(self, hostname="127.0.0.1", port=port, server_hostname="localhost")
        self._server.start()
        self.url = f"mailto://127.0.0.1:{self._server.port}?from=cove@example.com&to=oncall@example.com"
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        if self.is_down:
            self.rejected_count += 1
            return "451 Try again later"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.messages.append((message["Subject"], message.get_body(("plain",)).get_content()))
        return "250 OK"
