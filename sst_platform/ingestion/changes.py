"""Detects new and replaced granules for the changes sensor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime

import msgspec

from platform_core.ledger import Entries, Entry, State
from sst_platform.archives import Archive, Granule
from sst_platform.ingestion.fingerprints import is_sliced_from
from sst_platform.regions.region import Region
from sst_platform.settings import SstSettings


class ChangesCursor(msgspec.Struct, frozen=True):
    """The archive's cursor, and the changed days that the ledger does not reflect yet."""

    archive_cursor: str | None
    pending_days: list[date]

    @classmethod
    def decode(cls, text: str | None) -> "ChangesCursor":
        """Parse `text`. Any other format is treated as an archive cursor with no pending days."""
        try:
            return msgspec.json.decode(text or "", type=cls)
        except msgspec.DecodeError:
            return cls(text, [])

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


@dataclass(frozen=True)
class ChangeDetector:
    archive: Archive
    regions: Mapping[str, Region]  # by dataset
    settings: SstSettings
    read_ledgers: Callable[[], Mapping[str, Entries]]  # called only if a day is changed or pending

    def poll_changes(self, cursor: str | None, now: datetime) -> tuple[list[date], str]:
        """Return the days that changed between `cursor` and `now`, and the next cursor.

        A changed day is returned on every tick until the ledger records its granule or its failure.
        """
        previous = ChangesCursor.decode(cursor)
        changed, archive_cursor = self.archive.find_changes(previous.archive_cursor, now)
        ledgers = self.read_ledgers() if changed or previous.pending_days else {}
        # List pending days again, since their granules may have been replaced or removed.
        pending = self.archive.find_granules(previous.pending_days).values() if previous.pending_days else ()
        unpublished = []
        for dataset, entries in ledgers.items():
            # Self-repair retries a failed day, with a backoff.
            failed_days = {day for day, entry in entries.items() if entry.state == State.FAILED}
            still_pending = [granule for granule in pending if granule.day not in failed_days]
            unpublished += [
                granule
                for granule in (*changed, *still_pending)
                if granule.day >= self.settings.first_day
                and not self._is_published(entries.get(granule.day), granule, dataset)
            ]
        next_cursor = ChangesCursor(archive_cursor, sorted({granule.day for granule in unpublished}))
        days = sorted({granule.day for granule in unpublished if not granule.is_placeholder})
        return days, next_cursor.encode()

    def _is_published(self, entry: Entry | None, granule: Granule, dataset: str) -> bool:
        return (
            entry is not None
            and entry.state.is_published
            and is_sliced_from(entry, granule, self.regions[dataset], self.settings.ice_threshold)
        )
