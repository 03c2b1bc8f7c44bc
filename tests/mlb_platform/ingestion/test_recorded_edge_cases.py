"""Recorded edge cases, through the real client, checks and store."""

from collections import Counter
from copy import deepcopy
from datetime import date

import pytest

from mlb_platform.clubs import find_club
from mlb_platform.tables.schemas import BATTING, GAMES, PITCHING, SCHEDULE, TEAMS, VENUES

DAY = date(2025, 6, 18)


def select_columns(row, expected):
    return {name: row[name] for name in expected}


@pytest.fixture
def load_schedule(platform, serve_schedule):
    def load_schedule(name):
        outcomes = [platform.sync_days(day)[day] for day in serve_schedule(f"odd/schedule-{name}")]
        assert all(check.passed for outcome in outcomes for check in outcome.checks)
        return [outcome.state for outcome in outcomes]

    return load_schedule


@pytest.mark.parametrize(
    ("name", "states", "dispositions", "game"),
    [
        ("all-star", "complete", "played", {"game_type": "A", "away_team_id": 159, "away_score": 5}),
        ("cancelled", "empty", "cancelled", None),
        ("tie", "complete", "played", {"margin": 0, "home_score": 1, "status_reason": "Tied"}),
        ("shortened", "complete", "played", {"status": "Completed Early", "margin": 8}),
        (
            "postponed-twice",
            "empty empty complete",
            "postponed postponed played",
            {"game_date": date(2024, 9, 30)},
        ),
        (
            "seven-innings-sides-reversed",
            "empty complete",
            "postponed played",
            {"scheduled_innings": 7, "sides_reversed": True, "home_team_id": 147, "venue_id": 2681},
        ),
        (
            "finished-in-another-park",
            "empty complete empty",
            "postponed played resumed",
            {"game_date": date(2021, 7, 21), "venue_id": 4705, "resumed_on": date(2021, 9, 24)},
        ),
        ("suspended-two-months-waiting", "provisional", "suspended", None),
        (
            "suspended-two-months-finished",
            "complete empty",
            "played resumed",
            {"game_date": date(2024, 6, 26)},
        ),
        ("moved-before", "provisional", "scheduled", None),
        ("moved-after", "complete", "played", {"game_date": date(2025, 3, 28)}),
    ],
)
def test_recorded_schedule_yields_expected_states_and_rows(
    load_schedule, platform, name, states, dispositions, game
):
    assert load_schedule(name) == states.split()
    schedule_rows = platform.read_rows(SCHEDULE)
    assert [row["fate"] for row in schedule_rows] == dispositions.split()
    assert all(
        (row["home_score"] is None) == (row["fate"] not in ("played", "resumed")) for row in schedule_rows
    )
    assert [select_columns(row, game) for row in platform.read_rows(GAMES)] == ([game] if game else [])


def test_day_is_provisional_until_games_finish_and_each_is_fetched_once(load_schedule, platform, mlb):
    for name, dispositions in [
        ("in-progress", {"played": 8, "in_progress": 7}),
        ("game-over", {"played": 9, "in_progress": 5, "just_ended": 1}),
    ]:
        assert load_schedule(name) == ["provisional"]
        assert Counter(row["fate"] for row in platform.read_rows(SCHEDULE)) == dispositions
        assert len(platform.read_rows(GAMES)) == mlb.counts["boxscore"] == dispositions["played"]


def test_unplayed_postseason_games_have_placeholder_teams(load_schedule, platform):
    assert set(load_schedule("placeholder-clubs")) == {"complete", "provisional"}
    assert Counter(game["game_type"] for game in platform.read_rows(GAMES)) == {"F": 8, "D": 6}
    assert "Lg Champ #1" in {row["home_team_name"] for row in platform.read_rows(SCHEDULE)}
    assert all(team["sport_id"] == 1 and team["team_id"] < 200 for team in platform.read_rows(TEAMS))


def test_hydrations_are_ignored(load_schedule, platform):
    assert load_schedule("hydrated") == ["complete"]
    assert len(platform.read_rows(GAMES)) == 15


@pytest.fixture
def load_boxscore(platform, mlb, read_recording):
    def load_recording(name, scores, game_type="R"):
        body, row = (
            read_recording(f"odd/boxscore-{name}"),
            deepcopy(mlb.league.get_schedule_rows(DAY, DAY)[0][1]),
        )
        for side, score in zip(("away", "home"), scores, strict=True):
            row["teams"][side] = {"team": body["teams"][side]["team"], "score": score}
        mlb.league.replace_day(DAY, [row | {"gameType": game_type}])
        mlb.league.replace_boxscore(row["gamePk"], body)
        assert all(check.passed for check in platform.sync_days(DAY)[DAY].checks)
        return platform.read_rows(GAMES)[0]

    return load_recording


@pytest.mark.parametrize(
    ("name", "scores", "expected", "outs"),
    [
        ("777474-delay-longer-than-game", (2, 4), (93, 180, 25_911, 75, "Overcast", 14, "R To L"), 35),
        ("778370-shortened", (9, 1), (153, 56, 35_286, 44, "Rain", 13, "In From LF"), 32),
        ("778190-no-attendance", (4, 7), (148, 0, None, 71, "Partly Cloudy", 2, "R To L"), 51),
    ],
)
def test_boxscore_notes_are_parsed_into_game_columns(load_boxscore, platform, name, scores, expected, outs):
    names = "duration_minutes delay_minutes attendance temperature_degf weather wind_mph wind_direction"
    assert tuple(select_columns(load_boxscore(name, scores), names.split()).values()) == expected
    assert sum(line["outs"] for line in platform.read_rows(PITCHING)) == outs


def test_players_listed_on_both_sides_count_for_the_side_they_played_for(load_boxscore, platform):
    assert load_boxscore("787927-players-on-both-sides", (4, 8), "E")["wind_direction"] is None
    assert Counter(line["team_id"] for line in platform.read_rows(BATTING)) == {5434: 15, 117: 13}
    assert {team["team_id"]: team["sport_id"] == 1 for team in platform.read_rows(TEAMS)} == {
        5434: False,
        117: True,
    }


def test_venue_location_matches_response(platform, mlb, read_recording):
    wrigley = read_recording("odd/feed-777687-venue-elevation")["gameData"]["venue"]
    mlb.league.replace_day(
        DAY, [mlb.league.get_schedule_rows(DAY, DAY)[0][1] | {"venue": {"id": 17, "name": "Wrigley"}}]
    )
    mlb.league.get_venues = lambda ids, with_location: {"venues": [wrigley]}
    platform.sync_days(DAY)
    expected = {"elevation_feet": 595, "latitude": 41.948171, "longitude": -87.655503, "state": "Illinois"}
    assert [select_columns(row, expected) for row in platform.read_rows(VENUES)] == [expected]


def test_renamed_team_has_one_id_and_name_per_season(platform, mlb, read_recording):
    mlb.league.get_teams = lambda season: read_recording(
        "odd/teams-2024" if season == 2024 else "sample/teams"
    )
    queries = [("oakland", [2024]), ("athletics", [2025]), ("oakland", [2024, 2025])]
    teams = [find_club(platform.source, *call) for call in queries]
    assert [(team.id, team.name) for team in teams] == [(133, "Oakland Athletics"), *[(133, "Athletics")] * 2]
