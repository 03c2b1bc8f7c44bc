"""Plans which days to update, from MLB's schedule and change log."""

import logging
from collections.abc import Iterable
from datetime import date
from functools import partial

import msgspec

from mlb_platform.api.client import MlbApi
from mlb_platform.api.schedule import GameDisposition
from mlb_platform.ingestion.corrections import (
    ChangeLog,
    CorrectionTracker,
    decode_fingerprints,
    get_published_ids,
)
from mlb_platform.ingestion.drafts import DATASET, hash_schedule
from mlb_platform.ingestion.loader import DayLoader
from mlb_platform.ingestion.moved_games import GameLocator
from mlb_platform.ingestion.raw import DaySchedule
from mlb_platform.ingestion.venues import VenueCache
from mlb_platform.settings import MlbSettings
from platform_core.errors import CoveError, UnreachableError, format_error
from platform_core.partitions.outcome import Outcome
from platform_core.source import Job, Mode, Request
from platform_core.storage.base import Store, StoreError

logger = logging.getLogger(__name__)


class MlbPlanner:
    """Plans the jobs of one `request`. Each job calls a `DayLoader` method."""

    def __init__(self, api: MlbApi, store: Store, settings: MlbSettings, request: Request) -> None:
        self._api, self._store, self._settings, self._request = api, store, settings, request
        self._entries = request.known[DATASET]
        self._fingerprints = decode_fingerprints(self._entries)
        self._schedules: dict[date, DaySchedule] = {}
        self._locator = GameLocator(api, self._schedules)
        self._schedule_errors: dict[date, CoveError] = {}
        venue_cache = VenueCache(api, self._schedules)
        self._loader = DayLoader(
            api, store, settings, request, self._fingerprints, self._locator, venue_cache
        )

    def plan_jobs(self) -> list[Job]:
        """Return one job per day that needs work, including stored days to or from which a game moved."""
        if self._request.mode == Mode.REBUILD:
            return [
                Job(day, [DATASET], "from raw", partial(self._loader.rebuild_day, day))
                for day in self._request.days
            ]
        # Collect corrections first, so that every later fetch includes all the detected edits.
        change_log = self._collect_corrections()
        self._fetch_schedules(self._request.days)
        self._fetch_schedules(self._find_move_destinations())
        self._fetch_schedules(self._find_move_origins())
        stale_days = change_log.find_stale_days(self._fingerprints)
        reasons = {
            day: self._get_update_reason(day, stale_days.get(day, ())) for day in sorted(self._schedules)
        }
        jobs = [
            Job(day, [DATASET], reason, partial(self._loader.update_day, self._schedules[day], change_log))
            for day, reason in reasons.items()
            if reason
        ]
        return jobs + [
            Job(day, [DATASET], format_error(error), partial(_fail_day, day, error))
            for day, error in self._schedule_errors.items()
        ]

    def _collect_corrections(self) -> ChangeLog:
        tracker = CorrectionTracker(self._api, self._store, self._fingerprints, self._request.now)
        try:
            tracker.collect_changes(persist=not self._request.dry_run)
        except (UnreachableError, StoreError):
            raise
        except CoveError as error:  # New games can still load, and the cursor has not moved.
            logger.warning("Could not fetch corrections; the next sync retries: %s", format_error(error))
        return tracker.change_log

    def _fetch_schedules(self, days: Iterable[date]) -> None:
        for day, rows in self._api.fetch_schedule(days).items():
            try:
                self._schedules[day] = DaySchedule.decode(
                    day, msgspec.json.encode(rows), self._settings.skip_games
                )
            except CoveError as error:
                self._schedule_errors[day] = error

    def _find_move_origins(self) -> set[date]:
        """Return the other stored days that contain a game now played on a requested day.

        A game can move without leaving a schedule row, and counts twice unless its old day is updated.
        """
        played_ids = {row.game_pk for schedule in self._schedules.values() for row in schedule.played}
        previous_days = {
            day
            for day, fingerprint in self._fingerprints.items()
            if not played_ids.isdisjoint(fingerprint.games)
        }
        return previous_days.difference(self._schedules, self._schedule_errors)

    def _find_move_destinations(self) -> set[date]:
        """Return the other stored days to which a published game has moved, and which therefore lack it."""
        moved_ids = {
            game_id
            for day, schedule in self._schedules.items()
            for game_id in set(get_published_ids(self._fingerprints, day))
            - {row.game_pk for row in schedule.played}
        }.difference(self._settings.skip_games)
        locations = self._locator.find_games(moved_ids).values()
        destinations = {
            day
            for dispositions in locations
            for day, disposition in dispositions.items()
            if disposition == GameDisposition.PLAYED
        }
        return destinations.intersection(self._fingerprints).difference(
            self._schedules, self._schedule_errors
        )

    def _get_update_reason(self, day: date, corrected_ids: Iterable[int]) -> str | None:
        if day not in self._entries:
            return "new"
        if self._request.mode == Mode.REFRESH:
            return "refresh"
        if day not in self._fingerprints or not self._entries[day].state.is_published:
            return "it failed last time"
        if corrected_ids:
            return f"MLB changed game {', '.join(map(str, sorted(corrected_ids)))}"
        if self._fingerprints[day].schedule != hash_schedule(self._schedules[day]):
            return "the schedule or the settings changed"
        if not self._fingerprints[day].has_boxscores:
            return "a boxscore is still missing"
        return None if self._fingerprints[day].has_venues else "venue locations are missing"


def _fail_day(day: date, error: CoveError) -> list[Outcome]:
    return [Outcome.from_error(DATASET, day, error)]
