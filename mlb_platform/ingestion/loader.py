"""Runs a planned job: fetches or rebuilds one day, and stages it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime

from mlb_platform.api.client import MlbApi
from mlb_platform.ingestion.corrections import ChangeLog, Fingerprint, get_published_ids
from mlb_platform.ingestion.drafts import (
    DATASET,
    add_revisions,
    build_draft,
    fetch_boxscores,
    get_reusable_boxscores,
    hash_schedule,
)
from mlb_platform.ingestion.losses import DISPOSITIONS_ELSEWHERE
from mlb_platform.ingestion.moved_games import GameLocator
from mlb_platform.ingestion.raw import DaySchedule, RawDay, read_raw, restore_revisions
from mlb_platform.ingestion.venues import VenueCache
from mlb_platform.settings import MlbSettings
from platform_core.errors import CoveError, ErrorCode
from platform_core.ledger import Entries
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import CorruptPartitionError, read_record
from platform_core.source import Mode, Request
from platform_core.staging import stage
from platform_core.storage.base import Store


@dataclass(frozen=True)
class DayLoader:
    """Stages the days of one `request`. Its methods run concurrently, one call per day."""

    api: MlbApi
    store: Store
    settings: MlbSettings
    request: Request
    fingerprints: Mapping[date, Fingerprint]
    game_locator: GameLocator
    venue_cache: VenueCache

    @property
    def _entries(self) -> Entries:
        return self.request.known[DATASET]

    def update_day(self, schedule: DaySchedule, change_log: ChangeLog) -> list[Outcome]:
        """Stage the day of `schedule`, fetching the boxscores that are missing or edited in `change_log`."""
        day = schedule.day
        previous, reusable_boxscores = self._read_previous(day), {}
        # After a quarantine, reusing stored boxscores would pass the checks although MLB has fixed nothing.
        is_reusable = day in self.fingerprints and not self._entries[day].quarantine
        if previous and is_reusable and self.request.mode == Mode.UPDATE:
            changed_ids = change_log.get_changed_games(self.fingerprints[day].change_cursor)
            reusable_boxscores = get_reusable_boxscores(previous, schedule, changed_ids)
        published_ids = get_published_ids(self.fingerprints, day)
        boxscores = fetch_boxscores(
            self.api, schedule, reusable_boxscores, self.settings.requests_at_once, published_ids
        )
        venue_ids = schedule.venue_ids
        fetched_venues = self.venue_cache.get_venues(day.year) if venue_ids else []
        # A stored location is kept if the response lacks it.
        venues = {venue.get("id"): venue for venue in (previous.venues if previous else ())}
        venues |= {
            venue["id"]: venue
            for venue in fetched_venues or ()
            if venue.get("location") or venue["id"] not in venues
        }
        raw = RawDay(
            schedule, boxscores, [venue for venue_id, venue in venues.items() if venue_id in venue_ids]
        )
        details = {}
        if previous:
            raw = add_revisions(raw, previous, self.request.now)
            details = self._collect_move_evidence(previous.schedule, schedule)
        return self._stage_day(raw, change_log.cursor, details, has_venues=fetched_venues is not None)

    def rebuild_day(self, day: date) -> list[Outcome]:
        """Stage `day` from its stored raw objects. Raises `CoveError` if it has none."""
        raw = self._read_published(day)
        if raw is None or day not in self.fingerprints:
            raise CoveError(
                f"{day} has no raw objects to rebuild from; materialize mlb/raw or sync it first.",
                code=ErrorCode.NOT_STORED,
            )
        fingerprint = self.fingerprints[day]
        return self._stage_day(raw, fingerprint.change_cursor, {}, has_venues=fingerprint.has_venues)

    def _collect_move_evidence(self, previous: DaySchedule, schedule: DaySchedule) -> dict[str, object]:
        """Return the commit record details from which `find_losses` reads where removed games are listed."""
        day = schedule.day
        listed_ids = {entry.game_pk for entry, _ in schedule.entries}
        played_ids = {entry.game_pk for entry in schedule.played}
        unlisted_ids = {entry.game_pk for entry, _ in previous.entries} - listed_ids
        unplayed_ids = set(get_published_ids(self.fingerprints, day)) - played_ids
        removed_ids = (unlisted_ids | unplayed_ids).difference(self.settings.skip_games)
        dispositions_elsewhere = {
            str(game_id): [
                disposition for listed_day, disposition in dispositions.items() if listed_day != day
            ]
            for game_id, dispositions in self.game_locator.find_games(removed_ids).items()
        }
        return {DISPOSITIONS_ELSEWHERE: dispositions_elsewhere} if dispositions_elsewhere else {}

    def _read_previous(self, day: date) -> RawDay | None:
        try:
            return self._read_published(day)
        except CorruptPartitionError:
            # Everything except the revision history can be fetched again.
            revisions = restore_revisions(self.store, self._entries[day].folder or "")
            return RawDay(DaySchedule(day, b"[]", []), {}, revisions=revisions)

    def _read_published(self, day: date) -> RawDay | None:
        if day not in self._entries or not (prefix := self._entries[day].folder):
            return None
        return read_raw(self.store, read_record(self.store, prefix), day, self.settings.skip_games)

    def _stage_day(
        self, raw: RawDay, change_cursor: datetime, details: Mapping[str, object], *, has_venues: bool
    ) -> list[Outcome]:
        day = raw.schedule.day
        game_ids = tuple(entry.game_pk for entry, _ in raw.exclude_unplayed_games().games)
        has_boxscores = len(raw.games) == len(raw.schedule.played)
        fingerprint = Fingerprint(
            hash_schedule(raw.schedule), change_cursor, game_ids, has_venues, has_boxscores
        )
        draft = build_draft(raw, fingerprint, get_published_ids(self.fingerprints, day), details)
        return [stage(self.store, draft, self._entries.get(day))]
