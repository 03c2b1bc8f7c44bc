"""A store in each released format is fully readable. The fixtures hold synthetic data, and never change."""

import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from cove.alerts.state import ALERT_STATE_KEY, decode_alert_state
from cove.sources import load_sources
from cove.warehouse import connect
from mlb_platform.ingestion.corrections import CorrectionTracker, decode_fingerprints
from platform_core.source import Mode
from platform_core.sync.audit import audit_partitions
from platform_core.sync.calendar import read_automation_start
from platform_core.sync.publisher import publish_days
from sst_platform import open_slices

FIRST, SECOND, THIRD = DAYS = [date(2025, 6, day) for day in (1, 2, 3)]


def test_format_1_is_fully_readable(home, cove):
    with zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/store-format-1.zip") as fixture:
        fixture.extractall(home / "store")
    mlb, sst, *_ = load_sources()
    games, lakes, now = mlb.ledgers()["mlb"], sst.ledgers()["sst/great_lakes"], datetime.now(UTC)

    assert [games[day].state for day in DAYS] == ["complete", "complete", "failed"]
    assert [lakes[day].state for day in DAYS] == ["complete", "provisional", "waiting"]
    assert b"10 by its batters" in mlb.store.read(f"{games[THIRD].quarantine}/reason.json")
    assert read_automation_start(mlb) == FIRST
    fingerprints = decode_fingerprints(games)
    assert CorrectionTracker(mlb.api, mlb.store, fingerprints, now).change_log.find_stale_days(
        fingerprints
    ) == {THIRD: {20252038}}
    alert_state = decode_alert_state(mlb.store, mlb.store.read(ALERT_STATE_KEY))
    assert (len(alert_state.incidents), len(alert_state.outbox["alerts.urls.0"])) == (1, 1)
    assert open_slices("great_lakes").is_final.values.tolist() == [True, False]

    cove("warehouse", "build")
    with connect() as warehouse:

        def fetch_rows(query):
            return warehouse.execute(query).fetchall()

        assert fetch_rows("select home_score, away_score from mlb.games order by game_id") == [
            (3, 4),
            (8, 0),
            (9, 2),
        ]
        counts = {"batting": 54, "pitching": 23, "revisions": 5, "analyses": 1}
        assert {table: len(fetch_rows(f"from mlb.{table}")) for table in counts} == counts
        assert fetch_rows("select is_current from mlb.analyses") == [(True,)]
        means = fetch_rows("select mean_degc from sst.daily where region = 'great_lakes' order by date")
        assert [mean for (mean,) in means] == pytest.approx([12.627975, 12.79804])

    for source in (mlb, sst):
        assert all(
            outcome.record
            for outcome in audit_partitions(source.store, source.ledgers(), DAYS, verify_checksums=True)
        )
        rebuilt = {outcome.day: outcome.record for [outcome] in publish_days(source, DAYS, Mode.REBUILD, now)}
        assert rebuilt.keys() == {FIRST, SECOND} and all(rebuilt.values())
