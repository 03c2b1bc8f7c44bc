"""Granules in NASA's Earthdata Cloud, read over HTTPS or directly from S3."""

from collections.abc import Collection
from datetime import date, datetime
from functools import partial
from urllib.parse import urljoin

import msgspec

from platform_core.errors import LoginError
from platform_core.http.client import HttpResponse
from sst_platform.archives.catalogue import Catalogue
from sst_platform.archives.granules import Granule
from sst_platform.archives.login import EarthdataLogin
from sst_platform.archives.polling import ArchiveCursor
from sst_platform.archives.presigning import AwsCredentials, Presigner
from sst_platform.archives.settings import ArchiveSettings
from sst_platform.archives.signed import (
    Rejection,
    RemoteFile,
    SignedResource,
    SignedUrl,
    create_http_client,
    reject_not_found,
)

REGION = "us-west-2"


class _TemporaryCredentials(msgspec.Struct, rename="camel"):
    access_key_id: str
    secret_access_key: str
    session_token: str


class EarthdataArchive:
    """Requires a login even for CMR searches, since the granules are unreadable without one."""

    def __init__(self, settings: ArchiveSettings) -> None:
        self._settings, self._http = settings.earthdata, create_http_client(settings)
        self._catalogue = Catalogue(self._http, settings.earthdata)
        self._login = EarthdataLogin(self._http, settings)
        s3_settings = settings.s3.model_copy(update={"region": settings.s3.region or REGION})
        self._presigner = Presigner(s3_settings, self._fetch_temporary_credentials)

    def find_granules(self, days: Collection[date]) -> dict[date, Granule]:
        self._login.get_token()
        return self._catalogue.find_granules(days)

    def find_changes(self, cursor: str | None, now: datetime) -> tuple[list[Granule], str]:
        self._login.get_token()
        archive_cursor = ArchiveCursor.decode(cursor, self._settings.collection, now)
        listed_granules, is_complete = self._catalogue.find_revised(archive_cursor.since)
        return archive_cursor.record_listing(listed_granules, now, is_sweep_complete=is_complete)

    def probe(self) -> str:
        self._login.get_token()
        newest = self._catalogue.find_newest()
        self.open(newest).read(0, 1)
        return f"{self._settings.collection} ends at {newest.day}; read over {self._settings.access}"

    def open(self, granule: Granule) -> RemoteFile:
        if granule.url.startswith("s3://"):
            signer = self._presigner.create_object_signer(granule.url)
            remediation = (
                f'NASA allows S3 only from AWS {REGION}; elsewhere set sst.earthdata.access = "https".'
            )
            # LoginError, because the credentials cover the bucket: every other day would fail too.
            return RemoteFile(granule, SignedResource(self._http, signer, remediation, LoginError))
        signer = partial(self._resolve_redirect, granule.url)
        remediation = "Earthdata accepted the token but rejected the URL that it signed; try again later."
        return RemoteFile(granule, SignedResource(self._http, signer, remediation))

    def _resolve_redirect(self, url: str, _rejection: Rejection | None) -> SignedUrl:
        def parse_redirect(response: HttpResponse) -> SignedUrl:
            reject_not_found(response)
            if "Location" in response.headers:
                # The target URL is signed, so the token is not forwarded.
                return SignedUrl(urljoin(url, response.headers["Location"]))
            return SignedUrl(url, self._login.get_auth_header())

        return self._login.get(url, parse_redirect, {"Range": "bytes=0-0"}, extra_statuses=(404,))

    def _fetch_temporary_credentials(self) -> AwsCredentials:
        # earthaccess's get_s3_credentials returns an empty dict for every failure, even a transient 500.
        credentials = self._login.get(
            self._settings.s3_credentials, lambda response: response.json(_TemporaryCredentials), {}
        )
        return {f"aws_{name}": value for name, value in msgspec.structs.asdict(credentials).items()}
