"""Finds the current schedule dates of games that were removed from their stored day."""

import logging
import threading
from collections.abc import Mapping, Set
from datetime import date

from mlb_platform.api.client import MlbApi
from mlb_platform.api.schedule import GameDisposition
from mlb_platform.ingestion.raw import DaySchedule
from platform_core.errors import CoveError, format_error

logger = logging.getLogger(__name__)


class GameLocator:
    """Searches the run's `schedules` first, then queries MLB at most once per game. Thread-safe."""

    def __init__(self, api: MlbApi, schedules: Mapping[date, DaySchedule]) -> None:
        self._api, self._schedules = api, schedules
        self._dispositions: dict[int, dict[date, GameDisposition]] = {}
        self._lock = threading.Lock()

    def find_games(self, game_ids: Set[int]) -> dict[int, dict[date, GameDisposition]]:
        """Map each of `game_ids` to its dispositions by listed date; {} if MLB does not list the game."""
        with self._lock:
            if new_ids := game_ids - self._dispositions.keys():
                self._fetch_entries(new_ids)
            return {game_id: self._dispositions[game_id] for game_id in sorted(game_ids)}

    def _fetch_entries(self, game_ids: Set[int]) -> None:
        self._dispositions |= {game_id: {} for game_id in game_ids}
        for day, schedule in self._schedules.items():
            for entry, disposition in schedule.entries:
                if entry.game_pk in game_ids:
                    self._dispositions[entry.game_pk][day] = disposition
        unlocated_ids = {
            game_id
            for game_id in game_ids
            if GameDisposition.PLAYED not in self._dispositions[game_id].values()
        }
        try:
            entries = self._api.find_schedule_entries(unlocated_ids)
        except CoveError as error:  # Without evidence, the days that lost these games fail their check.
            logger.warning("Could not look up games removed from their day: %s", format_error(error))
            return
        for day, entry in entries:
            if (
                entry.game_pk in unlocated_ids
                and self._dispositions[entry.game_pk].get(day) != GameDisposition.PLAYED
            ):
                self._dispositions[entry.game_pk][day] = entry.get_disposition(day)
