"""Fixtures that sync from the simulated MLB API and read the resulting store."""

import gzip
import json
import os
from datetime import UTC, date, datetime

import pytest

from mlb_platform.source import MlbSource
from platform_core.days import list_days
from platform_core.partitions.reader import read_file, read_record
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days


class Platform:
    """Reloads the settings on each call, as each CLI command does."""

    @property
    def source(self):
        return MlbSource.from_settings()

    @property
    def entries(self):
        return self.source.ledgers()["mlb"]

    def sync_days(self, first, last=None, mode=Mode.UPDATE):
        days = list_days(first, last or first)
        return {day.day: day for [day] in publish_days(self.source, days, mode, datetime.now(UTC))}

    def read_rows(self, table):
        store = self.source.store
        records = [
            read_record(store, entry.folder) for _, entry in sorted(self.entries.items()) if entry.folder
        ]
        files = [read_file(store, record, table.file) for record in records if table.file in record.files]
        return [row for file in files for row in table.from_parquet(file).to_pylist()]

    def get_mtimes(self, home):
        return {path: path.stat().st_mtime_ns for path in (home / "store").rglob("*") if path.is_file()}


@pytest.fixture
def platform():
    os.environ.update(COVE_RETRIES_REQUEST__DELAY="0", COVE_RETRIES_STEP__COUNT="0")
    return Platform()


@pytest.fixture
def read_recording(recordings):
    """Read a recording, such as `odd/teams-2024`."""
    return lambda name: json.loads(gzip.decompress((recordings / "mlb" / f"{name}.json.gz").read_bytes()))


@pytest.fixture
def serve_schedule(mlb, read_recording):
    """List a recorded schedule's rows under their days, and return those days."""

    def serve_schedule(name):
        days = {date.fromisoformat(day["date"]): day["games"] for day in read_recording(name)["dates"]}
        for day, rows in days.items():
            mlb.league.replace_day(day, rows)
        return list(days)

    return serve_schedule


@pytest.fixture
def sample_days(mlb, read_recording, serve_schedule):
    """Serve the recorded sample's schedule, boxscores and teams, and return its days."""
    days = serve_schedule("sample/schedule")
    for game in mlb.league.get_game_ids(days[0], days[-1]):
        mlb.league.replace_boxscore(game, read_recording(f"sample/boxscore/{game}"))
    mlb.league.get_teams = lambda season: read_recording("sample/teams")
    return days
