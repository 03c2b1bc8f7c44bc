"""Corrections, revisions, and the idempotence of a repeated sync."""

import os
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlb_platform.api import client
from mlb_platform.ingestion import drafts
from mlb_platform.ingestion.corrections import ChangeLog, Fingerprint
from mlb_platform.tables.schemas import BATTING, DAILY_TABLES, GAMES, REVISIONS
from platform_core.errors import TransientError
from platform_core.partitions.reindex import reindex_dataset
from platform_core.source import Mode, Request
from platform_core.sync.planner import plan_sync

DAY, NEXT_DAY = date(2025, 5, 1), date(2025, 5, 2)


@pytest.fixture
def game_id(platform, mlb):
    """Sync DAY and NEXT_DAY, and return the id of a game on DAY."""
    platform.sync_days(DAY, NEXT_DAY)
    mlb.counts.clear()
    return mlb.league.get_game_ids(DAY)[0]


def poll_changes(platform, cursor=None):
    return platform.source.changes(cursor, datetime.now(UTC))


def test_sync_without_changes_writes_nothing(platform, mlb, game_id, home):
    before = platform.get_mtimes(home)
    platform.sync_days(DAY, NEXT_DAY)
    assert poll_changes(platform)[0] == []
    assert platform.get_mtimes(home) == before
    assert mlb.counts["boxscore"] == 0


def test_correction_refetches_one_game_once_and_records_revisions(platform, mlb, game_id, home):
    for correction_count in (1, 2):  # The second comes within the first's overlap.
        mlb.league.apply_correction(game_id)
        assert [outcome.day for outcome in platform.sync_days(DAY, NEXT_DAY).values() if outcome.changed] == [
            DAY
        ]
        before = platform.get_mtimes(home)
        platform.sync_days(DAY, NEXT_DAY)
        assert (mlb.counts["boxscore"], platform.get_mtimes(home)) == (correction_count, before)

    revisions = platform.read_rows(REVISIONS)
    fields = [
        ("games", "home_hits"),
        *((table, field) for table in ("batting", "pitching") for field in ("at_bats", "hits")),
    ]
    assert [(row["table_name"], row["field"]) for row in revisions] == fields * 2
    assert all(row["game_id"] == game_id and int(row["after"]) == int(row["before"]) + 1 for row in revisions)
    hit = revisions[-3]
    [line] = [
        row
        for row in platform.read_rows(BATTING)
        if (row["game_id"], row["player_id"]) == (game_id, hit["player_id"])
    ]
    assert (line["player_name"], str(line["hits"])) == (hit["player_name"], hit["after"])


def test_reverted_correction_keeps_both_revisions_and_creates_third_version(platform, mlb, game_id):
    versions = {platform.entries[DAY].version}
    for edit in (mlb.league.apply_correction, mlb.league.restore_boxscore):
        edit(game_id)
        versions.add(platform.sync_days(DAY)[DAY].record.version)
    assert (len(versions), len(platform.read_rows(REVISIONS))) == (3, 10)


def test_changed_season_stats_create_no_revision(platform, mlb, game_id):
    def change_season_stats(body):
        side = body["teams"]["home"]
        side["teamStats"]["batting"]["avg"] = ".999"
        side["players"] = dict(reversed(side["players"].items()))
        for player in side["players"].values():
            player["seasonStats"]["batting"]["hits"] += 1

    mlb.league.edit_boxscore(game_id, change_season_stats)
    for _ in range(2):
        assert not any(outcome.changed for outcome in platform.sync_days(DAY, NEXT_DAY).values())
    assert mlb.counts["boxscore"] == 1


def test_changed_league_record_remakes_day_without_boxscore_request(platform, mlb, game_id):
    for _, row in mlb.league.get_schedule_rows(DAY, DAY):
        row["teams"]["home"]["leagueRecord"]["wins"] += 1
    assert platform.sync_days(DAY)[DAY].changed
    assert (mlb.counts["boxscore"], platform.read_rows(REVISIONS)) == (0, [])


def test_sync_keeps_correction_outside_its_range_for_sensor(platform, mlb, game_id):
    mlb.league.apply_correction(game_id)
    platform.sync_days(NEXT_DAY)
    assert platform.read_rows(REVISIONS) == []
    days, cursor = poll_changes(platform)
    assert days == poll_changes(platform, cursor)[0] == [DAY]
    assert platform.sync_days(DAY)[DAY].changed
    assert poll_changes(platform, cursor)[0] == []


def test_dry_run_reports_correction_and_writes_nothing(platform, mlb, game_id, home):
    mlb.league.apply_correction(game_id)
    before, source = platform.get_mtimes(home), platform.source
    jobs = plan_sync(
        source, Request([DAY, NEXT_DAY], Mode.UPDATE, datetime.now(UTC), source.ledgers(), True)
    ).jobs
    assert [(job.day, job.reason) for job in jobs] == [(DAY, f"MLB changed game {game_id}")]
    assert platform.get_mtimes(home) == before


def test_overlap_detects_edit_listed_late(platform, mlb, game_id):
    mlb.league.apply_correction(game_id)
    get_changed_rows = mlb.league.get_changed_rows
    mlb.league.get_changed_rows = lambda since: get_changed_rows(since + timedelta(minutes=5))
    assert platform.sync_days(DAY)[DAY].changed


def test_changes_are_paged(platform, mlb, game_id, monkeypatch):
    monkeypatch.setattr(client, "CHANGES_PAGE_SIZE", 4)
    game_ids = mlb.league.get_game_ids(DAY, NEXT_DAY)[1::2]
    for corrected_id in game_ids:
        mlb.league.apply_correction(corrected_id)
    platform.sync_days(DAY, NEXT_DAY)
    assert {row["game_id"] for row in platform.read_rows(REVISIONS)} == set(game_ids)
    assert (mlb.counts["changes"], mlb.counts["boxscore"]) == (4, 12)


def test_corrupt_correction_keeps_last_good_version_until_fixed(platform, mlb, game_id, home):
    expected_rows = platform.read_rows(BATTING)
    mlb.league.corrupt_boxscore(game_id)
    days, cursor = poll_changes(platform)
    for _ in range(2):
        assert platform.sync_days(*days)[DAY].state == "failed"
    assert len(list(home.glob("store/quarantine/mlb/*/*"))) == 1
    assert platform.read_rows(BATTING) == expected_rows
    assert poll_changes(platform, cursor)[0] == []
    mlb.league.restore_boxscore(game_id)
    assert poll_changes(platform, cursor)[0] == [DAY]
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert platform.read_rows(REVISIONS) == []


def test_outage_does_not_clear_quarantine(platform, mlb, game_id):
    mlb.league.corrupt_boxscore(game_id)
    mlb.league.get_changed_rows = lambda since: []
    assert platform.sync_days(DAY, mode=Mode.REFRESH)[DAY].quarantine
    mlb.is_down = True
    assert platform.sync_days(DAY)[DAY].transient
    mlb.is_down = False
    assert platform.sync_days(DAY, mode=Mode.REBUILD) == {}
    assert platform.sync_days(DAY)[DAY].quarantine


def test_corrections_are_detected_after_reindex(platform, mlb, game_id):
    platform.source.store.delete("mlb/ledger.json.gz")
    reindex_dataset(platform.source.store, "mlb")
    mlb.league.apply_correction(game_id)
    assert poll_changes(platform)[0] == [DAY]


def test_outage_leaves_final_days_unchanged_and_causes_no_refetch(platform, mlb, game_id):
    mlb.is_down, before = True, platform.entries
    with pytest.raises(TransientError):
        platform.sync_days(DAY)
    assert platform.entries == before
    new_day = NEXT_DAY + timedelta(1)
    assert list(platform.sync_days(DAY, new_day)) == [new_day] and platform.entries[new_day].transient
    mlb.is_down = False
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert mlb.counts["boxscore"] == 0


def test_game_moved_without_postponed_row_counts_once(platform, mlb, game_id):
    moved, *rest = (row for _, row in mlb.league.get_schedule_rows(DAY, DAY))
    later = date(2025, 7, 15)
    mlb.league.replace_day(DAY, rest)
    mlb.league.replace_day(later, [moved | {"officialDate": str(later)}])
    platform.sync_days(later)
    assert [row["game_date"] for row in platform.read_rows(GAMES) if row["game_id"] == game_id] == [later]
    assert [(row["field"], row["before"]) for row in platform.read_rows(REVISIONS)] == [
        ("game_date", str(DAY))
    ]


def test_finished_suspended_game_completes_day_without_revision(platform, mlb):
    suspended = date(2025, 5, 20)
    mlb.league.today = date(2025, 5, 21)
    assert platform.sync_days(suspended)[suspended].state == "provisional"
    mlb.league.today = None
    assert platform.sync_days(suspended)[suspended].state == "complete"
    assert (len(platform.read_rows(GAMES)), mlb.counts["boxscore"], platform.read_rows(REVISIONS)) == (
        15,
        15,
        [],
    )


def test_every_table_is_rebuilt_from_raw_with_no_network(platform, mlb, game_id, home):
    mlb.league.apply_correction(game_id)
    platform.sync_days(DAY)
    before = [platform.read_rows(table) for table in DAILY_TABLES]
    for path in home.rglob("*.parquet"):
        path.unlink()
    os.environ["COVE_MLB_API"] = "http://127.0.0.1:9/api"
    outcomes = platform.sync_days(DAY, date(2025, 5, 3), Mode.REBUILD)
    assert [platform.read_rows(table) for table in DAILY_TABLES] == before
    assert sorted(outcomes) == sorted(platform.entries) == [DAY, NEXT_DAY]


def test_missing_boxscore_or_new_schema_version_fetches_only_missing_boxscores(
    platform, mlb, game_id, home, monkeypatch
):
    next(home.rglob(f"{game_id}.json.gz")).unlink()
    assert platform.sync_days(DAY)[DAY].changed
    monkeypatch.setattr(drafts, "SCHEMA_VERSION", drafts.SCHEMA_VERSION + 1)
    assert platform.sync_days(NEXT_DAY)[NEXT_DAY].changed
    assert (mlb.counts["boxscore"], platform.read_rows(REVISIONS)) == (1, [])


@pytest.mark.parametrize("lost_file", ["raw/schedule.json.gz", "commit.json"])
def test_revisions_survive_loss_of_other_partition_files(platform, mlb, game_id, home, lost_file):
    mlb.league.apply_correction(game_id)
    prefix = platform.sync_days(DAY)[DAY].record.folder
    (home / "store" / prefix / lost_file).unlink()
    assert platform.sync_days(DAY)[DAY].changed
    assert len(platform.read_rows(REVISIONS)) == 5


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 3), st.integers(-3, 5)), max_size=25))
def test_day_is_stale_from_detection_until_next_fetch_despite_clock_skew(steps):
    now = datetime(2025, 6, 1, tzinfo=UTC)
    change_log, stale_ids = ChangeLog(now), set()
    fingerprints = {date(2025, 5, game_id): Fingerprint("", now, (game_id,), True) for game_id in (1, 2, 3)}
    for is_detection, game_id, offset_days in steps:
        now += timedelta(offset_days)
        if is_detection:
            change_log = change_log.add_changes({game_id: set()}, now, fingerprints)
            stale_ids.add(game_id)
        else:
            fingerprints[date(2025, 5, game_id)] = Fingerprint("", change_log.cursor, (game_id,), True)
            stale_ids.discard(game_id)
        assert change_log.find_stale_days(fingerprints) == {
            date(2025, 5, game_id): {game_id} for game_id in stale_ids
        }
