import os
from datetime import date, timedelta

import numpy as np
import pandas as pd
from pytest import approx

from mlb_platform.tables.schemas import ANALYSES, ANALYSES_PREFIX
from platform_core.storage import open_store
from sst_platform.heatwaves import detect
from tests.support.warehouse import build_models, build_parquet, make_game, put_mlb, put_sst, query_rows

MAY_DATES = [date(2025, 5, 1) + timedelta(offset) for offset in range(-1, 6)]
TEAMS = [
    {"team_id": team, "abbreviation": name, "league_id": 103, "division_id": division}
    for team, name, division in ((1, "AAA", 200), (2, "BBB", 200), (3, "CCC", 201))
]
WRIGLEY_ID, COORS_ID, UNKNOWN_VENUE_ID = 17, 19, 99


def make_player_line(game_id, team_id, **counts):
    return {"game_id": game_id, "team_id": team_id, "player_id": 7, "player_name": "Traded", **counts}


def test_mlb_marts_match_manually_computed_values():
    put_mlb(
        MAY_DATES[1],
        teams=TEAMS,
        games=[
            make_game(1, 1, 4, 2, 2, venue_id=WRIGLEY_ID, temperature_degf=50),
            make_game(2, 1, 3, 3, 3, venue_id=COORS_ID),
            make_game(3, 1, 0, 2, 30, venue_id=COORS_ID, game_type="S"),
        ],
        schedule=[{"game_id": 1, "fate": "played"}, {"game_id": 4, "fate": "postponed"}],
        venues=[
            {"venue_id": WRIGLEY_ID, "elevation_feet": 600.0},
            {"venue_id": COORS_ID, "elevation_feet": 5190.0},
        ],
        batting=[
            make_player_line(1, 1, at_bats=4, hits=2, home_runs=1, walks=1),
            make_player_line(1, 2, at_bats=1, sacrifice_flies=1),  # traded while the game was suspended
            make_player_line(3, 1, at_bats=5, hits=5, game_type="S"),
            make_player_line(2, 3, player_id=8, walks=1),
        ],
        pitching=[make_player_line(1, 1, outs=10, runs=2, earned_runs=2, hits=3, walks=1, strikeouts=5)],
    )
    put_mlb(MAY_DATES[2])  # a day off; the day after is not loaded
    put_mlb(
        MAY_DATES[4],
        games=[
            make_game(4, 2, 0, 3, 1, venue_id=UNKNOWN_VENUE_ID),
            make_game(5, 2, 1, 3, 2, venue_id=WRIGLEY_ID),
        ],
        schedule=[{"game_id": 1, "fate": "resumed"}, {"game_id": 4, "fate": "played"}],
        venues=[{"venue_id": WRIGLEY_ID}, {"venue_id": UNKNOWN_VENUE_ID}],
        batting=[make_player_line(4, 2, at_bats=5, hits=1, doubles=1, hit_by_pitch=1)],
        pitching=[
            make_player_line(4, 2, outs=None, runs=9, earned_runs=9),
            make_player_line(4, 2, player_id=9, outs=0, runs=1),
        ],
    )
    put_sst(
        MAY_DATES[1],
        [{"region": "lake_michigan", "mean_degc": 5.5}, {"region": "lake_erie", "mean_degc": 9.0}],
    )
    for game_count in (5, 7):  # the second write replaces the first
        open_store().write({f"{ANALYSES_PREFIX}/1.parquet": build_parquet(ANALYSES, [{"games": game_count}])})

    results = build_models()
    warning_names = {name for name, result in results.items() if result.status not in ("success", "pass")}
    assert warning_names == {"batting_adds_up_to_score", "pitching_adds_up_to_score"}

    # With no leagueRecord the opening day is unknown, so 15 March to 30 April count as 47 missing days.
    assert query_rows("select distinct is_complete from mlb.standings") == [(False,)]
    standings_query = """select wins, losses, ties, games_back, division_rank, run_differential, missing_days
        from mlb.standings"""
    assert query_rows(f"{standings_query} where is_latest order by team_id") == [
        (1, 0, 1, 0, 1, 2, 48),
        (0, 3, 0, 2, 2, -4, 48),
        (2, 0, 1, 0, 1, 2, 48),
    ]
    assert query_rows(f"{standings_query} where date = ? and team_id = 2", MAY_DATES[2]) == [
        (0, 1, 0, 1, 2, -2, 47)
    ]
    pythagorean = query_rows("select pythagorean_pct from mlb.standings where is_latest and team_id = 1")
    assert pythagorean == [(approx(7**1.83 / (7**1.83 + 5**1.83)),)]

    assert query_rows(
        "select clubs, games, avg, obp, slg, ops from mlb.season_batting order by player_id"
    ) == [
        ("AAA/BBB", 2, approx(0.3), approx(5 / 13), approx(0.7), approx(0.7 + 5 / 13)),
        ("CCC", 1, None, 1, None, None),
    ]
    by_team_query = (
        "select team_id, games, at_bats from mlb.season_batting_by_team where player_id = 7 order by 1"
    )
    assert query_rows(by_team_query) == [(1, 1, 4), (2, 2, 6)]
    assert query_rows("select era, whip, k_per_9 from mlb.season_pitching order by player_id") == [
        (approx(5.4), approx(1.2), approx(13.5)),
        (None, None, None),
    ]
    assert query_rows("select games, latest_team_id from mlb.players where player_id = 7") == [(3, 2)]

    assert query_rows("select fate, final_fate from mlb.schedule order by game_id, listed_date") == [
        (fate, "played") for fate in ("played", "resumed", "postponed", "played")
    ]
    elevation_bands = query_rows(
        "select elevation_from_feet, games, runs_per_game from mlb.elevation_scoring order by 1"
    )
    assert elevation_bands == [(500, 2, 4.5), (5000, 1, 6), (None, 1, 1)]
    assert query_rows("select game_id, air_degc, lake_degc, is_outdated from mlb.lakeside_games") == [
        (1, 10, 5.5, False),
        (5, None, None, None),
    ]
    assert query_rows("select games, is_current from mlb.analyses") == [(7, False)]


def test_events_are_detected_per_product_and_short_series_report_a_reason():
    os.environ["COVE_WAREHOUSE_BASELINE"] = "[2019, 2021]"
    days = pd.date_range("2019-01-01", "2023-12-31")
    noise = np.convolve(np.random.default_rng(0).normal(0, 0.5, len(days)), np.ones(9) / 3, "same")
    series = pd.Series(10 + 8 * np.sin(days.day_of_year / 58.1) + noise, index=days)
    series["2023-07-01":"2023-07-10"] += 6
    other_product_rows = [
        {"date": date(2024, 1, day), "mean_degc": 30.0, "product": "GAMSSA"} for day in range(1, 20)
    ]
    frozen_rows = [{"region": "lake_erie", "date": day.date()} for day in days]
    put_sst(
        MAY_DATES[1],
        [{"date": day.date(), "mean_degc": degc} for day, degc in series.items()]
        + other_product_rows
        + frozen_rows,
    )

    results = build_models("baselines", "anomalies", "heatwaves", "cold_spells")
    assert results["daily_has_one_product_a_region"].status == "warn"

    for table, cold in (("heatwaves", False), ("cold_spells", True)):
        expected = detect(series, (2019, 2021), cold=cold)
        assert len(expected) > 3
        assert query_rows(f"select product, start_date, category, intensity_max_degc from sst.{table}") == [
            ("MUR", event.start.date(), event.category, approx(event.intensity_max_degc))
            for event in expected.itertuples()
        ]
    peak_query = """select anomaly_degc = intensity_max_degc, month(date), heatwaves.baseline_start_year
        from sst.heatwaves join sst.anomalies on date = peak_date order by intensity_max_degc desc limit 1"""
    assert query_rows(peak_query) == [(True, 7, 2019)]
    assert query_rows("select count(*), count(anomaly_degc) from sst.anomalies") == [(len(days), len(days))]
    assert query_rows(
        "select region, product, is_sufficient, reason like '%3 years%' from sst.baselines"
    ) == [
        ("great_lakes", "GAMSSA", False, True),
        ("great_lakes", "MUR", True, None),
        ("lake_erie", "MUR", False, True),
    ]
