"""A threaded HTTP server on a free loopback port: the base class of the simulated services."""

import sys
import threading
from abc import ABC, abstractmethod
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit


class ServerRequest(NamedTuple):
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes


class ServerResponse(NamedTuple):
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()


class LoopbackServer(ABC):
    """A context manager that serves HTTP at `origin`."""

    @abstractmethod
    def handle_request(self, request: ServerRequest) -> ServerResponse | None:
        """Return the response to `request`, or None to drop the connection. Runs in a thread."""

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.owner = None  # Keep-alive connections outlive the listening socket.
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    owner: LoopbackServer | None
    request_queue_size = 64

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # Clients may disconnect.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url, owner = urlsplit(self.path), self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = ServerRequest(unquote(url.path), dict(parse_qsl(url.query)), self.headers, body)
        response = owner.handle_request(request) if owner else None
        if response is None:
            self.close_connection = True
            return
        self.send_response(response.status)
        for header in (*response.headers, ("Content-Length", str(len(response.body)))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(response.body)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Suppress the access log."""
