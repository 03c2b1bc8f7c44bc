"""Searches for a collection's granules in CMR, NASA's catalogue."""

from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from urllib.parse import unquote, urlsplit

import msgspec

from platform_core.days import group_date_ranges
from platform_core.errors import TransientError, UsageError
from platform_core.http.client import Http, HttpResponse
from sst_platform.archives.granules import Granule, parse_granule_day
from sst_platform.archives.polling import ListedGranule
from sst_platform.archives.settings import EarthdataSettings

PAGE_SIZE = 2000  # CMR's maximum
# A revision this long after the file's production time is a metadata edit, often of an entire collection.
MAX_INGEST_DELAY = timedelta(days=30)


class _Checksum(msgspec.Struct, rename="pascal"):
    value: str


class _FileMetadata(msgspec.Struct, rename="pascal"):
    name: str
    size_in_bytes: int | None = None
    size: float = 0
    size_unit: str = ""
    checksum: _Checksum | None = None

    @property
    def size_bytes(self) -> int:
        # PO.DAAC's "MB" is the exact byte count divided by 2**20.
        return self.size_in_bytes or (round(self.size * 2**20) if self.size_unit == "MB" else 0)


class _DataGranule(msgspec.Struct, rename="pascal"):
    archive_and_distribution_information: list[_FileMetadata] = []
    production_date_time: datetime | None = None


class _RelatedUrl(msgspec.Struct, rename={"url": "URL", "url_type": "Type"}):
    url: str
    url_type: str


class _Umm(msgspec.Struct, rename={"name": "GranuleUR", "data": "DataGranule", "urls": "RelatedUrls"}):
    name: str
    data: _DataGranule = msgspec.field(default_factory=_DataGranule)
    urls: list[_RelatedUrl] = []


class _Meta(msgspec.Struct, rename="kebab"):
    concept_id: str
    revision_date: datetime


class _Record(msgspec.Struct):
    meta: _Meta
    umm: _Umm


class _Page(msgspec.Struct):
    hits: int
    items: list[_Record]


class Catalogue:
    def __init__(self, http: Http, settings: EarthdataSettings) -> None:
        self._http, self._settings = http, settings
        self._url = f"{settings.cmr}/granules.umm_json"

    def find_granules(self, days: Collection[date]) -> dict[date, Granule]:
        """Return the granule of each of `days` that has one.

        If CMR returns fewer records than its hit count, the missing days get transient placeholders. Raises
        `UsageError` if the collection has no granules.
        """
        requested_days, granules = set(days), {}
        for first_day, last_day in group_date_ranges(requested_days, max_gap_days=100):
            # CMR matches any overlap, so it also returns adjacent days. The latest revision of a day wins.
            records, hit_count = self._search_records(
                {"temporal": f"{first_day}T00:00:00Z,{last_day}T23:59:59Z"}
            )
            for record in sorted(records, key=lambda record: record.meta.revision_date):
                if (granule := self._parse_granule(record)) and granule.day in requested_days:
                    granules[granule.day] = granule
            if len(records) < hit_count:
                problem = (
                    f"CMR counts {hit_count} granules but returned {len(records)}, "
                    "so this day's may exist; try again later"
                )
                for day in requested_days - granules.keys():
                    if first_day <= day <= last_day:
                        granules[day] = Granule.create_placeholder(day, problem, is_transient=True)
        if requested_days and not granules:
            self.find_newest()  # raises for an unknown collection, which CMR reports only as 0 hits
        return granules

    def find_revised(self, since: datetime) -> tuple[list[ListedGranule], bool]:
        """Return the granules revised from `since` onwards, and whether CMR returned every hit."""
        listed_granules = []
        records, hit_count = self._search_records(
            {"revision_date[]": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ},"}
        )
        for record in records:
            revised_at, produced_at = record.meta.revision_date, record.umm.data.production_date_time
            is_new_content = not produced_at or revised_at.date() - produced_at.date() < MAX_INGEST_DELAY
            if is_new_content and (granule := self._parse_granule(record)):
                listed_granules.append(ListedGranule(record.meta.concept_id, revised_at, granule))
        return listed_granules, len(records) >= hit_count

    def find_newest(self) -> Granule:
        """Return the collection's newest granule.

        Raises `UsageError` if there is none, and `TransientError` if CMR reports hits but returns no records.
        """
        params = {"short_name": self._settings.collection, "sort_key": "-start_date", "page_size": 5}
        page, _ = self._http.get(self._url, _parse_page, params=params)
        for record in page.items:
            if granule := self._parse_granule(record):
                return granule
        if page.hits and not page.items:
            raise TransientError(f"CMR counts {page.hits} granules but returned 0; try again later")
        raise UsageError(
            f"CMR has no GHRSST L4 granules in {self._settings.collection}; check sst.earthdata.collection."
        )

    def _search_records(self, filters: dict[str, str]) -> tuple[list[_Record], int]:
        """Return the records and CMR's hit count, which exceeds their number during a republish."""
        params = {"short_name": self._settings.collection, "page_size": PAGE_SIZE, **filters}
        records: dict[str, _Record] = {}
        headers: dict[str, str] = {}
        while True:  # a page with fewer than PAGE_SIZE records is not necessarily the last
            page, search_after = self._http.get(self._url, _parse_page, params=params, headers=headers)
            previous_count = len(records)
            records.update((item.meta.concept_id, item) for item in page.items)
            if not (search_after and previous_count < len(records) < page.hits):
                return list(records.values()), page.hits
            headers = {"CMR-Search-After": search_after}

    def _parse_granule(self, record: _Record) -> Granule | None:
        name = record.umm.name.removesuffix(".nc") + ".nc"
        if not (day := parse_granule_day(name)):
            return None
        # A record's lists are unordered, and its .md5 file often comes first.
        data = record.umm.data
        file = next((file for file in data.archive_and_distribution_information if file.name == name), None)
        urls = {link.url_type: link.url for link in record.umm.urls if unquote(link.url).endswith(f"/{name}")}
        url = urls.get("GET DATA")
        if self._settings.access == "s3":
            # Older records have no S3 link; the HTTPS path is the bucket and key.
            url = urls.get("GET DATA VIA DIRECT ACCESS") or (url and f"s3:/{unquote(urlsplit(url).path)}")
        if not (url and file and file.size_bytes):
            return Granule(day, name, "", 0, "unusable", f"CMR's record of {name} has no URL or size")
        revision = file.checksum.value if file.checksum else f"{file.size_bytes}-{data.production_date_time}"
        return Granule(day, name, url, file.size_bytes, revision)


def _parse_page(response: HttpResponse) -> tuple[_Page, str | None]:
    return response.json(_Page), response.headers.get("CMR-Search-After")
