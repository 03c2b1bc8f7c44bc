"""The MLB checks. Only invariants that real data always satisfies are blocking; the others warn.

Rule names and problem messages are hashed into a partition's version.
"""

from collections.abc import Container, Iterator

from mlb_platform.api.boxscore import Boxscore, Side
from mlb_platform.api.schedule import GameDisposition, Opponent, ScheduleEntry
from mlb_platform.ingestion.raw import RawDay
from mlb_platform.tables.revisions import Rows
from mlb_platform.tables.schemas import BATTING, DAILY_TABLES, GAMES, PITCHING
from platform_core.checks import Check, CheckResult

HAS_EVERY_BOXSCORE = Check(
    "has_every_boxscore",
    "raw",
    "Each played game has a readable boxscore. A new spring game or exhibition without one only warns.",
)
FIGURES_AGREE = Check(
    "figures_agree",
    GAMES.name,
    "Runs agree among the batting lines, team totals, schedule score and opposing pitching lines. "
    "Keys are unique, required values are not null, and no count is negative.",
)
FIGURES_ARE_PLAUSIBLE = Check(
    "figures_are_plausible",
    GAMES.name,
    "Player counts sum to team totals; duration, attendance and scores are in plausible ranges.",
    blocking=False,
)
CHECKS = (HAS_EVERY_BOXSCORE, FIGURES_AGREE, FIGURES_ARE_PLAUSIBLE)

# Runs agree in all 2,428 recorded games of the 2025 regular season. Exhibition scoring is unverified.
_EXHIBITION_TYPES = ("S", "E")
_SUMMED_COLUMNS = ("at_bats", "hits", "home_runs", "walks", "strikeouts")
# Each lies just beyond the major-league record: 51 minutes, 8:06, 115,300 people, 30 runs.
_PLAUSIBLE_RANGES = {
    "duration_minutes": (45, 500),
    "attendance": (0, 120_000),
    "away_score": (0, 35),
    "home_score": (0, 35),
}


def is_boxscore_optional(entry: ScheduleEntry, published_ids: Container[int]) -> bool:
    """Return True for a spring or exhibition game that is not in `published_ids`.

    Its day may be published without it until MLB serves its boxscore.
    """
    return entry.game_type in _EXHIBITION_TYPES and entry.game_pk not in published_ids


def evaluate_checks(raw: RawDay, rows: Rows, published_ids: Container[int]) -> list[CheckResult]:
    """Evaluate `CHECKS` on `raw` and its `rows`. Games in `published_ids` always require a boxscore."""
    optional_entries = [entry for entry in raw.schedule.played if is_boxscore_optional(entry, published_ids)]
    required_entries = [entry for entry in raw.schedule.played if entry not in optional_entries]
    exhibition_games = [game for game in raw.games if game[0].game_type in _EXHIBITION_TYPES]
    official_games = [game for game in raw.games if game[0].game_type not in _EXHIBITION_TYPES]
    blocking_rules = {
        "runs_agree": [problem for game in official_games for problem in _find_run_mismatches(*game)]
    }
    for table in DAILY_TABLES:
        is_required = bool(official_games) and table in (GAMES, BATTING, PITCHING)
        blocking_rules |= table.rules(rows[table.name], allow_empty=not is_required)
    warning_rules = {
        "friendly_runs_agree": (
            problem for game in exhibition_games for problem in _find_run_mismatches(*game)
        ),
        "same_clubs": (problem for game in raw.games for problem in _find_team_mismatches(*game)),
        "counts_add_up": (problem for game in raw.games for problem in _find_count_mismatches(*game)),
        "believable": _find_implausible_values(rows),
        "has_result": _find_games_without_result(raw),
        "friendly_boxscore_present": (
            f"{problem}; it is left out and will be requested again, unless its id is in mlb.skip_games"
            for problem in _find_missing_boxscores(raw, optional_entries)
        ),
    }
    return [
        HAS_EVERY_BOXSCORE.result({"boxscore_present": _find_missing_boxscores(raw, required_entries)}),
        FIGURES_AGREE.result(blocking_rules),
        FIGURES_ARE_PLAUSIBLE.result(warning_rules),
    ]


def _list_sides(entry: ScheduleEntry, boxscore: Boxscore) -> list[tuple[Opponent, Side, Side]]:
    """Return each team's schedule data, its side of `boxscore`, and the opposing side."""
    away, home = boxscore.teams.away, boxscore.teams.home
    return [(entry.teams.away, away, home), (entry.teams.home, home, away)]


def _find_missing_boxscores(raw: RawDay, entries: list[ScheduleEntry]) -> Iterator[str]:
    for entry in entries:
        if problem := raw.boxscores[entry.game_pk].problem:
            yield f"{entry} has no usable boxscore: {problem}"


def _find_run_mismatches(entry: ScheduleEntry, boxscore: Boxscore) -> Iterator[str]:
    for opponent, side, other_side in _list_sides(entry, boxscore):
        runs = {
            "the schedule": opponent.score,
            "the club's line": side.team_stats.batting.runs,
            "its batters": sum(player.stats.batting.runs for player in side.batters),
            "the opposing pitchers": sum(player.stats.pitching.runs for player in other_side.pitchers),
        }
        if len(set(runs.values())) > 1:
            description = ", ".join(f"{count} by {origin}" for origin, count in runs.items())
            yield f"{entry}: the runs of {opponent.team.name} are {description}"


def _find_team_mismatches(entry: ScheduleEntry, boxscore: Boxscore) -> Iterator[str]:
    for opponent, side, _ in _list_sides(entry, boxscore):
        if opponent.team.id != side.team.id:
            yield f"{entry}: the boxscore has {side.team.name} in place of {opponent.team.name}"


def _find_count_mismatches(entry: ScheduleEntry, boxscore: Boxscore) -> Iterator[str]:
    for opponent, side, _ in _list_sides(entry, boxscore):
        lines = [player.stats.batting for player in side.batters]
        for name in _SUMMED_COLUMNS:
            player_total, team_total = (
                sum(getattr(line, name) for line in lines),
                getattr(side.team_stats.batting, name),
            )
            if player_total != team_total:
                yield (
                    f"{entry}: {opponent.team.name} have {team_total} {name}, "
                    f"but their batters {player_total}"
                )


def _find_implausible_values(rows: Rows) -> Iterator[str]:
    for game in rows[GAMES.name]:
        for name, (low, high) in _PLAUSIBLE_RANGES.items():
            if game[name] is not None and not low <= game[name] <= high:
                yield f"game {game['game_id']} has {name} {game[name]}"


def _find_games_without_result(raw: RawDay) -> Iterator[str]:
    for entry, disposition in raw.schedule.entries:
        if (
            disposition in (GameDisposition.NO_RESULT, GameDisposition.FORFEITED)
            and entry.game_type not in _EXHIBITION_TYPES
        ):
            yield f"{entry} is over but has no row in games ({disposition})"
