"""Faults reported by users of other MLB clients, and check results on invalid data."""

import gzip
import json
import os
from collections import Counter
from copy import deepcopy
from datetime import date

import pytest

from cove.demo.mlb.schedule import set_row_state
from mlb_platform.ingestion.raw import get_boxscore_file
from mlb_platform.tables.schemas import BATTING, DAILY_TABLES, GAMES, PITCHING, SCHEDULE, VENUES
from platform_core.partitions.reader import read_file

DAY, NEXT_DAY = date(2025, 5, 1), date(2025, 5, 2)


def copy_schedule_rows(mlb, day):
    return [deepcopy(row) for _, row in mlb.league.get_schedule_rows(day, day)]


def get_first_player(body, id_list_key):
    side = body["teams"]["home"]
    return side["players"][f"ID{side[id_list_key][0]}"]


def list_failed_checks(outcome):
    return [check.name for check in outcome.checks if not check.passed]


def test_postponed_game_has_no_scores_and_counts_once_on_makeup_day(platform, mlb):
    platform.sync_days(date(2025, 5, 4), date(2025, 5, 5))
    [postponed] = [row for row in platform.read_rows(SCHEDULE) if row["fate"] == "postponed"]
    assert (postponed["home_score"], postponed["away_score"]) == (None, None)
    assert postponed["moved_to"] == date(2025, 5, 5)
    played = [
        game["game_date"] for game in platform.read_rows(GAMES) if game["game_id"] == postponed["game_id"]
    ]
    assert played == [date(2025, 5, 5)]


def test_unscored_game_with_same_team_on_both_sides_does_not_block_day(platform, mlb):
    invalid_row, *rest = copy_schedule_rows(mlb, DAY)
    invalid_row["teams"] = {
        side: {"team": invalid_row["teams"]["home"]["team"]} for side in invalid_row["teams"]
    }
    mlb.league.replace_day(DAY, [invalid_row | {"gameType": "E"}, *rest])
    outcome = platform.sync_days(DAY)[DAY]
    assert (outcome.state, list_failed_checks(outcome)) == ("complete", [])
    assert Counter(row["fate"] for row in platform.read_rows(SCHEDULE)) == {
        "no_result": 1,
        "played": len(rest),
    }


def test_games_load_when_optional_requests_fail_and_venues_load_later(platform, mlb):
    mlb.status_by_path = {"venues": 500, "changes": 500}
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert {venue["elevation_feet"] for venue in platform.read_rows(VENUES)} == {None}
    mlb.status_by_path = {}
    mlb.counts.clear()
    platform.sync_days(DAY)
    assert None not in {venue["elevation_feet"] for venue in platform.read_rows(VENUES)}
    assert not mlb.counts["boxscore"]


@pytest.mark.parametrize(("absent_keys", "has_outs"), [(["outs"], True), (["outs", "inningsPitched"], False)])
def test_missing_pitching_counts_and_unknown_batter_id_are_accepted(platform, mlb, absent_keys, has_outs):
    outs = []

    def remove_counts(body):
        line = get_first_player(body, "pitchers")["stats"]["pitching"]
        outs.append(line["outs"])
        for name in (*absent_keys, "numberOfPitches", "balks"):
            del line[name]
        body["teams"]["home"]["batters"].append(1)

    mlb.league.edit_boxscore(mlb.league.get_game_ids(DAY)[0], remove_counts)
    assert platform.sync_days(DAY)[DAY].state == "complete"
    [line] = [line for line in platform.read_rows(PITCHING) if line["pitches"] is None]
    assert (line["outs"], line["balks"]) == (outs[0] if has_outs else None, 0)


def test_unknown_keys_are_ignored_and_raw_body_is_stored_unmodified(platform, mlb):
    game = mlb.league.get_game_ids(DAY)[0]
    mlb.league.edit_boxscore(
        game, lambda body: (body.update(robotUmpire=[1]), body.pop("officials"), body.pop("info"))
    )
    record = platform.sync_days(DAY)[DAY].record
    stored_body = read_file(platform.source.store, record, get_boxscore_file(game))
    assert stored_body == mlb.league.get_boxscore(game)
    assert json.loads(gzip.decompress(stored_body))["robotUmpire"] == [1]
    row = platform.read_rows(GAMES)[0]
    assert (row["duration_minutes"], row["delay_minutes"], row["attendance"]) == (None, None, None)


def test_postponed_doubleheader_counts_both_games_on_makeup_day(platform, mlb):
    pair = [
        row | {"officialDate": str(NEXT_DAY)}
        for row in copy_schedule_rows(mlb, date(2025, 5, 12))
        if row["doubleHeader"] == "Y"
    ]
    mlb.league.replace_day(DAY, [set_row_state(row, "D") for row in pair])
    mlb.league.replace_day(NEXT_DAY, pair)
    platform.sync_days(DAY, NEXT_DAY)
    assert [(game["game_date"], game["game_number"]) for game in platform.read_rows(GAMES)] == [
        (NEXT_DAY, 1),
        (NEXT_DAY, 2),
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_game_postponed_to_same_day_is_played(platform, mlb, step):
    row = copy_schedule_rows(mlb, DAY)[0]
    mlb.league.replace_day(DAY, [row, set_row_state(row, "D")][::step])
    platform.sync_days(DAY)
    assert [row["fate"] for row in platform.read_rows(SCHEDULE)] == ["played"]


def test_player_on_both_sides_has_one_line_per_team(platform, mlb):
    def duplicate_player_id(body):
        for side in body["teams"].values():
            side["players"][f"ID{side['batters'][0]}"]["person"]["id"] = 7

    mlb.league.edit_boxscore(mlb.league.get_game_ids(DAY)[0], duplicate_player_id)
    platform.sync_days(DAY)
    assert len({line["team_id"] for line in platform.read_rows(BATTING) if line["player_id"] == 7}) == 2


def test_resumed_game_is_distinct_from_same_day_game_between_same_teams(platform, mlb):
    first = copy_schedule_rows(mlb, DAY)[0]
    mlb.league.replace_day(DAY, [first | {"resumeGameDate": str(NEXT_DAY)}])
    second = first | {"gamePk": 1, "officialDate": str(NEXT_DAY)}
    mlb.league.replace_day(NEXT_DAY, [first | {"resumedFromDate": str(DAY)}, second])
    platform.sync_days(DAY, NEXT_DAY)
    assert [(game["game_id"], game["game_date"]) for game in platform.read_rows(GAMES)] == [
        (first["gamePk"], DAY),
        (1, NEXT_DAY),
    ]


def test_schedule_is_requested_per_calendar_year(platform, mlb):
    first, last = date(2024, 12, 30), date(2025, 1, 2)
    platform.sync_days(first, last)
    assert [game["game_id"] for game in platform.read_rows(GAMES)] == mlb.league.get_game_ids(first, last)
    assert mlb.counts["schedule"] == 2


def increment_schedule_score(mlb, game):
    rows = copy_schedule_rows(mlb, DAY)
    mlb.league.get_boxscore(game)
    rows[0]["teams"]["home"]["score"] += 1
    mlb.league.replace_day(DAY, rows)


def build_increment_fault(group, id_list_key, **amounts):
    def increment_stats(body):
        stats = (
            get_first_player(body, id_list_key)["stats"]
            if id_list_key
            else body["teams"]["home"]["teamStats"]
        )[group]
        stats.update({name: stats[name] + amount for name, amount in amounts.items()})

    return lambda mlb, game: mlb.league.edit_boxscore(game, increment_stats)


@pytest.mark.parametrize(
    ("inject_fault", "check"),
    [
        (increment_schedule_score, "figures_agree"),
        (build_increment_fault("batting", "batters", runs=1), "figures_agree"),
        (build_increment_fault("batting", None, runs=1), "figures_agree"),
        (build_increment_fault("pitching", "pitchers", runs=1), "figures_agree"),
        (build_increment_fault("pitching", "pitchers", hits=-99), "figures_agree"),
        (lambda mlb, game: mlb.status_by_path.update({str(game): 404}), "has_every_boxscore"),
        (lambda mlb, game: mlb.status_by_path.update({str(game): 200}), "has_every_boxscore"),
        (lambda mlb, game: mlb.league.edit_boxscore(game, dict.clear), "has_every_boxscore"),
    ],
)
def test_invalid_game_is_reported_and_quarantines_only_its_day(platform, mlb, home, inject_fault, check):
    game = mlb.league.get_game_ids(DAY)[0]
    inject_fault(mlb, game)
    outcomes = platform.sync_days(DAY, NEXT_DAY)
    assert [outcomes[day].state for day in (DAY, NEXT_DAY)] == ["failed", "complete"]
    assert list_failed_checks(outcomes[DAY]) == [check]
    assert str(game) in outcomes[DAY].problem
    assert (home / "store" / outcomes[DAY].quarantine / "raw/schedule.json.gz").is_file()
    assert {row["game_date"] for row in platform.read_rows(GAMES)} == {NEXT_DAY}

    os.environ["COVE_MLB_SKIP_GAMES"] = f"[{game}]"
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert [row["game_id"] for row in platform.read_rows(SCHEDULE) if row["fate"] == "left_out"] == [game]


def corrupt_spring_boxscore(mlb, game):
    mlb.league.replace_day(DAY, [row | {"gameType": "S"} for row in copy_schedule_rows(mlb, DAY)])
    mlb.league.corrupt_boxscore(game)


def mark_forfeited(mlb, game):
    mlb.league.replace_day(
        DAY, [row | {"status": {"codedGameState": "Q"}} for row in copy_schedule_rows(mlb, DAY)]
    )


@pytest.mark.parametrize(
    "inject_fault",
    [
        corrupt_spring_boxscore,
        mark_forfeited,
        build_increment_fault("batting", "batters", hits=1),
        lambda mlb, game: mlb.league.edit_boxscore(
            game, lambda body: body.update(info=[{"label": "T", "value": "0:03."}])
        ),
        lambda mlb, game: mlb.league.edit_boxscore(
            game, lambda body: body["teams"]["home"]["team"].update(id=1)
        ),
    ],
)
def test_implausible_data_only_warns(platform, mlb, inject_fault):
    inject_fault(mlb, mlb.league.get_game_ids(DAY)[0])
    outcome = platform.sync_days(DAY)[DAY]
    assert outcome.state.is_published
    assert list_failed_checks(outcome) == ["figures_are_plausible"]


def test_invalid_schedule_row_fails_only_its_day(platform, mlb):
    mlb.league.replace_day(DAY, [copy_schedule_rows(mlb, DAY)[0] | {"officialDate": "soon"}])
    outcomes = platform.sync_days(DAY, NEXT_DAY)
    assert "officialDate" in outcomes[DAY].problem
    assert outcomes[NEXT_DAY].state == "complete"


def test_transient_faults_yield_same_rows_within_concurrency_limit(platform, mlb, tmp_path):
    mlb.latency = 0.02
    platform.sync_days(DAY, date(2025, 5, 3))
    expected_rows = [platform.read_rows(table) for table in DAILY_TABLES]
    os.environ["COVE_STORE"] = str(tmp_path / "other")
    mlb.fault_rate = 0.2
    platform.sync_days(DAY, date(2025, 5, 3))
    assert [platform.read_rows(table) for table in DAILY_TABLES] == expected_rows
    assert mlb.counts["faults"]
    assert 1 < mlb.counts["max_concurrency"] <= 8
