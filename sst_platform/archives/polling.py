"""Detects new and replaced granules for a sensor, at a cost per tick independent of the archive's size."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

import msgspec

from platform_core.hashing import digest
from sst_platform.archives.granules import Granule

# A file is listed later than its timestamp: S3 records the start of the upload, and CMR indexes with a delay.
MAX_LISTING_DELAY = timedelta(hours=1)
NEWEST_FILE_COUNT = 60  # final granules have replaced preliminary ones up to 40 days later
FILES_PER_TICK = 250
MAX_REWIND = timedelta(days=30)  # the period that is listed again after the clock was ahead


class ListedGranule(NamedTuple):
    key: str  # sort key in the archive's listing
    arrived_at: datetime
    granule: Granule


class ArchiveCursor(msgspec.Struct):
    """The sensor's state. A sweep is one pass over the entire listing, and may span several ticks."""

    archive: str
    since: datetime  # every granule that arrived before this time has been processed
    sweep_started_at: datetime = msgspec.field(name="sweep_began")
    # Arrival time, by digest, of the processed granules that arrived from `since` onwards.
    seen_revisions: dict[str, datetime] = msgspec.field(default_factory=dict, name="seen")
    sweep_last_key: str = msgspec.field(default="", name="swept_to")
    newest_start_after: str = msgspec.field(default="", name="newest_after")
    is_first_tick: bool = msgspec.field(default=False, name="is_first")
    started_at: datetime | None = None  # the sensor never loads granules that arrived before this time

    @classmethod
    def decode(cls, text: str | None, archive: str, now: datetime) -> "ArchiveCursor":
        """Decode `text`, or return a new cursor if it is None, invalid or not for `archive`.

        A change of `sst.source` therefore starts no backfill.
        """
        with suppress(msgspec.DecodeError):
            cursor = msgspec.json.decode(text or "", type=cls)
            if cursor.archive == archive:
                cursor._reset_future_timestamps(now)
                return cursor
        return cls(archive, now - MAX_LISTING_DELAY, now, is_first_tick=True, started_at=now)

    def _reset_future_timestamps(self, now: datetime) -> None:
        """Reset timestamps written while the clock was ahead. A granule reported twice is read only once."""
        latest_since = now - MAX_LISTING_DELAY
        if self.started_at is None or self.started_at > now:
            self.started_at = min(self.since, latest_since)
        if self.since > latest_since:
            self.since = max(self.started_at, now - MAX_REWIND)
        elif self.sweep_started_at <= now:
            return
        self.sweep_started_at, self.sweep_last_key = now, ""

    def record_listing(
        self, listed_granules: Iterable[ListedGranule], now: datetime, *, is_sweep_complete: bool = True
    ) -> tuple[list[Granule], str]:
        """Return the unreported granules in `listed_granules`, and the updated cursor as JSON.

        `is_sweep_complete` means that every file has now been listed, so `since` may advance.
        """
        changed_granules = []
        for _, arrived_at, granule in listed_granules:
            if arrived_at >= self.since:
                revision_digest = digest(granule.url, granule.revision)
                if revision_digest not in self.seen_revisions and not self.is_first_tick:
                    changed_granules.append(granule)
                self.seen_revisions[revision_digest] = arrived_at
        if is_sweep_complete:
            self.since = max(self.since, self.sweep_started_at - MAX_LISTING_DELAY)
            self.seen_revisions = {
                revision_digest: arrived_at
                for revision_digest, arrived_at in self.seen_revisions.items()
                if arrived_at >= self.since
            }
            self.sweep_started_at = now
        self.is_first_tick = False
        return changed_granules, msgspec.json.encode(self).decode()


def poll_listing(
    list_after: Callable[[str], Iterator[ListedGranule]], cursor: ArchiveCursor, now: datetime
) -> tuple[list[Granule], str]:
    """Return the changed granules and the next cursor, for an archive with no change query.

    Each call lists the newest files and one page of the rest. `list_after(key)` yields the granules that sort
    after `key`.
    """
    newest = list(list_after(cursor.newest_start_after))
    page = (
        list(islice(list_after(cursor.sweep_last_key), FILES_PER_TICK)) if cursor.newest_start_after else []
    )
    is_sweep_complete = len(page) < FILES_PER_TICK
    cursor.sweep_last_key = "" if is_sweep_complete else page[-1].key
    if len(newest) > NEWEST_FILE_COUNT:
        cursor.newest_start_after = newest[-NEWEST_FILE_COUNT - 1].key
    return cursor.record_listing(page + newest, now, is_sweep_complete=is_sweep_complete)
