"""Presigns S3 requests with botocore, for the pooled HTTP client to send."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from platform_core.errors import LoginError, format_error
from sst_platform.archives.settings import S3Settings
from sst_platform.archives.signed import Rejection, SignedUrl, Signer, parse_s3_error_field

AwsCredentials = Mapping[str, str]  # botocore's keyword arguments, such as aws_access_key_id

S3_REMEDIATION = "Check the AWS_* variables, or give the source a key, or anonymous = true, under [sst.s3]."


class Presigner:
    def __init__(
        self, settings: S3Settings, fetch_credentials: Callable[[], AwsCredentials] | None = None
    ) -> None:
        """If `fetch_credentials` is given, the store's `AWS_*` credentials and endpoint are ignored."""
        self._settings, self._fetch_credentials = settings, fetch_credentials
        self._region = settings.region
        self._client: Any = None
        self._lock = threading.Lock()

    def create_object_signer(self, url: str) -> Signer:
        """Return a signer of GET requests for the `s3://` object `url`. It raises `LoginError` on failure."""
        bucket, _, key = url.removeprefix("s3://").partition("/")
        params = {"Bucket": bucket, "Key": key}

        def sign_request(rejection: Rejection | None) -> SignedUrl:
            from botocore.exceptions import BotoCoreError, ClientError

            try:
                client = self._get_client(rejection)
                return SignedUrl(client.generate_presigned_url("get_object", params), signer=client)
            except (BotoCoreError, ClientError) as error:
                raise LoginError(
                    f"Cannot sign a request to S3: {format_error(error)}. {S3_REMEDIATION}"
                ) from None

        return sign_request

    def _get_client(self, rejection: Rejection | None) -> Any:
        with self._lock:
            if rejection and rejection.signed_url.signer is self._client:
                response, self._client = rejection.response, None
                bucket_region = response.headers.get("x-amz-bucket-region") or parse_s3_error_field(
                    response, "Region"
                )
                self._region = bucket_region or self._region
            if self._client is None:
                self._client = self._create_client()
            return self._client

    def _create_client(self) -> Any:
        from botocore import UNSIGNED
        from botocore.config import Config
        from botocore.session import Session

        settings = self._settings
        credentials: dict[str, str] = {}
        if self._fetch_credentials:
            credentials.update(self._fetch_credentials())
        elif settings.access_key_id and settings.secret_access_key:
            credentials.update(
                aws_access_key_id=settings.access_key_id,
                aws_secret_access_key=settings.secret_access_key.get_secret_value(),
            )
        config = Config(
            signature_version=UNSIGNED if settings.anonymous and not credentials else "s3v4",
            ignore_configured_endpoint_urls=True if self._fetch_credentials else None,
        )
        return Session(profile=settings.profile).create_client(
            "s3", region_name=self._region, endpoint_url=settings.endpoint_url, config=config, **credentials
        )
