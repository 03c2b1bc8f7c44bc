"""The HTTP client: pooled, with timeouts, size limits and per-request retries."""

import math
import time
from collections.abc import Callable, Container, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec
import urllib3
from isal import isal_zlib
from urllib3 import exceptions

from platform_core.errors import (
    CoveError,
    ErrorCode,
    HttpStatusError,
    ProxyError,
    TransientError,
    UnreachableError,
    format_error,
)
from platform_core.http.connections import TunnelError, create_pool
from platform_core.http.proxies import Proxy, find_proxy
from platform_core.http.request_limit import RequestLimit
from platform_core.retries import MAX_RETRY_AFTER_SECONDS, RetryPolicy, Timeouts, call_with_retries
from platform_core.text import redact_secrets
from platform_core.transfer_clock import TRANSFER_CLOCK

Parsed = TypeVar("Parsed")

MAX_RESPONSE_BYTES = 256_000_000  # compressed or decompressed; a full season's schedule is 3.2 MB
# Less than this in `timeouts.request` is a stall. By default 64 connections pass it on 35 kbit/s in all.
MIN_PROGRESS_BYTES = 4096
_TRANSIENT_STATUSES = {408, 425, 429, *range(500, 600)}


@dataclass(frozen=True, slots=True)
class HttpResponse:
    url: str  # without its query, so that it is safe to log
    status: int
    headers: Mapping[str, str]
    body: bytes
    gzipped: bytes | None  # the body as sent, where the server compressed it
    is_truncated: bool = False  # see `allow_truncated` of `Http.get`
    proxy: Proxy | None = None  # set where a proxy may have generated the response

    def json(self, response_type: type[Parsed]) -> Parsed:
        """Decode the body as `response_type`.

        Raises TransientError if it is not JSON, and CoveError if it does not match the type.
        """
        try:
            return msgspec.json.decode(self.body, type=response_type)
        except msgspec.ValidationError as error:
            raise CoveError(
                f"{self.url} sent JSON with an unexpected schema: {error}", code=ErrorCode.INVALID_RESPONSE
            ) from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise TransientError(f"{self.url} sent a body that is truncated or not JSON") from None
        except RecursionError:
            raise CoveError(
                f"{self.url} sent JSON that is nested too deeply to decode", code=ErrorCode.INVALID_RESPONSE
            ) from None


class Http:
    """A thread-safe HTTP client. At most `connections` requests to a host are in flight.

    With `lock_directory`, that limit is the total for all clients, in any process, that name the directory.
    """

    def __init__(
        self,
        policy: RetryPolicy,
        timeouts: Timeouts,
        connections: int = 8,
        *,
        lock_directory: Path | None = None,
    ) -> None:
        self._hold_slot: Callable[[], AbstractContextManager[None]] = (
            RequestLimit(lock_directory, connections).hold_slot if lock_directory else nullcontext
        )
        self._policy, self._timeouts, self._connections = policy, timeouts, connections
        self._pools: dict[str, tuple[urllib3.PoolManager, Proxy | None]] = {}
        self._progress_at = -math.inf

    def get(
        self,
        url: str,
        parse: Callable[[HttpResponse], Parsed],
        *,
        params: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        allowed_statuses: Container[int] = (),
        max_bytes: int = MAX_RESPONSE_BYTES,
        allow_truncated: bool = False,
    ) -> Parsed:
        """GET `url` and return `parse(response)`. The request is retried if `parse` raises `TransientError`.

        `parse` receives 2xx responses and the statuses in `allowed_statuses`; other statuses raise, as does a
        body of over `max_bytes` bytes. Redirects are never followed, so that no header reaches a host that
        the caller did not name. With `allow_truncated`, a 206 body that is interrupted after at least
        `MIN_PROGRESS_BYTES` reaches `parse` with `is_truncated` set, so that the caller can request the rest.
        """
        full_url = f"{url}?{urlencode(params)}" if params else url
        request_headers = {"User-Agent": "cove", "Accept-Encoding": "gzip", **(headers or {})}

        def attempt_request() -> Parsed:
            with self._hold_slot():
                response = self._send_request(full_url, request_headers, max_bytes, allow_truncated)
            return parse(_check_status(response, allowed_statuses))

        return call_with_retries(self._policy, attempt_request)

    def _send_request(
        self, url: str, headers: dict[str, str], max_bytes: int, allow_truncated: bool
    ) -> HttpResponse:
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        display_url = origin + parts.path
        pool, proxy = self._get_pool(origin)
        blocks: list[bytes] = []
        is_truncated = False
        try:
            response = pool.urlopen(
                "GET",
                url,
                headers=headers,
                timeout=self._get_timeout(),
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            try:
                self._read_body(response, blocks, display_url, max_bytes)
            except BaseException as error:
                response.close()
                is_truncated = (
                    allow_truncated
                    and isinstance(error, exceptions.HTTPError | OSError | TransientError)
                    and response.status == 206
                    and sum(map(len, blocks)) >= MIN_PROGRESS_BYTES
                )
                if not is_truncated:
                    raise
            finally:
                response.release_conn()
        except (exceptions.HTTPError, OSError, TunnelError) as error:
            raise self._translate_error(error, origin, display_url, proxy) from None
        if proxy and response.status == 407:
            raise proxy.create_login_error()
        body, gzipped = b"".join(blocks), None
        if body and response.headers.get("Content-Encoding") == "gzip":
            body, gzipped = _decompress_body(body, display_url, max_bytes), body
        # Within a tunnel, only the server can have responded.
        forwarding_proxy = proxy if parts.scheme == "http" else None
        return HttpResponse(
            display_url, response.status, response.headers, body, gzipped, is_truncated, forwarding_proxy
        )

    def _read_body(
        self, response: urllib3.BaseHTTPResponse, blocks: list[bytes], display_url: str, max_bytes: int
    ) -> None:
        """Append the body to `blocks`, which keeps what arrived before an error."""
        started_at = progress_at = time.monotonic()
        size = size_at_progress = 0
        while block := response.read1(1 << 20, decode_content=False):
            blocks.append(block)
            size += len(block)
            if size + (response.length_remaining or 0) > max_bytes:
                raise CoveError(
                    f"{display_url} sent more than the limit of {max_bytes:,} bytes",
                    code=ErrorCode.SIZE_LIMIT,
                )
            now = time.monotonic()
            if size - size_at_progress >= MIN_PROGRESS_BYTES:
                TRANSFER_CLOCK.record_progress(progress_at)
                self._progress_at = progress_at = now
                size_at_progress = size
            elif now - progress_at > self._timeouts.request and response.length_remaining != 0:
                raise TransientError(
                    f"{display_url} timed out: under {MIN_PROGRESS_BYTES:,} bytes arrived "
                    f"in {self._timeouts.request:g} s (timeouts.request)"
                )
            if response.length_remaining is None and now - started_at > self._timeouts.day:
                raise CoveError(
                    f"{display_url} sent a body with no Content-Length that did not end "
                    f"in {self._timeouts.day:g} s (timeouts.day)",
                    code=ErrorCode.DAY_TIMEOUT,
                )

    def _get_timeout(self) -> urllib3.Timeout:
        connect_seconds, request_seconds = self._timeouts.connect, self._timeouts.request
        if time.monotonic() - self._progress_at < request_seconds:
            # On a saturated link, a handshake queues behind this client's own downloads.
            connect_seconds = max(connect_seconds, request_seconds)
        return urllib3.Timeout(connect=connect_seconds, read=request_seconds)

    def _get_pool(self, origin: str) -> tuple[urllib3.PoolManager, Proxy | None]:
        if origin not in self._pools:
            proxy = find_proxy(origin)
            self._pools.setdefault(origin, (create_pool(proxy, self._connections), proxy))
        return self._pools[origin]

    def _translate_error(
        self, error: Exception, origin: str, display_url: str, proxy: Proxy | None
    ) -> CoveError:
        cause = format_error(error.__cause__ or error)
        if proxy and isinstance(error, TunnelError):
            if "failed: 407" in cause:
                return proxy.create_login_error()
            return ProxyError(f"The {proxy} did not open a tunnel to {origin}: {cause}")
        if proxy and isinstance(error, exceptions.ProxyError):
            cause = format_error(error.original_error.__cause__ or error.original_error)
            return ProxyError(f"Cannot use the {proxy}: {cause}")
        route = f" through the {proxy}" if proxy else ""
        if isinstance(error, exceptions.ConnectTimeoutError | exceptions.SSLError):
            return UnreachableError(f"Cannot reach {origin}{route}: {cause}")
        if isinstance(error, exceptions.LocationValueError):
            return CoveError(f"{display_url} is not an http:// or https:// URL", code=ErrorCode.USAGE)
        if isinstance(error, exceptions.ReadTimeoutError):
            return TransientError(f"{display_url}{route} timed out (timeouts.request)")
        return TransientError(f"{display_url}{route} was interrupted ({type(error).__name__})")


def _decompress_body(gzipped: bytes, display_url: str, max_bytes: int) -> bytes:
    decompressor = isal_zlib.decompressobj(wbits=31)
    try:
        body: bytes = decompressor.decompress(gzipped, max_bytes + 1)
    except isal_zlib.error:  # type: ignore[misc]  # its stub types the class as an instance
        body = b""
    if len(body) > max_bytes:
        raise CoveError(
            f"{display_url} sent a body that decompresses past the limit of {max_bytes:,} bytes",
            code=ErrorCode.SIZE_LIMIT,
        )
    if not decompressor.eof:
        raise TransientError(f"{display_url} sent a compressed body that is truncated or corrupt")
    return body


def _check_status(response: HttpResponse, allowed_statuses: Container[int]) -> HttpResponse:
    if 200 <= response.status < 300 or response.status in allowed_statuses:
        return response
    message = f"{response.url} returned {response.status}"
    if response.proxy:
        message = f"The {response.proxy} or {message}"
    if response.status in _TRANSIENT_STATUSES:
        retry_after = _parse_retry_after(response)
        if retry_after > MAX_RETRY_AFTER_SECONDS:
            message += f" with a Retry-After of over {MAX_RETRY_AFTER_SECONDS} s; try again later"
        raise TransientError(message, retry_after)
    if "Location" in response.headers:
        message += f", a redirect to {redact_secrets(response.headers['Location'])}"
    raise HttpStatusError(message, response.status)


def _parse_retry_after(response: HttpResponse) -> float:
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        return 0
