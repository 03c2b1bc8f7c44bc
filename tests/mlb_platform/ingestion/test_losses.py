"""A published day never loses games, lines or values without evidence from MLB or a setting."""

import gzip
import json
import os
import shutil
from copy import deepcopy
from datetime import date
from pathlib import Path

import pytest

from cove.demo.mlb.schedule import set_row_state
from mlb_platform.ingestion import drafts
from mlb_platform.tables.schemas import BATTING, DAILY_TABLES, GAMES, PITCHING, REVISIONS, VENUES
from platform_core.source import Mode

DAY, LATER = date(2025, 5, 1), date(2025, 7, 15)


@pytest.fixture
def rows(platform, mlb):
    """The schedule rows of DAY, which is published with three games."""
    rows = [deepcopy(row) for _, row in mlb.league.get_schedule_rows(DAY, DAY)][:3]
    mlb.league.replace_day(DAY, rows)
    assert platform.sync_days(DAY)[DAY].state == "complete"
    mlb.counts.clear()
    return rows


def read_tables(platform):
    return {table.name: platform.read_rows(table) for table in DAILY_TABLES}


def read_game_days(platform, game_id):
    return [game["game_date"] for game in platform.read_rows(GAMES) if game["game_id"] == game_id]


def assert_blocked(outcome, game_id):
    assert outcome.state == "failed"
    assert "landed" in [check.name for check in outcome.checks if not check.passed]
    assert str(game_id) in outcome.problem and "mlb.skip_games" in outcome.problem


def remove_scores(row):
    return row | {"teams": {name: {"team": side["team"]} for name, side in row["teams"].items()}}


SCHEDULE_FAULTS = {
    "empty": lambda rows: [],
    "one game missing": lambda rows: rows[1:],
    "scheduled again": lambda rows: [set_row_state(rows[0], "S"), *rows[1:]],
    "in progress again": lambda rows: [set_row_state(rows[0], "I"), *rows[1:]],
    "no scores": lambda rows: [remove_scores(rows[0]), *rows[1:]],
    "only the row postponed to the same day": lambda rows: [
        set_row_state(rows[0], "D") | {"rescheduleGameDate": str(DAY)},
        *rows[1:],
    ],
}


@pytest.mark.parametrize("mode", [Mode.UPDATE, Mode.REFRESH])
@pytest.mark.parametrize("fault", SCHEDULE_FAULTS)
def test_lost_game_blocks_day_until_source_recovers(platform, mlb, rows, home, fault, mode):
    expected = read_tables(platform)
    mlb.league.replace_day(DAY, SCHEDULE_FAULTS[fault](rows))
    for attempt_mode in (mode, Mode.UPDATE):
        assert_blocked(platform.sync_days(DAY, mode=attempt_mode)[DAY], rows[0]["gamePk"])
    assert read_tables(platform) == expected
    assert len(list(home.glob("store/quarantine/mlb/*/*"))) == 1
    mlb.league.replace_day(DAY, rows)
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert read_tables(platform) == expected


def test_row_that_loses_team_id_is_quarantined(platform, mlb, rows):
    del rows[0]["teams"]["home"]["team"]["id"]
    outcome = platform.sync_days(DAY)[DAY]
    assert outcome.quarantine and "has no home_team_id" in outcome.problem


def test_skip_games_accepts_removed_game(platform, mlb, rows):
    mlb.league.replace_day(DAY, rows[1:])
    assert_blocked(platform.sync_days(DAY)[DAY], rows[0]["gamePk"])
    os.environ["COVE_MLB_SKIP_GAMES"] = f"[{rows[0]['gamePk']}]"
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert (len(platform.read_rows(GAMES)), platform.read_rows(REVISIONS)) == (2, [])


@pytest.mark.parametrize("code", ["D", "C"])
def test_postponed_or_cancelled_row_is_evidence(platform, mlb, rows, code):
    mlb.league.replace_day(DAY, [set_row_state(rows[0], code), *rows[1:]])
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert [(row["game_id"], row["field"]) for row in platform.read_rows(REVISIONS)] == [
        (rows[0]["gamePk"], "game_date")
    ]


@pytest.mark.parametrize("is_destination_stored", [True, False])
def test_game_played_on_day_outside_range_is_evidence(platform, mlb, rows, is_destination_stored):
    if is_destination_stored:
        platform.sync_days(LATER)
    mlb.league.replace_day(DAY, rows[1:])
    mlb.league.replace_day(LATER, [rows[0] | {"officialDate": str(LATER)}])
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert read_game_days(platform, rows[0]["gamePk"]) == ([LATER] if is_destination_stored else [])


@pytest.mark.parametrize("code", ["D", "F"])
def test_postponed_or_resumed_row_under_other_day_is_no_evidence(platform, mlb, rows, code):
    mlb.league.replace_day(DAY, rows[1:])
    mlb.league.replace_day(LATER, [set_row_state(rows[0], code)])
    assert_blocked(platform.sync_days(DAY)[DAY], rows[0]["gamePk"])


@pytest.mark.parametrize(
    ("code", "game_type", "expected_state"),
    [("U", "R", "failed"), ("S", "R", "failed"), ("C", "R", "failed"), ("S", "W", "empty")],
)
def test_only_scheduled_game_outside_regular_season_may_be_removed(
    platform, mlb, code, game_type, expected_state
):
    row = mlb.league.get_schedule_rows(DAY, DAY)[0][1]
    mlb.league.replace_day(DAY, [set_row_state(row, code) | {"gameType": game_type}])
    platform.sync_days(DAY)
    mlb.league.replace_day(DAY, [])
    assert platform.sync_days(DAY)[DAY].state == expected_state


@pytest.mark.parametrize("pattern", ["commit.json", "raw/schedule.json.gz", "raw/boxscore/*", "**/*"])
def test_lost_game_is_detected_when_published_files_are_lost(platform, mlb, rows, home, pattern):
    for path in list((home / "store" / platform.entries[DAY].folder).glob(pattern)):
        if path.is_file():
            path.unlink()
    mlb.league.replace_day(DAY, rows[1:])
    assert_blocked(platform.sync_days(DAY)[DAY], rows[0]["gamePk"])
    mlb.league.replace_day(DAY, rows)
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert (len(platform.read_rows(GAMES)), platform.read_rows(REVISIONS)) == (3, [])


def remove_scoreless_pitchers(body):
    for side in body["teams"].values():
        side["players"] = {
            key: player
            for key, player in side["players"].items()
            if player["stats"]["pitching"].get("runs") != 0
        }


def clear_scoreless_batters(body):
    for player in body["teams"]["home"]["players"].values():
        if player["stats"]["batting"].get("runs") == 0:
            player["stats"]["batting"] = {}


def remove_pitch_counts(body):
    for player in body["teams"]["home"]["players"].values():
        player["stats"]["pitching"].pop("numberOfPitches", None)


@pytest.mark.parametrize("lost_path", [None, "raw"])
@pytest.mark.parametrize(
    "fault",
    [remove_scoreless_pitchers, clear_scoreless_batters, remove_pitch_counts, lambda body: body.pop("info")],
)
def test_incomplete_boxscore_blocks_day_until_source_recovers(platform, mlb, rows, home, fault, lost_path):
    game_id, expected = rows[0]["gamePk"], read_tables(platform)
    if lost_path:
        shutil.rmtree(home / "store" / platform.entries[DAY].folder / lost_path)
    mlb.league.edit_boxscore(game_id, fault)
    assert_blocked(platform.sync_days(DAY)[DAY], game_id)
    assert read_tables(platform) == expected
    mlb.league.restore_boxscore(game_id)
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert read_tables(platform) == expected


def test_skipping_game_once_accepts_incomplete_boxscore(platform, mlb, rows):
    mlb.league.edit_boxscore(rows[0]["gamePk"], lambda body: body.pop("info"))
    assert_blocked(platform.sync_days(DAY)[DAY], rows[0]["gamePk"])
    for skip_games in ([rows[0]["gamePk"]], []):
        os.environ["COVE_MLB_SKIP_GAMES"] = str(skip_games)
        assert platform.sync_days(DAY)[DAY].state == "complete"
    assert [game["duration_minutes"] is None for game in platform.read_rows(GAMES)] == [True, False, False]


@pytest.mark.parametrize("recipient", ["unused player", "previous pitcher"])
def test_line_credited_to_another_player_is_a_revision(platform, mlb, rows, recipient):
    def reassign_line(body):
        side = body["teams"]["home"]
        previous, last = (side["players"][f"ID{player_id}"] for player_id in side["pitchers"][-2:])
        if recipient == "unused player":
            last["person"]["id"] = 7
            return
        line = previous["stats"]["pitching"]
        line |= {
            name: line[name] + value
            for name, value in last["stats"]["pitching"].items()
            if isinstance(value, int)
        }
        last["stats"]["pitching"] = {}

    line_count = len(platform.read_rows(PITCHING))
    mlb.league.edit_boxscore(rows[0]["gamePk"], reassign_line)
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert len(platform.read_rows(PITCHING)) == line_count - (recipient == "previous pitcher")
    assert len({row["player_id"] for row in platform.read_rows(REVISIONS)}) == 2


@pytest.mark.parametrize(("is_still_listed", "expected_state"), [(True, "complete"), (False, "failed")])
def test_line_without_plate_appearance_needs_roster_entry(
    platform, mlb, rows, is_still_listed, expected_state
):
    def set_substitute(batting):
        def update_substitute(body):
            players = body["teams"]["home"]["players"]
            players["ID7"] = {"person": {"id": 7}, "stats": {"batting": batting}}
            if not batting and not is_still_listed:
                del players["ID7"]

        mlb.league.edit_boxscore(rows[0]["gamePk"], update_substitute)

    set_substitute({"gamesPlayed": 1, "plateAppearances": 0})
    platform.sync_days(DAY)
    assert 7 in {line["player_id"] for line in platform.read_rows(BATTING)}
    set_substitute({})
    assert platform.sync_days(DAY)[DAY].state == expected_state


def test_venue_locations_survive_empty_response(platform, mlb, rows):
    expected = platform.read_rows(VENUES)
    mlb.league.get_venues = lambda ids, with_location: {"venues": []}
    assert not platform.sync_days(DAY, mode=Mode.REFRESH)[DAY].changed
    assert platform.read_rows(VENUES) == expected


def test_revisions_survive_loss_of_their_raw_file(platform, mlb, rows, home):
    mlb.league.apply_correction(rows[0]["gamePk"])
    prefix = platform.sync_days(DAY)[DAY].record.folder
    expected = platform.read_rows(REVISIONS)
    (home / "store" / prefix / "raw/revisions.json").unlink()
    assert platform.sync_days(DAY)[DAY].changed
    assert platform.read_rows(REVISIONS) == expected != []


def test_recorded_sample_survives_empty_schedule(platform, mlb, sample_days):
    platform.sync_days(sample_days[0], sample_days[-1])
    for day in sample_days:
        mlb.league.replace_day(day, [])
    assert {outcome.state for outcome in platform.sync_days(sample_days[0], sample_days[-1]).values()} == {
        "failed"
    }
    assert (len(platform.read_rows(GAMES)), platform.read_rows(REVISIONS)) == (124, [])


def test_format_1_days_are_rebuilt_without_refetch_or_revision(platform, mlb, home):
    shutil.unpack_archive(Path(__file__).parents[2] / "fixtures/store-format-1.zip", home / "store")
    days = [date(2025, 6, 1), date(2025, 6, 2)]
    for day in days:
        body = (home / "store" / platform.entries[day].folder / "raw/schedule.json.gz").read_bytes()
        mlb.league.replace_day(day, json.loads(gzip.decompress(body)))
    expected = [
        platform.read_rows(REVISIONS),
        len(platform.read_rows(BATTING)),
        len(platform.read_rows(PITCHING)),
    ]
    outcomes = [platform.sync_days(day)[day] for day in days]
    assert drafts.SCHEMA_VERSION > 1
    assert [(outcome.state, outcome.changed) for outcome in outcomes] == [("complete", True)] * 2
    assert [
        platform.read_rows(REVISIONS),
        len(platform.read_rows(BATTING)),
        len(platform.read_rows(PITCHING)),
    ] == expected
    assert mlb.counts["boxscore"] == 0
