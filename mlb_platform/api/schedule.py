"""Schedule response types, and the disposition of each scheduled game."""

from datetime import date, datetime
from enum import StrEnum
from typing import Self

import msgspec
from msgspec.structs import replace


class ApiModel(msgspec.Struct, rename="camel", gc=False):
    """Base class of API response types. Undeclared fields are ignored."""


class NamedReference(ApiModel):
    id: int | None = None
    name: str | None = None


class GameDisposition(StrEnum):
    PLAYED = "played"
    RESUMED = "resumed"  # finished on this day, counted on its official date
    POSTPONED = "postponed"
    CANCELLED = "cancelled"
    FORFEITED = "forfeited"
    NO_RESULT = "no_result"
    LEFT_OUT = "left_out"
    SCHEDULED = "scheduled"
    IN_PROGRESS = "in_progress"
    SUSPENDED = "suspended"
    JUST_ENDED = "just_ended"


UNFINISHED = {
    GameDisposition.SCHEDULED,
    GameDisposition.IN_PROGRESS,
    GameDisposition.SUSPENDED,
    GameDisposition.JUST_ENDED,
}

# By codedGameState: abstractGameState is Final for a postponed game, and detailedState has many variants.
_DISPOSITIONS = {
    "D": GameDisposition.POSTPONED,
    "C": GameDisposition.CANCELLED,
    "Q": GameDisposition.FORFEITED,
    "R": GameDisposition.FORFEITED,
    "S": GameDisposition.SCHEDULED,
    "P": GameDisposition.SCHEDULED,
    "T": GameDisposition.SUSPENDED,
    "U": GameDisposition.SUSPENDED,
    "O": GameDisposition.JUST_ENDED,
}
_ENDED_STATE_CODES = ("F", "O", "Q", "R")


class GameStatus(ApiModel):
    coded_game_state: str
    detailed_state: str | None = None
    reason: str | None = None


class LeagueRecord(ApiModel):
    """A team's official record in games of this type, including the listed game."""

    wins: int | None = None
    losses: int | None = None
    ties: int | None = None


class Opponent(ApiModel):
    team: NamedReference
    score: int | None = None
    is_winner: bool | None = None
    league_record: LeagueRecord | None = None


class Opponents(ApiModel):
    away: Opponent
    home: Opponent


class ScheduleEntry(ApiModel):
    """One row of the schedule. A postponed or suspended game has a row under each of its days."""

    game_pk: int
    game_type: str
    official_date: date
    status: GameStatus
    teams: Opponents
    game_date: datetime | None = None
    venue: NamedReference = msgspec.field(default_factory=NamedReference)
    game_number: int | None = None
    double_header: str = "N"
    day_night: str | None = None
    scheduled_innings: int | None = None
    reverse_home_away_status: bool = False
    reschedule_game_date: date | None = None
    rescheduled_from_date: date | None = None
    resume_game_date: date | None = None
    resumed_from_date: date | None = None

    def __post_init__(self) -> None:
        # A postponed or unplayed row has the record of another date, which changes as the season continues.
        if self.status.coded_game_state not in _ENDED_STATE_CODES:
            self.teams.away.league_record = self.teams.home.league_record = None

    def strip_league_records(self) -> Self:
        """Return a copy without `league_record`, which changes when an earlier suspended game ends."""
        away, home = (replace(side, league_record=None) for side in (self.teams.away, self.teams.home))
        return replace(self, teams=Opponents(away, home))

    @property
    def year(self) -> int:
        return self.official_date.year

    def get_disposition(self, listed_date: date) -> GameDisposition:
        """Return the game's disposition in the schedule of `listed_date`."""
        if self.status.coded_game_state != "F":
            # An unknown code counts as unfinished, so that its day stays provisional.
            return _DISPOSITIONS.get(self.status.coded_game_state, GameDisposition.IN_PROGRESS)
        away, home = self.teams.away, self.teams.home
        if away.score is None or home.score is None or away.team.id == home.team.id:
            return GameDisposition.NO_RESULT
        return GameDisposition.PLAYED if self.official_date == listed_date else GameDisposition.RESUMED

    def __str__(self) -> str:
        return f"game {self.game_pk} ({self.teams.away.team.name} at {self.teams.home.team.name})"
