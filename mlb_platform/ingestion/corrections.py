"""Tracks the games that MLB has edited, until every stored day includes those edits.

The change log in the store records when each edit was detected. Each day's fingerprint records the log's
cursor at the time of its fetch. A sync acknowledges no entry, so syncing one range loses no edit for another.

Those timestamps only order detections and fetches, so they are monotonic, even after a run with a wrong
clock. The start time of the next query to MLB is stored separately, as the watermark.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Annotated, Self

import msgspec

from mlb_platform.api.client import MlbApi
from mlb_platform.api.decoding import InvalidJsonError, decode_json
from platform_core.errors import CoveError, ErrorCode
from platform_core.ledger import Entries
from platform_core.storage.base import Store

CHANGE_LOG_KEY = "mlb/corrections.json"
OVERLAP = timedelta(minutes=10)  # covers clock skew, and edits that MLB lists late
RETENTION = timedelta(days=2)  # exceeds any run, which may publish a day fetched before a detection
MAX_CLOCK_SKEW = OVERLAP / 2
MAX_RECOVERY_PERIOD = timedelta(days=366)  # maximum lookback when no stored timestamp is valid

AwareDatetime = Annotated[datetime, msgspec.Meta(tz=True)]


class Fingerprint(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A day's fetch state, stored in the ledger so that planning reads no partition files."""

    schedule: str  # digest of the schedule entries and SCHEMA_VERSION
    change_cursor: datetime  # `ChangeLog.cursor` when the day was fetched
    games: tuple[int, ...]  # the game ids in the `games` table
    has_venues: bool
    has_boxscores: bool = True

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()


@lru_cache(maxsize=20_000)
def decode_fingerprint(encoded: str) -> Fingerprint:
    """Decode a ledger entry's fingerprint. Raises `CoveError` if `encoded` is corrupt."""
    try:
        return decode_json(encoded.encode(), Fingerprint)
    except InvalidJsonError as error:
        raise CoveError(
            f"mlb/ledger.json.gz has a corrupt fingerprint ({error}); delete it, then "
            "run `cove store reindex`.",
            code=ErrorCode.CORRUPT_FILE,
        ) from None


def decode_fingerprints(entries: Entries) -> dict[date, Fingerprint]:
    """Return the decoded fingerprint of each of `entries` that has one, by day."""
    return {day: decode_fingerprint(entry.fingerprint) for day, entry in entries.items() if entry.fingerprint}


def get_published_ids(fingerprints: Mapping[date, Fingerprint], day: date) -> tuple[int, ...]:
    """Return the ids of the games published for `day`; empty if it has no fingerprint."""
    return fingerprints[day].games if day in fingerprints else ()


class GameChange(msgspec.Struct, frozen=True):
    detected_at: AwareDatetime = msgspec.field(name="noticed_at")
    days: list[date]


class ChangeLog(msgspec.Struct, frozen=True):
    cursor: AwareDatetime  # time of the latest detection; monotonic
    games: dict[int, GameChange] = {}
    watermark: AwareDatetime | None = None  # all earlier edits are detected; None means `cursor`

    def get_changed_games(self, since: datetime) -> set[int]:
        """Return the ids of the games with an edit detected after `since`."""
        return {game_id for game_id, change in self.games.items() if change.detected_at > since}

    def find_stale_days(self, fingerprints: Mapping[date, Fingerprint]) -> dict[date, set[int]]:
        """Map each day of `fingerprints` to its games with an edit detected after the day's fetch."""
        if not self.games:
            return {}
        day_by_game = {
            game_id: day
            for day, fingerprint in fingerprints.items()
            for game_id in fingerprint.games
            if game_id in self.games
        }
        stale_days = defaultdict(set)
        for game_id, change in self.games.items():
            for day in {*change.days, day_by_game.get(game_id)}:
                if day and day in fingerprints and change.detected_at > fingerprints[day].change_cursor:
                    stale_days[day].add(game_id)
        return dict(stale_days)

    def add_changes(
        self, days_by_game: Mapping[int, set[date]], now: datetime, fingerprints: Mapping[date, Fingerprint]
    ) -> Self:
        """Return a copy with `days_by_game` added, and without expired changes that no stale day needs."""
        if not days_by_game:
            return msgspec.structs.replace(self, watermark=now)
        watermark = now
        # Later than any day's fingerprint, even if that came from a machine whose clock is ahead.
        latest_cursor = max(
            [self.cursor, *(fingerprint.change_cursor for fingerprint in fingerprints.values())]
        )
        now = max(now, latest_cursor + timedelta(microseconds=1))
        retained_ids = self.get_changed_games(now - RETENTION).union(
            *self.find_stale_days(fingerprints).values()
        )
        games = {game_id: change for game_id, change in self.games.items() if game_id in retained_ids}
        for game_id, days in days_by_game.items():
            games[game_id] = GameChange(
                now, sorted(days.union(games[game_id].days if game_id in games else ()))
            )
        return type(self)(now, games, watermark)


class CorrectionTracker:
    """Updates the stored change log from MLB's game/changes endpoint."""

    def __init__(
        self, api: MlbApi, store: Store, fingerprints: Mapping[date, Fingerprint], now: datetime
    ) -> None:
        self._api, self._store, self._fingerprints, self._now = api, store, fingerprints, now
        self._content = store.read_if_present(CHANGE_LOG_KEY)
        self.change_log = self._decode_change_log(self._content)

    def collect_changes(self, *, persist: bool) -> None:
        """Fetch MLB's edits into the change log.

        With `persist`, write the log to the store if there are new edits or its watermark is in the future.
        """
        changes = self._api.fetch_changes(self._get_watermark() - OVERLAP)
        if changes.server_time and abs(changes.server_time - self._now) > MAX_CLOCK_SKEW:
            # Edits are timestamped by MLB's clock, so a watermark from a wrong local clock would skip some.
            self._now = changes.server_time
            self.change_log = self._decode_change_log(self._content)
            changes = self._api.fetch_changes(self._get_watermark() - OVERLAP)
        days_by_game = self._drop_duplicates(changes.days_by_game)
        if persist and (
            days_by_game or self._is_in_future(self.change_log.watermark or self.change_log.cursor)
        ):
            self._write_changes(days_by_game)
        else:
            self.change_log = self.change_log.add_changes(days_by_game, self._now, self._fingerprints)

    def _get_watermark(self) -> datetime:
        """Return the time up to which all of MLB's edits have been detected."""
        watermark = self.change_log.watermark or self.change_log.cursor
        if not self._is_in_future(watermark):
            return watermark
        # A run with a wrong clock wrote it, at an unknown time. Any stored past time precedes that run.
        stored_times = [fingerprint.change_cursor for fingerprint in self._fingerprints.values()]
        stored_times += [change.detected_at for change in self.change_log.games.values()]
        if past_times := [stored_time for stored_time in stored_times if stored_time <= self._now]:
            return max(past_times)
        first_day = datetime.combine(min(self._fingerprints, default=self._now.date()), time(), UTC)
        return min(self._now, max(first_day, self._now - MAX_RECOVERY_PERIOD))

    def _is_in_future(self, timestamp: datetime) -> bool:
        return timestamp - self._now > MAX_CLOCK_SKEW

    def _drop_duplicates(self, days_by_game: dict[int, set[date]]) -> dict[int, set[date]]:
        watermark = self._get_watermark()
        if duplicate_ids := days_by_game.keys() & self.change_log.get_changed_games(watermark - OVERLAP):
            # The overlap returns these again. Only a query without it shows whether they changed again.
            changed_again = self._api.fetch_changes(watermark).days_by_game
            return {
                game_id: days for game_id, days in days_by_game.items() if game_id not in duplicate_ids
            } | changed_again
        return days_by_game

    def _write_changes(self, days_by_game: Mapping[int, set[date]]) -> None:
        def update_log(content: bytes | None) -> bytes:
            self.change_log = self._decode_change_log(content).add_changes(
                days_by_game, self._now, self._fingerprints
            )
            return msgspec.json.encode(self.change_log)

        self._store.update(CHANGE_LOG_KEY, update_log)

    def _decode_change_log(self, content: bytes | None) -> ChangeLog:
        if content is None:
            # Until an edit is detected, the earliest fetch determines the start of the query.
            return ChangeLog(
                min(
                    (fingerprint.change_cursor for fingerprint in self._fingerprints.values()),
                    default=self._now,
                )
            )
        try:
            return decode_json(content, ChangeLog)
        except InvalidJsonError:
            url = self._store.url(CHANGE_LOG_KEY)
            raise CoveError(
                f"{url} is corrupt; delete it, and the next sync fetches MLB's changes again.",
                code=ErrorCode.CORRUPT_FILE,
            ) from None
