"""urllib3 pools whose reads have deadlines, and whose proxy's failures are distinct from the server's."""

import http.client
import io
import os
import socket
import time
from typing import Any

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from platform_core.http.proxies import Proxy


class TunnelError(Exception):
    """A proxy did not complete CONNECT. Not an OSError, which urllib3 would report as the server's."""


class _DeadlineReader(io.RawIOBase):
    """A socket's timeout restarts with each byte, so alone it never ends a line that arrives slowly."""

    def __init__(self, stream: Any, timeout_seconds: float) -> None:
        self._stream, self._timeout_seconds = stream, timeout_seconds
        self.reset_deadline()

    def reset_deadline(self) -> None:
        self._deadline = time.monotonic() + self._timeout_seconds

    def readinto(self, buffer: Any) -> Any:
        if time.monotonic() > self._deadline:
            raise TimeoutError("timed out")
        return self._stream.readinto(buffer)

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._stream.close()
        super().close()


class _DeadlineResponse(http.client.HTTPResponse):
    """The headers, and then each `read1` with its chunk framing, must arrive within the socket's timeout."""

    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self._reader = _DeadlineReader(self.fp.detach(), sock.gettimeout() or float("inf"))
        self.fp = io.BufferedReader(self._reader)

    def read1(self, n: int = -1) -> bytes:
        self._reader.reset_deadline()
        return super().read1(n)


class _HttpConnection(HTTPConnection):
    response_class = _DeadlineResponse


class _HttpsConnection(HTTPSConnection):
    response_class = _DeadlineResponse

    def _tunnel(self) -> None:
        try:
            super()._tunnel()
        except (OSError, http.client.HTTPException) as error:
            raise TunnelError from error


class _HttpPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _HttpConnection


class _HttpsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _HttpsConnection


def create_pool(proxy: Proxy | None, max_connections: int) -> urllib3.PoolManager:
    """Return a blocking pool of `max_connections` per host, through `proxy` unless it is None."""
    pool = urllib3.ProxyManager(proxy.url, proxy_headers=proxy.headers) if proxy else urllib3.PoolManager()
    pool.pool_classes_by_scheme = {"http": _HttpPool, "https": _HttpsPool}
    pool.connection_pool_kw.update(
        maxsize=max_connections,
        block=True,
        retries=False,
        ca_certs=os.environ.get("REQUESTS_CA_BUNDLE") or certifi.where(),
    )
    return pool
