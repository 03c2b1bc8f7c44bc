"""A TCP relay on loopback that throttles or drops connections."""

import select
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

BLOCK_BYTES = 2048


class ThrottlingRelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, remaining_bytes = self.server, self.server.bytes_per_connection
        with socket.create_connection(relay.upstream) as upstream, suppress(ConnectionError):
            while remaining_bytes > 0:
                sender = select.select([self.request, upstream], [], [])[0][0]
                if not (block := sender.recv(min(BLOCK_BYTES, remaining_bytes))):
                    return
                if sender is self.request:
                    upstream.sendall(block)
                    continue
                with relay.lock:  # all connections share the bandwidth
                    relay.idle_at = max(relay.idle_at, time.monotonic()) + len(block) / relay.bytes_per_second
                    delay = relay.idle_at - time.monotonic()
                    relay.sent_bytes += len(block)
                time.sleep(max(0, delay))
                self.request.sendall(block)
                remaining_bytes -= len(block)
            relay.on_disconnect()


@contextmanager
def relay_downloads(earthdata_server, *, bytes_per_second=10**9, bytes_per_connection=10**9):
    """Route the URLs that `earthdata_server` returns through a relay."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ThrottlingRelayHandler) as relay:
        relay.socket.listen(128)
        relay.daemon_threads, relay.upstream = (
            True,
            ("127.0.0.1", int(earthdata_server.origin.rpartition(":")[2])),
        )
        relay.bytes_per_second, relay.bytes_per_connection = bytes_per_second, bytes_per_connection
        relay.lock, relay.idle_at, relay.sent_bytes = threading.Lock(), 0, 0
        relay.on_disconnect = lambda: None
        earthdata_server.origin = f"http://127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay
        relay.shutdown()
