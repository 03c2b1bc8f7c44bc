"""A wrong clock neither stops corrections nor skips any."""

from datetime import UTC, date, datetime, timedelta

import pytest

from mlb_platform.api import client
from mlb_platform.tables.schemas import REVISIONS
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days

DAY = date(2025, 5, 1)


@pytest.fixture
def game_ids(mlb):
    mlb.league.replace_day(DAY, [row for _, row in mlb.league.get_schedule_rows(DAY, DAY)][:3])
    return mlb.league.get_game_ids(DAY)


def sync_with_offset(platform, offset_days, mode=Mode.UPDATE):
    list(publish_days(platform.source, [DAY], mode, datetime.now(UTC) + timedelta(offset_days)))


def disable_server_time(monkeypatch):
    """Without MLB's Date header, a run stores its own clock's time, as format 1 did."""
    monkeypatch.setattr(client, "parsedate_to_datetime", lambda text: datetime.fromisoformat(""))


def read_revised_ids(platform):
    return {row["game_id"] for row in platform.read_rows(REVISIONS)}


@pytest.mark.parametrize("offset_days", [30, -30])
@pytest.mark.parametrize("is_first_run", [True, False])
def test_edit_is_detected_after_clock_skew_ends(platform, mlb, game_ids, offset_days, is_first_run):
    if not is_first_run:
        platform.sync_days(DAY)
        mlb.league.apply_correction(game_ids[0])
    sync_with_offset(platform, offset_days)
    mlb.league.apply_correction(game_ids[1])
    mlb.counts.clear()
    with pytest.MonkeyPatch.context() as monkeypatch:
        disable_server_time(monkeypatch)
        sync_with_offset(platform, 31)
    assert game_ids[1] in read_revised_ids(platform)
    assert mlb.counts["boxscore"] < len(game_ids)


@pytest.mark.parametrize("history", ["first run", "later run", "later run, change log deleted"])
def test_store_with_future_times_recovers_once(platform, mlb, game_ids, home, history):
    if history != "first run":
        platform.sync_days(DAY)
        mlb.league.apply_correction(game_ids[0])
    with pytest.MonkeyPatch.context() as monkeypatch:
        disable_server_time(monkeypatch)
        sync_with_offset(platform, 30)
    if history.endswith("deleted"):
        (home / "store/mlb/corrections.json").unlink()
    cursor = (datetime.now(UTC) + timedelta(31)).isoformat()
    for game_id in game_ids[1:]:
        mlb.league.apply_correction(game_id)
        days, cursor = platform.source.changes(cursor, datetime.now(UTC))
        assert days == [DAY]
        platform.sync_days(DAY)
        assert game_id in read_revised_ids(platform)
    mlb.counts.clear()
    snapshot = platform.get_mtimes(home)
    platform.sync_days(DAY)
    assert (mlb.counts["boxscore"], platform.get_mtimes(home)) == (0, snapshot)
