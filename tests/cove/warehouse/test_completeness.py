"""`is_complete`, forfeits and other edge cases, from API responses to the marts, in one dbt build.

Each scenario has a separate season.
"""

import json
import os
import shutil
from collections import Counter
from copy import deepcopy
from datetime import UTC, date, datetime
from random import Random

import duckdb
import pytest
from typer.testing import CliRunner

from cove.cli.main import app
from cove.demo.mlb.boxscore import generate_boxscore
from cove.demo.mlb.server import SimulatedMlb
from cove.demo.mlb.teams import TEAMS, build_team_reference
from cove.sources import load_source
from platform_core.days import list_days
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from tests.support.report_page import Page
from tests.support.warehouse import build_models, make_game, put_mlb, query_rows

A, B, C, D = TEAM_IDS = (114, 116, 142, 145)  # one division
TRADED_PLAYER_ID = 7
RANDOM_SEASONS = range(2001, 2009)


class Season:
    """Lists games on the simulated server, with `leagueRecord` accumulated in the order of listing."""

    def __init__(self, league, year):
        self.league, self.year = league, year
        self.results, self.entries = Counter(), {}

    def get_date(self, day):
        return date(self.year, 4, day)

    def add_game(self, day, winner_id, loser_id, **overrides):
        self.results.update([(winner_id, "wins"), (loser_id, "losses")])
        entry = {
            "gamePk": self.year * 1000 + self.results.total(),
            "gameType": "R",
            "season": str(self.year),
            "officialDate": str(self.get_date(day)),
            "doubleHeader": "N",
            "gameNumber": 1,
            "status": {"codedGameState": "F"},
            "venue": {"id": 5},
            "teams": {
                "away": self._build_side(winner_id, 4, True),
                "home": self._build_side(loser_id, 1, False),
            },
        } | overrides
        self.entries.setdefault(day, []).append(entry)
        return entry

    def edit_boxscore(self, entry):
        """Return the entry's boxscore, which is served with any edits made before `sync_days` is called."""
        return entry.setdefault("boxscore", generate_boxscore(entry, seed=0))

    def sync_days(self, *days):
        for day in days:
            for entry in self.entries.get(day, []):
                if "boxscore" in entry:
                    self.league.replace_boxscore(entry["gamePk"], entry.pop("boxscore"))
            self.league.replace_day(self.get_date(day), self.entries.get(day, []))
        sync_dates([self.get_date(day) for day in days])

    def _build_side(self, team_id, score, is_winner):
        return {
            "team": next(build_team_reference(team) for team in TEAMS if team.id == team_id),
            "score": score,
            "isWinner": is_winner,
            "leagueRecord": {name: self.results[team_id, name] for name in ("wins", "losses")},
        }


def sync_dates(dates):
    outcomes = publish_days(load_source("mlb"), dates, Mode.UPDATE, datetime.now(UTC))
    assert [outcome.problem for [outcome] in outcomes if not outcome.record] == []


def add_player(boxscore, side, player_id, name, **stats):
    boxscore["teams"][side]["players"][f"ID{player_id}"] = {
        "person": {"id": player_id, "fullName": name},
        "stats": stats,
    }


def load_missed_opener(season):
    season.add_game(1, A, B)
    for entry in (season.add_game(3, A, B), season.add_game(3, C, D)):
        add_player(
            season.edit_boxscore(entry), "away", TRADED_PLAYER_ID, "Traded", batting={"gamesPlayed": 1}
        )
    season.sync_days(3)


def load_gaps(season):
    season.add_game(1, A, B)
    season.add_game(1, C, D)
    season.add_game(2, A, D)
    season.add_game(3, A, C)
    season.sync_days(1, 3)


def load_forfeit(season):
    season.add_game(1, A, B)
    forfeit = season.add_game(2, A, B, status={"codedGameState": "R"})
    forfeit["teams"]["home"]["score"] = 9  # The team that forfeits was ahead.
    season.sync_days(1, 2)


def load_duplicate_game_id(season):
    entry = season.add_game(1, A, B)
    season.entries[2] = [deepcopy(entry) | {"officialDate": str(season.get_date(2))}]
    season.sync_days(1, 2)


def load_all_star_tiebreaker(season):
    entry = season.add_game(1, A, B, gameType="A")
    boxscore = season.edit_boxscore(entry)
    add_player(boxscore, "away", 814870, "National League", batting={"gamesPlayed": 1, "runs": 1})
    add_player(boxscore, "home", 814869, "American League", pitching={"gamesPlayed": 1, "runs": 1, "outs": 0})
    entry["teams"]["away"]["score"] = boxscore["teams"]["away"]["teamStats"]["batting"]["runs"] = 5
    season.sync_days(1)


def load_doubleheader_and_announced_pitcher(season):
    season.add_game(1, A, B, gamePk=2)
    boxscore = season.edit_boxscore(season.add_game(1, B, A, gamePk=1, gameNumber=2))
    for player_id, games_pitched in ((10, 0), (11, 1)):
        line = {"gamesPitched": games_pitched, "outs": 0, "battersFaced": 0}
        add_player(boxscore, "away", player_id, "Reliever", pitching=line)
    next(iter(boxscore["teams"]["home"]["players"].values()))["battingOrder"] = "1" * 5000
    season.sync_days(1)


def load_teams_without_division(season):
    sides = season.edit_boxscore(season.add_game(1, A, B))["teams"]
    del sides["away"]["team"]["league"], sides["away"]["team"]["division"], sides["home"]["team"]["division"]
    season.add_game(1, C, D)
    season.sync_days(1)


def load_skipped_game(season):
    season.add_game(1, A, B)
    os.environ["COVE_MLB_SKIP_GAMES"] = str([season.add_game(2, A, B)["gamePk"]])
    season.add_game(2, C, D)
    season.sync_days(1, 2)


def load_day_without_records(season):
    """Day 1 is stored as it was before the schedule table had MLB's records."""
    season.add_game(1, A, B)
    schedule_row = {"game_id": 9, "fate": "played", "away_team_id": A, "home_team_id": B}
    lines = {
        name: [{"game_id": 9, "team_id": team, "runs": runs} for team, runs in zip((A, B), pair, strict=True)]
        for name, pair in (("batting", (4, 1)), ("pitching", (1, 4)))
    }
    put_mlb(season.get_date(1), games=[make_game(9, A, 4, B, 1)], schedule=[schedule_row], **lines)
    season.add_game(2, A, B)
    season.add_game(2, C, D)
    season.sync_days(2)


def load_random_season(season):
    """Return the loaded days, and every game as (day, team_id)."""
    rng, games = Random(season.year), []
    for day in range(1, 9):
        for _ in range(rng.randint(0, 2)):
            team_ids = rng.sample(TEAM_IDS, 2)
            season.add_game(day, *team_ids)
            games += [(day, team_id) for team_id in team_ids]
    loaded_days = [day for day in range(1, 9) if rng.random() < 0.8]
    season.sync_days(*loaded_days)
    return loaded_days, games


SCENARIOS = {
    2011: load_missed_opener,
    2012: load_gaps,
    2013: load_forfeit,
    2014: load_duplicate_game_id,
    2015: load_all_star_tiebreaker,
    2016: load_doubleheader_and_announced_pitcher,
    2017: load_teams_without_division,
    2018: load_skipped_game,
    2019: load_day_without_records,
}
# Opening day to the day after a make-up, which the simulated league postpones from the 4th to the 5th.
SIMULATED_DATES = list_days(date(2025, 1, 1), date(2025, 1, 6))


@pytest.fixture(scope="module")
def shared_build(tmp_path_factory, warehouse_folder):
    """Return the environment that points at the build, dbt's results, and the random seasons' games."""
    home, original_environment = tmp_path_factory.mktemp("completeness"), dict(os.environ)
    warehouse_file = warehouse_folder / "warehouse.duckdb"  # beside dbt's cached parse
    warehouse_file.unlink(missing_ok=True)
    try:
        with SimulatedMlb() as mlb:
            os.environ.update(
                COVE_HOME=str(home), COVE_MLB_API=mlb.url, COVE_WAREHOUSE_PATH=str(warehouse_file)
            )
            for year, load_scenario in SCENARIOS.items():
                load_scenario(Season(mlb.league, year))
            random_seasons = {year: load_random_season(Season(mlb.league, year)) for year in RANDOM_SEASONS}
            sync_dates(SIMULATED_DATES)
        results = build_models()
    finally:
        os.environ.clear()
        os.environ.update(original_environment)
    assert [result for result in results.values() if not result.is_done] == []
    environment = {"COVE_HOME": str(home), "COVE_WAREHOUSE_PATH": shutil.move(warehouse_file, str(home))}
    return environment, results, random_seasons


@pytest.fixture(autouse=True)
def results(settings, shared_build):
    environment, results, _ = shared_build
    os.environ.update(environment)
    return results


def query_latest_standings(columns, season):
    query = f"select team_id, {columns} from mlb.standings where is_latest and season = ?"
    return {team_id: tuple(values) for team_id, *values in query_rows(query, season)}


def test_season_loaded_from_opening_day_is_complete():
    query = "select distinct is_complete, missing_days from mlb.standings where season = 2025"
    assert query_rows(query) == [(True, 0)]
    season_lines = (f"season_{kind}{grain}" for kind in ("batting", "pitching") for grain in ("", "_by_team"))
    for table in ("seasons", "park_scoring", "elevation_scoring", *season_lines):
        assert query_rows(f"select distinct is_complete from mlb.{table} where season = 2025") == [(True,)]
        assert query_rows(f"select bool_and(is_complete) from mlb.{table} where season = 2011") == [(False,)]


def test_missed_opener_makes_only_its_teams_incomplete():
    missing_days = (date(2011, 4, 3) - date(2011, 3, 15)).days
    expected = {team_id: (team_id in (C, D), missing_days) for team_id in TEAM_IDS}
    assert query_latest_standings("is_complete, missing_days", 2011) == expected


def test_player_is_complete_only_if_all_his_teams_are():
    query = "select is_complete from mlb.season_batting{} where player_id = ? order by clubs"
    assert query_rows(query.format(""), TRADED_PLAYER_ID) == [(False,)]
    assert query_rows(query.format("_by_team"), TRADED_PLAYER_ID) == [(False,), (True,)]


def test_unloaded_day_leaves_a_team_incomplete_until_a_later_record_agrees():
    query = (
        "select team_id, list(is_complete order by date) from mlb.standings where season = 2012 group by 1"
    )
    assert dict(query_rows(query)) == {
        A: [True, False, False],
        B: [True, False, False],  # It missed no game, but nothing loaded shows that.
        C: [True, True, True],
        D: [True, False, False],
    }
    assert set(query_latest_standings("missing_days", 2012).values()) == {(1,)}


def test_complete_rows_of_random_seasons_count_every_game(shared_build):
    outcomes = Counter()
    for year, (loaded_days, games) in shared_build[2].items():
        query = "select day(date), team_id, games, is_complete from mlb.standings where season = ?"
        for day, team_id, game_count, is_complete in query_rows(query, year):
            game_days = [game_day for game_day, team in games if team == team_id and game_day <= day]
            if is_complete:
                assert game_count == len(game_days)
            elif day in game_days and day in loaded_days:
                assert game_count < len(game_days)
            outcomes[is_complete] += 1
    assert min(outcomes[True], outcomes[False]) > 20


def test_skipped_game_makes_its_teams_incomplete():
    assert query_latest_standings("is_complete", 2018) == {A: (False,), B: (False,), C: (True,), D: (True,)}


def test_day_stored_without_records_is_counted_but_not_complete():
    expected = {A: (2, False), B: (0, False), C: (1, True), D: (0, True)}
    assert query_latest_standings("wins, is_complete", 2019) == expected


def test_forfeit_counts_for_the_declared_winner_with_no_runs():
    expected = {A: (2, 0, 4, True), B: (0, 2, 1, True)}
    assert query_latest_standings("wins, losses, runs_scored, is_complete", 2013) == expected


def test_duplicate_game_id_counts_once_and_is_named_in_a_warning(results):
    [(game_id, game_date)] = query_rows("select game_id, game_date from mlb.games where season = 2014")
    assert game_date == date(2014, 4, 2)
    assert query_rows("select sum(runs), max(games) from mlb.season_batting where season = 2014") == [(5, 1)]
    warning = results["games_id_has_one_date"]
    assert (warning.status, warning.failures) == ("warn", 1)
    assert str(game_id) in warning.sample


def test_all_star_placeholders_are_not_players(results):
    assert query_rows("select away_score from mlb.games where game_type = 'A'") == [(5,)]
    for table in ("players", "batting", "pitching"):
        assert query_rows(f"from mlb.{table} where player_name like '% League'") == []
    assert {results[f"{kind}_adds_up_to_score"].status for kind in ("batting", "pitching")} == {"pass"}


def test_pitcher_with_zero_games_pitched_has_no_appearance():
    assert query_rows("select player_id, games from mlb.season_pitching where player_id in (10, 11)") == [
        (11, 1)
    ]


def test_malformed_batting_order_is_null():
    query = "select count(*) from mlb.batting where game_id = 1 and batting_order is null"
    assert query_rows(query) == [(1,)]


def test_game_number_orders_a_doubleheader():
    query = (
        "select game_id, result from mlb.team_games where season = 2016 and team_id = ? order by game_number"
    )
    assert query_rows(query, A) == [(2, "W"), (1, "L")]
    assert query_latest_standings("is_complete", 2016) == {A: (True,), B: (True,)}


def test_teams_without_league_or_division_are_unranked_with_a_warning(results):
    expected = {A: (None, None), B: (None, None), C: (1, 0), D: (2, 1)}
    assert query_latest_standings("division_rank, games_back", 2017) == expected
    warning = results["teams_have_league_and_division"]
    assert (warning.status, warning.failures) == ("warn", 2)


def invoke_status(*arguments):
    result = CliRunner().invoke(app, ["status", *arguments], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_status_lists_every_season():
    datasets = json.loads(invoke_status("--json"))
    seasons = {season["season"]: season for season in datasets.pop("mlb")["seasons"]}
    assert seasons[2011] == {
        "season": 2011,
        "first": "2011-04-03",
        "last": "2011-04-03",
        "is_complete": False,
        "team_count": 4,
        "complete_team_count": 2,
        "command": "cove mlb sync --season 2011",
    }
    assert not any("seasons" in dataset for dataset in datasets.values())
    text = invoke_status()
    assert "2011 in the warehouse: incomplete; 2 of 4 teams" in text
    assert "2025 in the warehouse: complete to 2025-01-06" in text


def test_report_marks_incomplete_teams():
    latest, earlier = Page.from_source(load_source("mlb"))["standings"].split("earlier seasons")
    assert "Complete: every team" in latest and "*" not in latest
    missed_opener = earlier.split("The 2011 regular season")[1].split("regular season")[0]
    assert "Incomplete for 2 of 4 teams" in missed_opener
    assert "Cleveland Guardians* 1 0" in missed_opener and "Minnesota Twins 1 0" in missed_opener


def test_warehouse_built_without_is_complete_is_reported_as_incomplete(tmp_path):
    warehouse_file = shutil.copy(os.environ["COVE_WAREHOUSE_PATH"], tmp_path)
    with duckdb.connect(warehouse_file) as warehouse:
        warehouse.execute("alter table mlb.standings drop is_complete")
    os.environ["COVE_WAREHOUSE_PATH"] = warehouse_file
    assert "2025 in the warehouse: incomplete; 0 of 30 teams" in invoke_status()
    assert "Incomplete for 30 of 30 teams" in Page.from_source(load_source("mlb"))["standings"]


def test_status_reports_the_store_when_the_warehouse_is_corrupt(tmp_path):
    (tmp_path / "corrupt.duckdb").write_bytes(b"truncated")
    os.environ["COVE_WAREHOUSE_PATH"] = str(tmp_path / "corrupt.duckdb")
    mlb = json.loads(invoke_status("--json"))["mlb"]
    assert (mlb["seasons"], mlb["last"]) == (None, "2025-01-06")
