"""Compares the marts with independent values: Retrosheet's game logs, and MLB's records and rates."""

import csv
from collections import Counter
from datetime import date

import msgspec
from pytest import approx

from mlb_platform.api.boxscore import Boxscore
from tests.mlb_platform.conftest import platform, read_recording, sample_days, serve_schedule  # noqa: F401
from tests.support.warehouse import build_models, make_game, put_mlb, query_rows

# ruff: noqa: F811 (fixtures are imported, and then named as arguments)

COUNT_COLUMNS = ("at_bats", "hits", "home_runs", "walks", "strikeouts")
BATTING_API_FIELDS = {
    "at_bats": "atBats",
    "hits": "hits",
    "doubles": "doubles",
    "triples": "triples",
    "home_runs": "homeRuns",
    "walks": "baseOnBalls",
    "hit_by_pitch": "hitByPitch",
    "sacrifice_flies": "sacFlies",
}
PITCHING_API_FIELDS = {
    "outs": "outs",
    "runs": "runs",
    "earned_runs": "earnedRuns",
    "hits": "hits",
    "walks": "baseOnBalls",
    "strikeouts": "strikeOuts",
}


def test_sample_matches_retrosheet_and_official_records(platform, sample_days, read_recording, recordings):
    platform.sync_days(sample_days[0], sample_days[-1])
    assert {result.status for result in build_models().values()} == {"success", "pass"}

    game_log = list(csv.DictReader((recordings / "mlb/sample/retrosheet.csv").read_text().splitlines()))
    columns = ("away_score", "home_score", "duration_minutes")
    assert Counter(
        query_rows(f"select strftime(game_date, '%Y%m%d'), {', '.join(columns)} from mlb.games")
    ) == Counter((game["date"], *(int(game[name]) for name in columns)) for game in game_log)
    team_totals = {}
    for game in game_log:
        for side in ("away", "home"):
            team_totals.setdefault(game[side], Counter()).update(
                {name: int(game[f"{side}_{name}"]) for name in COUNT_COLUMNS}
            )
    sums = ", ".join(f"sum({name})" for name in COUNT_COLUMNS)
    assert sorted(query_rows(f"select {sums} from mlb.season_batting_by_team group by team_id")) == sorted(
        tuple(totals[name] for name in COUNT_COLUMNS) for totals in team_totals.values()
    )

    # The sample begins in mid-season, so MLB's record must differ from the counted one by a constant offset.
    counted_records = {
        (day, team): record
        for day, team, *record in query_rows("select date, team_id, wins, losses from mlb.standings")
    }
    listed_games = [
        (date.fromisoformat(day["date"]), game)
        for day in read_recording("sample/schedule")["dates"]
        for game in day["games"]
    ]
    played_games = [(day, game) for day, game in listed_games if game["status"]["codedGameState"] == "F"]
    official_records = {}
    for day, game in sorted(
        played_games, key=lambda pair: (pair[0], pair[1]["gameDate"], pair[1]["gameNumber"])
    ):
        if "resumedFrom" not in game:
            official_records |= {
                (day, side["team"]["id"]): side["leagueRecord"] for side in game["teams"].values()
            }
    offsets = {
        (
            team,
            record["wins"] - counted_records[day, team][0],
            record["losses"] - counted_records[day, team][1],
        )
        for (day, team), record in official_records.items()
    }
    assert len(official_records) > 200
    assert len(offsets) == 30
    # Nine days are not a season: 15 March to 16 May are not loaded.
    assert query_rows("select distinct is_complete, missing_days from mlb.standings") == [(False, 63)]
    assert query_rows("select distinct is_complete from mlb.season_batting") == [(False,)]


def test_retrosheet_results_are_complete_by_official_records(
    platform, mlb, serve_schedule, read_recording, recordings
):
    """Retrosheet supplies 2024 up to 22 June, and MLB's responses the next four days."""
    dates = serve_schedule("play_by_play/schedule")[:4]
    assert (dates[0], dates[-1]) == (date(2024, 6, 23), date(2024, 6, 26))
    for game_id in mlb.league.get_game_ids(dates[0], dates[-1]):
        mlb.league.replace_boxscore(game_id, read_recording(f"play_by_play/boxscore/{game_id}"))
    platform.sync_days(dates[0], dates[-1])

    game_log = csv.DictReader((recordings / "mlb/season_2024/retrosheet.csv").read_text().splitlines())
    earlier_games = [row for row in game_log if row["date"] < str(dates[0])]
    columns = ("away_team_id", "away_score", "home_team_id", "home_score")
    games = [
        make_game(game_id, *(int(row[name]) for name in columns), game_date=date.fromisoformat(row["date"]))
        for game_id, row in enumerate(earlier_games)
    ]
    # Placeholder records, which match nothing: only MLB's records can make a team complete.
    records = {f"{side}_record_{name}": 0 for side in ("away", "home") for name in ("wins", "losses")}
    incomplete_teams = "select team_id from mlb.standings where is_latest and not is_complete order by 1"
    # The first two games are those of the Dodgers and the Padres in Seoul.
    for loaded_games, expected in ((games[2:], [(119,), (135,)]), (games, [])):
        schedule = [row | records | {"fate": "played"} for row in loaded_games]
        put_mlb(date(2024, 6, 22), games=loaded_games, schedule=schedule)
        build_models("games", "schedule", "team_games", "standings")
        assert query_rows(incomplete_teams) == expected
    assert query_rows("select count(*) from mlb.standings where is_latest") == [(30,)]


def test_announced_pitcher_of_game_746862_has_no_line(read_recording):
    sides = msgspec.convert(read_recording("play_by_play/boxscore/746862"), Boxscore).teams
    [side] = [side for side in (sides.away, sides.home) if "ID621242" in side.players]
    pitcher_ids = [player.person.id for player in side.pitchers]
    assert 621242 not in pitcher_ids
    assert sum(player.stats.pitching.outs for player in side.pitchers) == 27


def test_season_rates_match_official_rates(read_recording, recordings):
    season_stats = {}
    for file in sorted((recordings / "mlb/sample/boxscore").iterdir()):
        for side in read_recording(f"sample/boxscore/{file.name.split('.')[0]}")["teams"].values():
            season_stats |= {
                player["person"]["id"]: player["seasonStats"] for player in side["players"].values()
            }

    def build_lines(kind, api_fields):
        return [
            {"player_id": player, **{column: stats[kind][field] for column, field in api_fields.items()}}
            for player, stats in season_stats.items()
            if stats[kind].get("atBats" if kind == "batting" else "outs")
        ]

    put_mlb(
        date(2025, 5, 1),
        batting=build_lines("batting", BATTING_API_FIELDS),
        pitching=build_lines("pitching", PITCHING_API_FIELDS),
    )
    build_models("season_batting", "season_pitching")

    for kind, columns, api_fields, tolerance in (
        ("batting", "avg, obp, slg", ("avg", "obp", "slg"), 0.000501),
        ("batting", "ops", ("ops",), 0.001001),  # MLB adds the two rounded values
        ("pitching", "era, whip, k_per_9", ("era", "whip", "strikeoutsPer9Inn"), 0.00501),
    ):
        rows = query_rows(f"select player_id, {columns} from mlb.season_{kind}")
        assert len(rows) > 300
        for player, *rates in rows:
            expected = [float(season_stats[player][kind][field]) for field in api_fields]
            assert rates == approx(expected, abs=tolerance), player
