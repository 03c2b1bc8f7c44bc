"""Statistics of a team's game durations and margins over a date range, and their correlation."""

import hashlib
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal, Self

from mlb_platform.api.boxscore import Team
from mlb_platform.source import MlbSource
from mlb_platform.tables.schemas import ANALYSES, ANALYSES_PREFIX, GAMES
from platform_core.days import format_days, list_days
from platform_core.errors import CoveError, ErrorCode
from platform_core.ledger import Entries, State
from platform_core.partitions.reader import read_file, read_record
from platform_core.storage.base import Store
from platform_core.sync.diagnostics import format_sync_command
from platform_core.tables import Row

GameTypes = Literal["regular", "postseason", "spring", "all"]
_GAME_TYPE_CODES = {"regular": {"R"}, "postseason": set("FDLWCP"), "spring": {"S", "E"}}


@dataclass(frozen=True)
class TeamGame:
    """A game from one team's perspective."""

    game_id: int
    game_date: date
    opponent: str
    at_home: bool
    runs_for: int
    runs_against: int
    margin: int
    duration_minutes: int | None

    @classmethod
    def from_row(cls, game: Row, team_id: int) -> Self:
        side, opponent_side = ("home", "away") if game["home_team_id"] == team_id else ("away", "home")
        return cls(
            game_id=game["game_id"],
            game_date=game["game_date"],
            opponent=game[f"{opponent_side}_team_name"] or str(game[f"{opponent_side}_team_id"]),
            at_home=side == "home",
            runs_for=game[f"{side}_score"],
            runs_against=game[f"{opponent_side}_score"],
            margin=game["margin"],
            duration_minutes=game["duration_minutes"],
        )

    @property
    def result(self) -> str:
        return "T" if not self.margin else "W" if self.runs_for > self.runs_against else "L"


@dataclass(frozen=True)
class SummaryStatistics:
    """Every field is None for an empty sample."""

    min: float | None = None
    max: float | None = None
    mean: float | None = None
    median: float | None = None

    @classmethod
    def from_values(cls, values: Sequence[int]) -> Self:
        if not values:
            return cls()
        return cls(min(values), max(values), statistics.fmean(values), statistics.median(values))


@dataclass(frozen=True)
class Analysis:
    team: Team
    first_day: date
    last_day: date
    game_types: GameTypes
    games: Sequence[TeamGame]
    provisional_days: Sequence[date] = ()
    made_from: str = ""

    @property
    def duration_margin_pairs(self) -> list[tuple[int, int]]:
        """The duration and margin of each game that has a duration."""
        return [
            (game.duration_minutes, game.margin) for game in self.games if game.duration_minutes is not None
        ]

    @property
    def statistics_by_measure(self) -> dict[str, SummaryStatistics]:
        return {
            "duration_minutes": SummaryStatistics.from_values(
                [minutes for minutes, _ in self.duration_margin_pairs]
            ),
            "margin": SummaryStatistics.from_values([game.margin for game in self.games]),
        }

    @property
    def correlation(self) -> float | None:
        """Pearson's correlation; None unless both the durations and the margins vary."""
        durations, margins = (
            [minutes for minutes, _ in self.duration_margin_pairs],
            [margin for _, margin in self.duration_margin_pairs],
        )
        if len(set(durations)) < 2 or len(set(margins)) < 2:
            return None
        return max(-1.0, min(1.0, statistics.correlation(durations, margins)))

    def summary(self) -> dict[str, Any]:
        """Return the record and statistics, as `cove mlb report --json` prints them."""
        results = [game.result for game in self.games]
        return {
            "team_id": self.team.id,
            "team_name": self.team.name,
            "first_day": self.first_day,
            "last_day": self.last_day,
            "game_types": self.game_types,
            "games": len(self.games),
            "wins": results.count("W"),
            "losses": results.count("L"),
            "ties": results.count("T"),
            **{
                measure: asdict(measure_statistics)
                for measure, measure_statistics in self.statistics_by_measure.items()
            },
            "correlation": self.correlation,
            "provisional_days": len(self.provisional_days),
        }

    def save(self, store: Store) -> str:
        """Write the analysis to `store` as parquet and return its key, which is the same for a rerun."""
        statistic_columns = {
            f"{measure}_{name}": value
            for measure, measure_statistics in self.statistics_by_measure.items()
            for name, value in asdict(measure_statistics).items()
        }
        key = f"{ANALYSES_PREFIX}/{self.team.id}_{self.first_day}_{self.last_day}_{self.game_types}.parquet"
        content = ANALYSES.to_parquet([self.summary() | statistic_columns | {"made_from": self.made_from}])
        if store.read_if_present(key) != content:
            store.write({key: content})
        return key


def find_missing_dates(entries: Entries, days: Sequence[date]) -> list[date]:
    """Return the `days` that are absent from `entries` or failed."""
    return [day for day in days if day not in entries or not entries[day].state.is_published]


def require_published_days(entries: Entries, days: Sequence[date]) -> None:
    """Raise a CoveError, with the command that syncs them, if any of `days` is missing or failed."""
    if missing_dates := find_missing_dates(entries, days):
        sync_command = format_sync_command(MlbSource.name, missing_dates[0], missing_dates[-1])
        raise CoveError(
            f"No report, since days are failed or missing: {format_days(missing_dates)}. "
            f"Run `{sync_command}`.",
            code=ErrorCode.NOT_STORED,
        )


def analyse(
    source: MlbSource, team: Team, first_day: date, last_day: date, game_types: GameTypes = "regular"
) -> Analysis:
    """Analyse the stored games of `team` from `first_day` to `last_day` inclusive, with no network access.

    Raises `CoveError` if a day in the range is missing or failed.
    """
    days, entries = list_days(first_day, last_day), source.ledgers()[source.name]
    require_published_days(entries, days)
    prefixes = [entries[day].folder or "" for day in days]
    games = [
        game
        for prefix in prefixes
        for game in _read_games(source.store, prefix)
        if team.id in (game["home_team_id"], game["away_team_id"])
        and (game_types == "all" or game["game_type"] in _GAME_TYPE_CODES[game_types])
    ]
    games.sort(key=lambda game: (game["game_date"], game["game_number"] or 1))
    provisional_days = [day for day in days if entries[day].state == State.PROVISIONAL]
    # MD5, because the warehouse computes the same hash in SQL to determine `is_current`.
    made_from = hashlib.md5(",".join(prefixes).encode(), usedforsecurity=False).hexdigest()
    team_games = [TeamGame.from_row(game, team.id) for game in games]
    return Analysis(team, first_day, last_day, game_types, team_games, provisional_days, made_from)


def _read_games(store: Store, prefix: str) -> list[Row]:
    record = read_record(store, prefix)
    return GAMES.read_rows(read_file(store, record, GAMES.file)) if GAMES.file in record.files else []
