"""Generates a synthetic boxscore of realistic structure and size that matches a schedule row's score."""

import random
from collections import Counter
from datetime import date

from cove.demo.mlb.teams import TEAMS, Json, build_team

_SHARED_COUNTS = (
    "gamesPlayed flyOuts groundOuts airOuts popOuts lineOuts runs doubles triples homeRuns strikeOuts "
    "baseOnBalls intentionalWalks hits hitByPitch atBats caughtStealing stolenBases rbi sacBunts sacFlies "
    "catchersInterference pickoffs "
)
_COUNTS = {
    "batting": _SHARED_COUNTS
    + "groundIntoDoublePlay groundIntoTriplePlay plateAppearances totalBases leftOnBase",
    "pitching": _SHARED_COUNTS
    + "gamesStarted numberOfPitches wins losses saves saveOpportunities holds blownSaves earnedRuns "
    "battersFaced outs gamesPitched completeGames shutouts pitchesThrown balls strikes hitBatsmen balks "
    "wildPitches gamesFinished inheritedRunners inheritedRunnersScored passedBall",
    "fielding": "gamesStarted caughtStealing stolenBases assists putOuts errors chances passedBall pickoffs",
}
# Cove computes rates from counts, so these fields only give the body a realistic size.
_RATES = {
    "batting": "avg obp slg ops stolenBasePercentage caughtStealingPercentage atBatsPerHomeRun "
    "babip groundOutsToAirouts",
    "pitching": "era whip obp stolenBasePercentage caughtStealingPercentage strikePercentage runsScoredPer9 "
    "homeRunsPer9 hitsPer9Inn walksPer9Inn strikeoutsPer9Inn groundOutsToAirouts winPercentage "
    "pitchesPerInning strikeoutWalkRatio",
    "fielding": "fielding stolenBasePercentage caughtStealingPercentage",
}
_ZERO_STATS = {
    group: dict.fromkeys(_COUNTS[group].split(), 0) | dict.fromkeys(_RATES[group].split(), ".---")
    for group in _COUNTS
}
_POSITIONS = ["CF", "SS", "RF", "1B", "DH", "3B", "LF", "C", "2B", "C", "SS", "LF", "RF"] + ["P"] * 13

_ON_BASE = {
    "single": Counter(atBats=1, hits=1, totalBases=1),
    "double": Counter(atBats=1, hits=1, doubles=1, totalBases=2),
    "triple": Counter(atBats=1, hits=1, triples=1, totalBases=3),
    "walk": Counter(baseOnBalls=1),
    "hit by pitch": Counter(hitByPitch=1),
}
_RUN_SCORED = Counter(runs=1, earnedRuns=1, rbi=1)
_HOME_RUN = Counter(atBats=1, hits=1, homeRuns=1, totalBases=4)
_OUTS = [Counter(atBats=1, outs=1, **{kind: 1}) for kind in ("strikeOuts", "groundOuts", "flyOuts")]

Lines = dict[int, Counter[str]]  # by roster index, in order of appearance


def generate_boxscore(row: Json, seed: int) -> Json:
    """Return a boxscore for the schedule `row`, deterministic for a given `seed`."""
    rng = random.Random(f"{seed}/{row['gamePk']}")
    runs = {name: side.get("score", 0) for name, side in row["teams"].items()}
    batting, pitching = {}, {}
    for name, other in (("away", "home"), ("home", "away")):
        outs = 24 if name == "home" and runs["home"] > runs["away"] else 27
        batting[name], pitching[other] = _simulate_plate_appearances(runs[name], outs, rng)
        if runs[name] != runs[other]:
            next(iter(pitching[other].values()))["losses" if runs[name] > runs[other] else "wins"] = 1
        if 0 < runs[other] - runs[name] <= 3:
            next(reversed(pitching[other].values()))["saves"] = 1
    teams = {
        name: _build_side(_simulate_team(row, name), batting[name], pitching[name], rng) for name in runs
    }
    return {
        "copyright": "Synthetic data from Cove's simulated source.",
        "teams": teams,
        "officials": [],
        "info": _build_info(row, sum(runs.values()), rng),
        "pitchingNotes": [],
        "topPerformers": [{"player": player} for player in list(teams["home"]["players"].values())[:3]],
    }


def _simulate_team(row: Json, side: str) -> Json:
    team_reference: Json = row["teams"][side]["team"]
    return (
        next((build_team(team, int(row["season"])) for team in TEAMS if team.id == team_reference["id"]), {})
        | team_reference
    )


def _simulate_plate_appearances(runs: int, outs: int, rng: random.Random) -> tuple[Lines, Lines]:
    """Distribute one team's plate appearances among its batters and the opposing pitchers."""
    on_base_plays = rng.choices(list(_ON_BASE.values()), [52, 15, 1, 28, 4], k=runs + rng.randint(4, 11))
    for scorer in range(runs):
        on_base_plays[scorer] = (_HOME_RUN if rng.random() < 0.26 else on_base_plays[scorer]) + _RUN_SCORED
    plays = on_base_plays + rng.choices(_OUTS, k=outs)
    rng.shuffle(plays)
    pitcher_indexes = [rng.randrange(13, 18), *rng.sample(range(18, 26), 4)]
    starter_outs = rng.randint(12, 20)
    batters: Lines = {roster_index: Counter(gamesPlayed=1) for roster_index in range(9)}
    pitchers: Lines = {pitcher_indexes[0]: Counter(gamesPlayed=1, gamesPitched=1, gamesStarted=1)}
    out_count = 0
    for play_index, play in enumerate(plays):
        pitcher = pitcher_indexes[0 if out_count < starter_outs else 1 + (out_count - starter_outs) // 4]
        batters[play_index % 9].update(play, plateAppearances=1)
        line = pitchers.setdefault(pitcher, Counter(gamesPlayed=1, gamesPitched=1))
        line.update(play, battersFaced=1, numberOfPitches=4, strikes=rng.randint(2, 3))
        out_count += play["outs"]
    return batters, pitchers


def _build_stats(group: str, counts: Counter[str] | None) -> Json:
    if counts is None:
        return {}
    stats = _ZERO_STATS[group] | {name: value for name, value in counts.items() if name in _ZERO_STATS[group]}
    if group == "pitching":
        stats["inningsPitched"] = "{}.{}".format(*divmod(counts["outs"], 3))
    return stats


def _build_side(team: Json, batters: Lines, pitchers: Lines, rng: random.Random) -> Json:
    ids = [team["id"] * 100 + roster_index for roster_index in range(len(_POSITIONS))]
    players = {}
    for roster_index, (player_id, position) in enumerate(zip(ids, _POSITIONS, strict=True)):
        name = f"{'Pitcher' if position == 'P' else 'Batter'} {team['id']}-{roster_index + 1:02}"
        position_json = {"name": "Pitcher" if position == "P" else "Fielder", "abbreviation": position}
        played = roster_index in batters or roster_index in pitchers
        season_counts = Counter({count: rng.randrange(200) for count in _SHARED_COUNTS.split()})
        players[f"ID{player_id}"] = {
            "person": {"id": player_id, "fullName": name, "link": f"/api/v1/people/{player_id}"},
            "jerseyNumber": str(roster_index + 1),
            "position": position_json,
            "allPositions": [position_json] if played else [],
            "status": {"code": "A", "description": "Active"},
            "parentTeamId": team["id"],
            "stats": {
                "batting": _build_stats("batting", batters.get(roster_index)),
                "pitching": _build_stats("pitching", pitchers.get(roster_index)),
                "fielding": _build_stats("fielding", Counter() if played else None),
            },
            "seasonStats": {group: _build_stats(group, season_counts) for group in _ZERO_STATS},
            "gameStatus": {"isCurrentBatter": False, "isCurrentPitcher": False, "isOnBench": not played},
        } | ({"battingOrder": f"{roster_index + 1}00"} if roster_index in batters else {})
    return {
        "team": team,
        "teamStats": {
            "batting": _build_stats("batting", sum(batters.values(), Counter())),
            "pitching": _build_stats("pitching", sum(pitchers.values(), Counter())),
            "fielding": _build_stats("fielding", Counter(errors=rng.choice([0, 0, 1]))),
        },
        "players": players,
        "batters": [ids[roster_index] for roster_index in [*batters, *pitchers]],
        "pitchers": [ids[roster_index] for roster_index in pitchers],
        "battingOrder": ids[:9],
    }


def _build_info(row: Json, runs: int, rng: random.Random) -> list[Json]:
    hours, minutes = divmod(round(rng.gauss(135 + 2.7 * runs, 12)), 60)
    delay = f" (:{rng.randint(15, 59)} delay)" if rng.random() < 0.06 else ""
    entries = {
        "Weather": f"{rng.randint(48, 92)} degrees, {rng.choice(['Sunny', 'Cloudy', 'Clear'])}.",
        "Wind": f"{rng.randint(1, 18)} mph, {rng.choice(['Out To CF', 'In From LF', 'L To R'])}.",
        "T": f"{hours}:{minutes:02}{delay}.",
        "Att": f"{rng.randint(12_000, 45_000):,}.",
    }
    if row["doubleHeader"] == "Y" and row["gameNumber"] == 1:
        del entries["Att"]  # One ticket covers both games, and the second reports it.
    day = date.fromisoformat(row["officialDate"])
    return [*({"label": k, "value": v} for k, v in entries.items()), {"label": f"{day:%B %d, %Y}"}]
