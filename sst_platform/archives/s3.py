"""Granules under an S3 prefix."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from functools import partial
from itertools import takewhile

from sst_platform.archives.granules import Granule, parse_granule_day, select_daily_granules
from sst_platform.archives.ignored import IgnoredFiles
from sst_platform.archives.polling import FILES_PER_TICK, ArchiveCursor, ListedGranule, poll_listing
from sst_platform.archives.presigning import S3_REMEDIATION, Presigner
from sst_platform.archives.s3_listing import BucketLister
from sst_platform.archives.settings import ArchiveSettings
from sst_platform.archives.signed import RemoteFile, SignedResource, create_http_client

MAX_PAGE_SIZE = 1000


class S3Archive:
    def __init__(self, settings: ArchiveSettings) -> None:
        self._root = settings.source
        self._bucket, _, self._prefix = f"{self._root}/".removeprefix("s3://").partition("/")
        self._http, self._presigner = create_http_client(settings), Presigner(settings.s3)
        self._lister = BucketLister(settings, self._bucket)

    def find_granules(self, days: Collection[date]) -> dict[date, Granule]:
        requested_days = set(days)
        if not requested_days:
            return {}
        # Names begin with their date, so a prefix with no subdirectories needs only a partial listing.
        first_key, last_key = (
            f"{self._prefix}{day:%Y%m%d}" for day in (min(requested_days), max(requested_days))
        )
        listed_from_first = self._list_granules(
            first_key, page_size=min(MAX_PAGE_SIZE, 2 * (max(requested_days) - min(requested_days)).days + 10)
        )
        listed_in_range = takewhile(lambda listed: listed.key[: len(last_key)] <= last_key, listed_from_first)
        matches = [listed.granule for listed in listed_in_range if listed.granule.day in requested_days]
        if missing_days := requested_days - {granule.day for granule in matches}:
            ignored = IgnoredFiles(self._root)
            granules = [listed.granule for listed in self._list_granules(ignored=ignored)]
            matches += [granule for granule in granules if granule.day in missing_days]
            return ignored.create_placeholders(
                missing_days, has_granules=bool(granules)
            ) | select_daily_granules(matches)
        return select_daily_granules(matches)

    def find_changes(self, cursor: str | None, now: datetime) -> tuple[list[Granule], str]:
        list_after = partial(self._list_granules, page_size=FILES_PER_TICK)
        return poll_listing(list_after, ArchiveCursor.decode(cursor, self._root, now), now)

    def probe(self) -> str:
        ignored = IgnoredFiles(self._root)
        for listed in self._list_granules(page_size=FILES_PER_TICK, ignored=ignored):
            self.open(listed.granule).read(0, 1)
            return f"{self._root} contains granules, such as {listed.granule.name}"
        raise ignored.create_no_granule_error()

    def open(self, granule: Granule) -> RemoteFile:
        resource = SignedResource(
            self._http, self._presigner.create_object_signer(granule.url), S3_REMEDIATION
        )
        return RemoteFile(granule, resource, etag=granule.revision)

    def _list_granules(
        self, start_after: str = "", page_size: int = MAX_PAGE_SIZE, ignored: IgnoredFiles | None = None
    ) -> Iterator[ListedGranule]:
        for entry in self._lister.iter_objects(self._prefix, start_after, page_size):
            key = entry["Key"]
            name = key.rpartition("/")[2]
            if key > start_after and (day := parse_granule_day(name)):
                url = f"s3://{self._bucket}/{key}"
                granule = Granule(day, name, url, entry["Size"], entry["ETag"].strip('"'))
                yield ListedGranule(key, entry["LastModified"], granule)
            elif ignored:
                ignored.add_file(name)
