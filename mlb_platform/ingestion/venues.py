"""Fetches venue locations once per season and run."""

import logging
import threading
from collections.abc import Mapping
from datetime import date

from mlb_platform.api.client import MlbApi
from mlb_platform.ingestion.raw import DaySchedule
from platform_core.errors import CoveError, format_error

logger = logging.getLogger(__name__)


class VenueCache:
    """Fetches the venues of the run's `schedules` on first use. Thread-safe."""

    def __init__(self, api: MlbApi, schedules: Mapping[date, DaySchedule]) -> None:
        self._api, self._schedules = api, schedules
        self._venues_by_year: dict[int, list[dict[str, object]] | None] = {}
        self._lock = threading.Lock()

    def get_venues(self, year: int) -> list[dict[str, object]] | None:
        """Return the venues of `year`, or None if the request failed, which must not block the games."""
        with self._lock:
            if year not in self._venues_by_year:
                self._venues_by_year[year] = self._fetch_venues(year)
            return self._venues_by_year[year]

    def _fetch_venues(self, year: int) -> list[dict[str, object]] | None:
        id_sets = (schedule.venue_ids for day, schedule in self._schedules.items() if day.year == year)
        try:
            return self._api.fetch_venues(set().union(*id_sets), year)
        except CoveError as error:
            logger.warning("Could not fetch the venue locations of %s: %s", year, format_error(error))
            return None
