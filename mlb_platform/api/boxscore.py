"""The boxscore fields that Cove decodes. Season-to-date statistics, most of the body, are skipped."""

import re

from msgspec import field

from mlb_platform.api.schedule import ApiModel, NamedReference


class PlateResults(ApiModel):
    """Counts common to batting and pitching, named as the table columns. The API may omit a zero."""

    games_played: int = 0
    at_bats: int = 0
    runs: int = 0
    hits: int = 0
    doubles: int = 0
    triples: int = 0
    home_runs: int = 0
    walks: int = field(default=0, name="baseOnBalls")
    intentional_walks: int = 0
    strikeouts: int = field(default=0, name="strikeOuts")
    hit_by_pitch: int = 0
    sacrifice_bunts: int = field(default=0, name="sacBunts")
    sacrifice_flies: int = field(default=0, name="sacFlies")


class Batting(PlateResults):
    plate_appearances: int | None = None
    runs_batted_in: int = field(default=0, name="rbi")
    stolen_bases: int = 0
    caught_stealing: int = 0
    grounded_into_double_plays: int = field(default=0, name="groundIntoDoublePlay")


class Pitching(PlateResults):
    games_pitched: int | None = None
    outs: int | None = None
    innings_pitched: str = ""
    batters_faced: int | None = None
    pitches: int | None = field(default=None, name="numberOfPitches")
    strikes: int | None = None
    earned_runs: int = 0
    wild_pitches: int = 0
    balks: int = 0
    games_started: int = 0
    wins: int = 0
    losses: int = 0
    saves: int = 0
    holds: int = 0
    blown_saves: int = 0

    def __post_init__(self) -> None:
        # "3.1" is three innings and one out.
        if self.outs is None and (innings := re.fullmatch(r"(\d+)\.([012])", self.innings_pitched)):
            self.outs = 3 * int(innings[1]) + int(innings[2])

    @property
    def is_appearance(self) -> bool:
        """False for the all-zero line, with `gamesPitched` 0, of a pitcher who was only announced."""
        return self.games_pitched != 0 or any((self.outs, self.batters_faced, self.pitches, self.runs))


class Fielding(ApiModel):
    errors: int | None = None


class Stats(ApiModel):
    batting: Batting = field(default_factory=Batting)
    pitching: Pitching = field(default_factory=Pitching)


class TeamStats(Stats):
    fielding: Fielding = field(default_factory=Fielding)


class Person(ApiModel):
    id: int
    full_name: str | None = None


class Position(ApiModel):
    abbreviation: str | None = None


class Player(ApiModel):
    person: Person
    stats: Stats = field(default_factory=Stats)
    position: Position = field(default_factory=Position)
    batting_order: str = ""


class Team(ApiModel):
    id: int
    name: str = ""
    abbreviation: str | None = None
    team_code: str | None = None
    team_name: str | None = None
    club_name: str | None = None
    short_name: str | None = None
    franchise_name: str | None = None
    location_name: str | None = None
    sport: NamedReference = field(default_factory=NamedReference)
    league: NamedReference = field(default_factory=NamedReference)
    division: NamedReference = field(default_factory=NamedReference)
    venue: NamedReference = field(default_factory=NamedReference)


_EMPTY_STATS = Stats()


class Side(ApiModel):
    team: Team
    team_stats: TeamStats
    players: dict[str, Player]

    # The API's `batters` list includes pitchers who never batted, and ids that are absent from `players`.
    @property
    def batters(self) -> list[Player]:
        return [player for player in self.players.values() if player.stats.batting != _EMPTY_STATS.batting]

    @property
    def pitchers(self) -> list[Player]:
        return [
            player
            for player in self.players.values()
            if player.stats.pitching != _EMPTY_STATS.pitching and player.stats.pitching.is_appearance
        ]


class Sides(ApiModel):
    away: Side
    home: Side


class Note(ApiModel):
    label: str = ""
    value: str = ""  # The last note is the date, as a label with no value.


class Boxscore(ApiModel):
    teams: Sides
    info: list[Note] = field(default_factory=list)

    def parse_conditions(self) -> dict[str, int | str | None]:
        """Parse `info` into `games` columns. A value is None if its note is absent or malformed."""
        notes = {note.label: note.value for note in self.info}
        duration = re.match(r"(\d{1,2}):(\d\d)(?: \((\d{0,3}):(\d\d) delay\))?", notes.get("T", ""))
        attendance = re.match(r"\d[\d,]{0,8}", notes.get("Att", ""))
        weather = re.fullmatch(r"(-?\d{1,3}) degrees(?:, (.*?))?\.?", notes.get("Weather", ""))
        wind = re.fullmatch(r"(\d{1,3}) mph(?:, (.*?))?\.?", notes.get("Wind", ""))
        return {
            "duration_minutes": duration and _to_minutes(duration[1], duration[2]),
            "delay_minutes": duration and _to_minutes(duration[3], duration[4]),
            "attendance": attendance and int(attendance[0].replace(",", "")),
            "temperature_degf": weather and int(weather[1]),
            "weather": weather and weather[2],
            "wind_mph": wind and int(wind[1]),
            "wind_direction": wind[2] if wind and wind[2] != "None" else None,
        }


def _to_minutes(hours: str | None, minutes: str | None) -> int:
    return 60 * int(hours or 0) + int(minutes or 0)
