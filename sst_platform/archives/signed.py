"""Reads byte ranges through a signed URL, which is created once per file and renewed when rejected.

S3 and Earthdata HTTPS share this code. A botocore call per range would cost more than decompressing it.
"""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from platform_core.errors import CoveError, HttpStatusError, ProxyError, TransientError
from platform_core.http.client import Http, HttpResponse
from sst_platform.archives.granules import FileChangedError, Granule
from sst_platform.archives.settings import ArchiveSettings

# S3 returns 400 for expired credentials, and 301 or 400 for a wrong region.
REJECTED_STATUSES = (301, 400, 401, 403)
MAX_RENEWALS = 2
MAX_ERROR_BODY_BYTES = 1_000_000
CONCURRENT_READS_PER_DAY = 8


@dataclass(frozen=True, eq=False, repr=False)
class SignedUrl:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    signer: object = None  # the client that signed `url`, to detect whether it has been replaced since


class Rejection(NamedTuple):
    signed_url: SignedUrl
    response: HttpResponse


Signer = Callable[[Rejection | None], SignedUrl]


def create_http_client(settings: ArchiveSettings) -> Http:
    return Http(settings.retries.request, settings.timeouts, CONCURRENT_READS_PER_DAY * settings.days_at_once)


def parse_s3_error_field(response: HttpResponse, name: str) -> str | None:
    """Return the text of the element `name` in an S3 error `response`, or None if it is absent."""
    match = re.search(rf"<{name}>([\w-]+)</{name}>", response.body[:4096].decode(errors="replace"))
    return match[1] if match else None


def reject_not_found(response: HttpResponse) -> None:
    """Raise `TransientError` if `response` is a 404, which NASA's front end returns for any S3 error."""
    if response.status == 404:
        raise TransientError(
            f"{response.url} returned HTTP 404, although the source lists it; try again later"
        )


class SignedResource:
    """A resource behind a renewable signed URL. Concurrently rejected threads share one renewal."""

    def __init__(
        self, http: Http, signer: Signer, remediation: str, error_type: type[CoveError] = CoveError
    ) -> None:
        self._http, self._signer, self._remediation, self._error_type = http, signer, remediation, error_type
        self._signed_url: SignedUrl | None = None
        self._lock = threading.Lock()

    def get(
        self,
        validate: Callable[[HttpResponse], None],
        headers: Mapping[str, str],
        max_bytes: int,
        *,
        allow_truncated: bool = False,
    ) -> HttpResponse:
        """GET the resource with `headers`, reading at most `max_bytes` bytes, and return the response.

        `validate` receives 2xx and 404 responses, and raises `TransientError` to retry. A rejection after
        `MAX_RENEWALS` renewals raises `error_type`, or `ProxyError` if a proxy may have sent it.
        """

        def validate_unless_rejected(response: HttpResponse) -> HttpResponse:
            if response.status not in REJECTED_STATUSES:
                validate(response)
            return response

        rejection = None
        for _ in range(1 + MAX_RENEWALS):
            with self._lock:
                if self._signed_url is None or (rejection and rejection.signed_url is self._signed_url):
                    self._signed_url = self._signer(rejection)
                signed_url = self._signed_url
            request_headers = {**signed_url.headers, **headers}
            response = self._http.get(
                signed_url.url,
                validate_unless_rejected,
                headers=request_headers,
                allowed_statuses=(*REJECTED_STATUSES, 404),
                max_bytes=max_bytes,
                allow_truncated=allow_truncated,
            )
            if response.status not in REJECTED_STATUSES:
                return response
            rejection = Rejection(signed_url, response)
        cause = parse_s3_error_field(response, "Code") or response.status
        if response.proxy and cause == response.status:  # an error from S3 itself has a Code element
            raise ProxyError(f"The {response.proxy} or {response.url} returned HTTP {response.status}")
        raise self._error_type(f"{response.url} was rejected ({cause}). {self._remediation}")


class RemoteFile:
    def __init__(self, granule: Granule, resource: SignedResource, etag: str | None = None) -> None:
        """Every response must match `etag` or, if it is None, the ETag of the first response."""
        granule.require_usable()
        self._granule, self._resource, self.size = granule, resource, granule.size
        self._etag = etag
        self._lock = threading.Lock()

    def read(self, start: int, stop: int) -> bytes:
        """Return the bytes from `start` to `stop`. A truncated range resumes with its retry count reset."""
        stop, parts = min(stop, self.size), []
        while start < stop:
            parts.append(self._request_range(start, stop))
            start += len(parts[-1])
        return b"".join(parts)

    def _request_range(self, start: int, stop: int) -> bytes:
        """Return the bytes from `start` to `stop`, or a non-empty prefix of them."""
        headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        max_bytes = stop - start + MAX_ERROR_BODY_BYTES
        try:
            response = self._resource.get(
                partial(self._check_range, start, stop), headers, max_bytes, allow_truncated=True
            )
        except HttpStatusError as error:
            if error.status == 416:  # the range is past the end of a shorter file
                raise FileChangedError.from_granule(self._granule) from None
            raise
        etag = (response.headers.get("ETag") or response.headers.get("Last-Modified", "")).strip('"')
        with self._lock:
            self._etag = self._etag or etag
        if etag != self._etag or response.headers["Content-Range"] != f"bytes {start}-{stop - 1}/{self.size}":
            raise FileChangedError.from_granule(self._granule)
        return response.body

    def _check_range(self, start: int, stop: int, response: HttpResponse) -> None:
        reject_not_found(response)
        end = start + len(response.body)
        expected_range_prefix = (
            f"bytes {start}-" if response.is_truncated and end <= stop else f"bytes {start}-{end - 1}/"
        )
        if not (
            response.body and response.headers.get("Content-Range", "").startswith(expected_range_prefix)
        ):
            content_type = response.headers.get("Content-Type", "no Content-Type")
            raise TransientError(
                f"{response.url} sent {len(response.body):,} bytes ({content_type}) "
                "instead of the requested range"
            )
