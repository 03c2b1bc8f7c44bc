"""Nine recorded days, through the real commands, compared with Retrosheet and MLB's team records."""

import csv
import json
from collections import Counter

import pytest

from mlb_platform.tables.schemas import BATTING, GAMES, SCHEDULE

RANGE = ("--from", "2025-05-17", "--to", "2025-05-25")
SUMMED_COLUMNS = ("at_bats", "hits", "home_runs", "walks", "strikeouts")
SIDES = ("away", "home")


def test_sample_matches_retrosheet(platform, sample_days, recordings, read_recording):
    outcomes = platform.sync_days(sample_days[0], sample_days[-1]).values()
    assert all(check.passed for outcome in outcomes for check in outcome.checks)
    totals = Counter()
    for line in platform.read_rows(BATTING):
        totals.update({(line["game_id"], line["team_id"], name): line[name] for name in SUMMED_COLUMNS})
    games = platform.read_rows(GAMES)
    actual = [
        (
            int(f"{game['game_date']:%Y%m%d}"),
            *(game[name] for name in ("away_score", "home_score", "duration_minutes")),
            *(
                totals[game["game_id"], game[f"{side}_team_id"], name]
                for side in SIDES
                for name in SUMMED_COLUMNS
            ),
        )
        for game in games
    ]
    names = ["date", "away_score", "home_score", "duration_minutes"]
    names += [f"{side}_{name}" for side in SIDES for name in SUMMED_COLUMNS]
    with (recordings / "mlb/sample/retrosheet.csv").open() as file:
        expected = [tuple(int(row[name]) for name in names) for row in csv.DictReader(file)]
    assert len(actual) == 124
    assert sorted(actual) == sorted(expected)
    assert Counter(row["fate"] for row in platform.read_rows(SCHEDULE)) == {
        "played": 124,
        "postponed": 4,
        "resumed": 1,
    }

    # Between a team's first and last game, its official record grows by the wins that Cove counts.
    rows_by_game = {
        row["gamePk"]: row for day in read_recording("sample/schedule")["dates"] for row in day["games"]
    }
    for team_id in {game["home_team_id"] for game in games}:
        team_games = [(game, side) for game in games for side in SIDES if game[f"{side}_team_id"] == team_id]
        team_games.sort(key=lambda pair: (pair[0]["game_date"], pair[0]["game_number"]))
        official_wins = [
            rows_by_game[game["game_id"]]["teams"][side]["leagueRecord"]["wins"] for game, side in team_games
        ]
        is_win = [
            game[f"{side}_score"] == max(game["away_score"], game["home_score"]) for game, side in team_games
        ]
        assert official_wins[-1] - official_wins[0] == sum(is_win[1:])


def test_team_report_statistics_and_rejection_of_corrupt_refresh(cove, platform, mlb, sample_days, home):
    assert "Boston Red Sox" in cove("mlb", "report", "sox", *RANGE, status=2).stderr
    assert [path.name for path in home.iterdir()] == ["locks"]

    summary = json.loads(cove("mlb", "report", "twins", *RANGE, "--json").stdout)
    assert summary["games"] == 7
    assert summary["duration_minutes"] == pytest.approx(
        {"min": 134, "max": 170, "mean": 156.857, "median": 161}, abs=1e-3
    )
    assert summary["margin"] == pytest.approx({"min": 1, "max": 7, "mean": 2.714, "median": 2}, abs=1e-3)
    assert summary["correlation"] == pytest.approx(0.19228, abs=1e-5)

    before = platform.get_mtimes(home)
    offline = cove("mlb", "report", "MIN", *RANGE, COVE_MLB_API="http://127.0.0.1:9/api")
    assert "7 games (regular): 4 won, 3 lost." in offline.stdout
    assert "unchecked for corrections" in offline.stderr
    assert "needs 5" in cove("mlb", "report", "142", *RANGE[:3], "2025-05-19", status=1).stderr
    assert platform.get_mtimes(home) == before

    expected_rows = platform.read_rows(BATTING)
    mlb.league.corrupt_boxscore(777861)
    assert "game 777861" in cove("mlb", "sync", *RANGE, "--refresh", "--no-warehouse", status=1).stderr
    assert platform.read_rows(BATTING) == expected_rows
    assert "failed or missing: 2025-05-19" in cove("mlb", "report", "twins", *RANGE, status=1).stderr
