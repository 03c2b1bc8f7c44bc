"""A TCP proxy to a loopback server that records requests. Bytes are unchanged, so signatures stay valid."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import unquote

from tests.support.programs import LOOPBACK


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port):
        super().__init__((LOOPBACK, 0), _RelayHandler)
        self.target_port, self.url = port, f"http://{LOOPBACK}:{self.server_address[1]}"
        self.connections = []

    def find_matches(self, pattern):
        return [unquote(match) for sent in self.connections for match in re.findall(pattern, bytes(sent))]

    @property
    def requests(self):
        return self.find_matches(rb"((?:GET|HEAD|PUT|POST|DELETE) /\S*) HTTP/1\.1\r\n")


class _RelayHandler(BaseRequestHandler):
    def handle(self):
        self.server.connections.append(sent := bytearray())
        with socket.create_connection((LOOPBACK, self.server.target_port)) as target:
            threading.Thread(
                target=_forward_bytes, args=(target, self.request, bytearray()), daemon=True
            ).start()
            _forward_bytes(self.request, target, sent)


def _forward_bytes(source, target, captured):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            captured += data
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


@contextmanager
def run_relay(port):
    with Relay(port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
