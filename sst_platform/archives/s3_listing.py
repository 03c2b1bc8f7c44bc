"""Lists a bucket with s3fs, under the source's credentials, retry policy and timeouts."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from platform_core.errors import (
    CoveError,
    HttpStatusError,
    LoginError,
    ProxyError,
    TransientError,
    UnreachableError,
    UsageError,
    format_error,
)
from platform_core.retries import call_with_retries
from platform_core.storage.base import get_s3_response
from sst_platform.archives.presigning import S3_REMEDIATION
from sst_platform.archives.settings import ArchiveSettings
from sst_platform.archives.signed import REJECTED_STATUSES


class BucketLister:
    def __init__(self, settings: ArchiveSettings, bucket: str) -> None:
        self._settings, self._bucket = settings, bucket

    def iter_objects(self, prefix: str, start_after: str, page_size: int) -> Iterator[dict[str, Any]]:
        """Yield the ListObjectsV2 entries under `prefix` after the key `start_after`, in key order.

        Each page of `page_size` entries is requested on demand. Raises a CoveError if a request fails.
        """
        # s3fs's `find` has no StartAfter, and reads every page before it returns.
        pagination = {"StartAfter": start_after} if start_after else {}
        while True:
            fetch_page = partial(self._fetch_page, Prefix=prefix, MaxKeys=page_size, **pagination)
            page = call_with_retries(self._settings.retries.request, fetch_page)
            yield from page.get("Contents", [])
            if not (token := page.get("NextContinuationToken")):
                return
            pagination = {"ContinuationToken": token}

    @cached_property
    def _filesystem(self) -> Any:
        from s3fs import S3FileSystem

        s3, timeouts = self._settings.s3, self._settings.timeouts
        filesystem = S3FileSystem(
            anon=s3.anonymous and not s3.access_key_id,
            key=s3.access_key_id,
            secret=s3.secret_access_key.get_secret_value() if s3.secret_access_key else None,
            profile=s3.profile,
            endpoint_url=s3.endpoint_url,
            client_kwargs={"region_name": s3.region},
            config_kwargs={
                "connect_timeout": timeouts.connect,
                "read_timeout": timeouts.request,
                "retries": {"total_max_attempts": 1},
            },
            skip_instance_cache=True,
        )
        filesystem.retries = 1  # one attempt, so that only `retries.request` applies
        return filesystem

    def _fetch_page(self, **params: object) -> dict[str, Any]:
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.parsers import ResponseParserError

        try:
            page: dict[str, Any] = self._filesystem.call_s3("list_objects_v2", Bucket=self._bucket, **params)
        except ResponseParserError:
            page = {}
        except (OSError, BotoCoreError, ClientError) as error:
            # The next request then reads the credentials again, in case they were rotated.
            vars(self).pop("_filesystem", None)
            raise self._translate_error(error) from None
        # botocore parses any well-formed XML, such as a proxy's page, as an empty listing.
        if "IsTruncated" not in page:
            raise TransientError(f"s3://{self._bucket} sent a body that is truncated or not an S3 listing")
        return page

    def _translate_error(self, error: Exception) -> CoveError:
        from botocore import exceptions

        url, cause = f"s3://{self._bucket}", format_error(error)
        if isinstance(error, exceptions.ProxyConnectionError):
            return ProxyError(f"Cannot use the proxy (HTTPS_PROXY or HTTP_PROXY) for {url}: {cause}")
        if isinstance(error, exceptions.ReadTimeoutError):
            return TransientError(f"{url} timed out (timeouts.request)")
        if isinstance(error, exceptions.ConnectionError):
            return UnreachableError(f"Cannot reach {url}: {cause}")
        if isinstance(error, exceptions.ParamValidationError):
            return UsageError(f"{self._bucket!r} is not a valid bucket name (sst.source)")
        if isinstance(error, OSError) and (response := get_s3_response(error)):
            return self._translate_response(response)
        if isinstance(error, OSError | exceptions.HTTPClientError | exceptions.IncompleteReadError):
            return TransientError(f"{url} was interrupted ({type(error).__name__})")
        return LoginError(f"Cannot sign a request to S3: {cause}. {S3_REMEDIATION}")

    def _translate_response(self, response: dict[str, Any]) -> CoveError:
        url, metadata = f"s3://{self._bucket}", response["ResponseMetadata"]
        status = metadata["HTTPStatusCode"]
        if status == 404:
            return UsageError(f"There is no bucket {self._bucket} (sst.source)")
        if status == 407:
            return ProxyError(
                f"The proxy rejected the login for {url} (407); check HTTPS_PROXY or HTTP_PROXY"
            )
        if status in REJECTED_STATUSES:
            cause = response["Error"].get("Code") or status
            return CoveError(f"{url} was rejected ({cause}). {S3_REMEDIATION}")
        if status == 500:  # botocore also reports a 200 with malformed XML as this status
            return TransientError(
                f"{url} returned 500, or sent a body that is truncated or not an S3 listing"
            )
        if status in (408, 425, 429) or status >= 500:
            retry_after = metadata["HTTPHeaders"].get("retry-after", "")
            return TransientError(
                f"{url} returned {status}", float(retry_after) if retry_after.isdecimal() else 0
            )
        return HttpStatusError(f"{url} returned {status}", status)
