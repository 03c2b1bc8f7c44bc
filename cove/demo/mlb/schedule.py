"""Generates a synthetic schedule with results: games all year except for a July break.

Each month has a postponed game, a doubleheader and a suspended game.
"""

import random
from collections import Counter, defaultdict
from copy import deepcopy
from datetime import date, timedelta
from itertools import count

from cove.demo.mlb.teams import TEAMS, Json, SimulatedTeam, build_team_reference, build_venue

RowsByDay = dict[date, list[Json]]

_STATES = {
    "S": ("Preview", "Scheduled"),
    "I": ("Live", "In Progress"),
    "U": ("Live", "Suspended"),
    "O": ("Final", "Game Over"),
    "F": ("Final", "Final"),
    "D": ("Final", "Postponed"),
    "C": ("Final", "Cancelled"),
}


def set_row_state(row: Json, code: str) -> Json:
    """Return a copy of `row` as the API would list it with `code` as its `codedGameState`."""
    abstract, detailed = _STATES[code]
    status = {"abstractGameState": abstract, "codedGameState": code, "detailedState": detailed}
    updated_row = deepcopy(row) | {"status": status | {"statusCode": code}}
    if code in "SDC":
        for side in updated_row["teams"].values():
            side.pop("score", None)
            side.pop("isWinner", None)
    return updated_row


def generate_season_schedule(year: int, seed: int) -> RowsByDay:
    rng = random.Random(f"{seed}/{year}")
    game_ids = count(year * 10_000)
    rows_by_day: RowsByDay = defaultdict(list)
    day = date(year, 1, 1)
    while day.year == year:
        if not (day.month == 7 and 14 <= day.day <= 17):
            teams = rng.sample(TEAMS, 18 if day.weekday() in (0, 3) else 30)
            pairs = list(zip(teams[::2], teams[1::2], strict=True))
            rows = [_build_played_row(next(game_ids), day, *pair, rng) for pair in pairs]
            if day.day == 4:
                rows_by_day[day + timedelta(1)].append(_mark_postponed(rows, day))
            elif day.day == 12:
                rows.append(_build_played_row(next(game_ids), day, *pairs[0], rng) | {"gameNumber": 2})
                rows[0]["doubleHeader"] = rows[-1]["doubleHeader"] = "Y"
            elif day.day == 20:
                rows_by_day[day + timedelta(2)].append(deepcopy(rows[0]) | {"resumedFromDate": str(day)})
                rows[0]["resumeGameDate"] = str(day + timedelta(2))
            rows_by_day[day] += rows
        day += timedelta(1)
    _add_records(rows_by_day)
    return dict(rows_by_day)


def _mark_postponed(rows: list[Json], day: date) -> Json:
    """Postpone `rows[0]` and return its makeup row. The postponed row gets the new official date."""
    makeup_date = str(day + timedelta(1))
    makeup_row = rows[0] | {"officialDate": makeup_date, "gameDate": f"{makeup_date}T16:05:00Z"}
    rows[0] = set_row_state(rows[0], "D") | {"officialDate": makeup_date, "rescheduleGameDate": makeup_date}
    rows[0]["status"] |= {"statusCode": "DR", "reason": "Rain"}
    return makeup_row | {"rescheduledFromDate": str(day)}


def _build_played_row(
    game_id: int, day: date, away: SimulatedTeam, home: SimulatedTeam, rng: random.Random
) -> Json:
    # Runs increase with elevation, so that the demo's scoring by elevation shows an effect.
    mean_runs = 4.9 + home.elevation_feet / 3500
    away_runs, home_runs = (min(25, int(rng.gammavariate(2.4, mean_runs / 2.4))) for _ in range(2))
    home_runs += away_runs == home_runs
    is_night = rng.random() < 0.65
    return {
        "gamePk": game_id,
        "link": f"/api/v1.1/game/{game_id}/feed/live",
        "gameType": "R",
        "season": str(day.year),
        "gameDate": f"{day}T{23 if is_night else 17}:10:00Z",
        "officialDate": str(day),
        "status": {
            "abstractGameState": "Final",
            "codedGameState": "F",
            "detailedState": "Final",
            "statusCode": "F",
        },
        "teams": {
            "away": {
                "team": build_team_reference(away),
                "score": away_runs,
                "isWinner": away_runs > home_runs,
            },
            "home": {
                "team": build_team_reference(home),
                "score": home_runs,
                "isWinner": home_runs > away_runs,
            },
        },
        "venue": build_venue(home, with_location=False),
        "content": {"link": f"/api/v1/game/{game_id}/content"},
        "isTie": False,
        "gameNumber": 1,
        "publicFacing": True,
        "doubleHeader": "N",
        "gamedayType": "P",
        "tiebreaker": "N",
        "calendarEventID": f"14-{game_id}-{day}",
        "seasonDisplay": str(day.year),
        "dayNight": "night" if is_night else "day",
        "scheduledInnings": 9,
        "reverseHomeAwayStatus": False,
        "inningBreakLength": 120,
        "seriesDescription": "Regular Season",
        "recordSource": "S",
        "ifNecessary": "N",
        "ifNecessaryDescription": "Normal Game",
    }


def _add_records(rows_by_day: RowsByDay) -> None:
    """Set `leagueRecord`. As at MLB, every row of a game has the record after it on its official date."""
    results: Counter[tuple[int, bool]] = Counter()
    records: dict[tuple[int, int], Json] = {}  # by game id and team id
    sides = [
        (row, side)
        for day in sorted(rows_by_day)
        for row in rows_by_day[day]
        for side in row["teams"].values()
    ]
    for row, side in sides:
        if "isWinner" in side and "resumedFromDate" not in row:
            team_id = side["team"]["id"]
            results[team_id, side["isWinner"]] += 1
            wins, losses = results[team_id, True], results[team_id, False]
            percentage = f"{wins / (wins + losses):.3f}".removeprefix("0")
            records[row["gamePk"], team_id] = {"wins": wins, "losses": losses, "ties": 0, "pct": percentage}
    for row, side in sides:
        side["leagueRecord"] = dict(records[row["gamePk"], side["team"]["id"]])
