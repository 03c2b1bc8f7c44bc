"""Builds a day's table rows from its raw objects."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

import msgspec
from msgspec.structs import asdict

from mlb_platform.api.boxscore import Boxscore, Player, Team
from mlb_platform.api.schedule import ApiModel, GameDisposition, LeagueRecord, ScheduleEntry
from mlb_platform.ingestion.raw import RawDay
from mlb_platform.tables.revisions import Rows
from mlb_platform.tables.schemas import BATTING, GAMES, PITCHING, REVISIONS, SCHEDULE, TEAMS, VENUES
from platform_core.tables import Row


class _Coordinates(ApiModel):
    latitude: float | None = None
    longitude: float | None = None


class _Location(ApiModel):
    city: str | None = None
    state: str | None = None
    country: str | None = None
    elevation: float | None = None
    default_coordinates: _Coordinates = msgspec.field(default_factory=_Coordinates)


def build_rows(raw: RawDay) -> Rows:
    """Return the rows of every daily table of `raw`, by table name."""
    games, batting, pitching, teams = [], [], [], {}
    for entry, boxscore in raw.games:
        games.append(_build_game_row(entry, boxscore))
        sides = (entry.teams.away, boxscore.teams.away), (entry.teams.home, boxscore.teams.home)
        for opponent, side in sides:
            key_columns = _build_key_columns(entry) | {"team_id": opponent.team.id}
            batting += [
                key_columns | _build_batting_row(player)
                for player in sorted(side.batters, key=_get_player_id)
            ]
            pitching += [
                key_columns | _build_pitching_row(player)
                for player in sorted(side.pitchers, key=_get_player_id)
            ]
            teams[side.team.id] = _build_team_row(entry, side.team)
    day = raw.schedule.day
    return {
        GAMES.name: games,
        BATTING.name: batting,
        PITCHING.name: pitching,
        SCHEDULE.name: [
            _build_schedule_row(day, entry, disposition) for entry, disposition in raw.schedule.entries
        ],
        TEAMS.name: list(teams.values()),
        VENUES.name: list(_build_venue_rows(raw)),
        REVISIONS.name: [asdict(revision) for revision in raw.revisions],
    }


def _get_player_id(player: Player) -> int:
    """Sort key: the API's player order varies, and must not change the version."""
    return player.person.id


def _build_key_columns(entry: ScheduleEntry) -> dict[str, Any]:
    return {
        "game_id": entry.game_pk,
        "game_date": entry.official_date,
        "season": entry.year,
        "game_type": entry.game_type,
    }


def _build_schedule_columns(entry: ScheduleEntry) -> dict[str, Any]:
    away, home = entry.teams.away, entry.teams.home
    return _build_key_columns(entry) | {
        "game_number": entry.game_number,
        "is_doubleheader": entry.double_header != "N",
        "starts_at": entry.game_date,
        "scheduled_innings": entry.scheduled_innings,
        "status": entry.status.detailed_state,
        "status_reason": entry.status.reason,
        "venue_id": entry.venue.id,
        "venue_name": entry.venue.name,
        "away_team_id": away.team.id,
        "home_team_id": home.team.id,
        "away_team_name": away.team.name,
        "home_team_name": home.team.name,
        "away_score": away.score,
        "home_score": home.score,
    }


def _build_game_row(entry: ScheduleEntry, boxscore: Boxscore) -> Row:
    game = _build_schedule_columns(entry) | boxscore.parse_conditions()
    away, home = boxscore.teams.away.team_stats, boxscore.teams.home.team_stats
    return game | {
        "margin": abs(game["home_score"] - game["away_score"]),
        "away_hits": away.batting.hits,
        "home_hits": home.batting.hits,
        "away_errors": away.fielding.errors,
        "home_errors": home.fielding.errors,
        "day_night": entry.day_night,
        "resumed_on": entry.resume_game_date,
        "sides_reversed": entry.reverse_home_away_status,
    }


def _build_schedule_row(day: date, entry: ScheduleEntry, disposition: GameDisposition) -> Row:
    row = _build_schedule_columns(entry) | {
        "listed_date": day,
        "fate": disposition.value,
        "moved_to": entry.resume_game_date or entry.reschedule_game_date,
        "moved_from": entry.resumed_from_date or entry.rescheduled_from_date,
        "forfeit_winner_id": _get_forfeit_winner_id(entry)
        if disposition == GameDisposition.FORFEITED
        else None,
        **_get_league_record_columns(entry),
    }
    return (
        row
        if disposition in (GameDisposition.PLAYED, GameDisposition.RESUMED)
        else row | {"away_score": None, "home_score": None}
    )


def _get_forfeit_winner_id(entry: ScheduleEntry) -> int | None:
    """Only `isWinner` decides: the team that forfeits can be ahead in the score."""
    winner_ids = [side.team.id for side in (entry.teams.away, entry.teams.home) if side.is_winner]
    return winner_ids[0] if len(winner_ids) == 1 else None


def _get_league_record_columns(entry: ScheduleEntry) -> dict[str, int | None]:
    return {
        f"{side}_record_{name}": count
        for side, opponent in (("away", entry.teams.away), ("home", entry.teams.home))
        for name, count in asdict(opponent.league_record or LeagueRecord()).items()
    }


def _build_player_columns(player: Player) -> dict[str, Any]:
    person = player.person
    return {"player_id": person.id, "player_name": person.full_name, "position": player.position.abbreviation}


def _build_batting_row(player: Player) -> dict[str, Any]:
    batting_order = int(player.batting_order) if re.fullmatch(r"[0-9]{1,4}", player.batting_order) else None
    return _build_player_columns(player) | asdict(player.stats.batting) | {"batting_order": batting_order}


def _build_pitching_row(player: Player) -> dict[str, Any]:
    return _build_player_columns(player) | asdict(player.stats.pitching)


def _build_team_row(entry: ScheduleEntry, team: Team) -> Row:
    return {
        "game_date": entry.official_date,
        "season": entry.year,
        "team_id": team.id,
        "team_name": team.name or None,
        "abbreviation": team.abbreviation,
        "nickname": team.club_name or team.team_name,
        "city": team.location_name,
        "sport_id": team.sport.id,
        "league_id": team.league.id,
        "league_name": team.league.name,
        "division_id": team.division.id,
        "division_name": team.division.name,
        "home_venue_id": team.venue.id,
    }


def _build_venue_rows(raw: RawDay) -> Iterator[Row]:
    names = {row.venue.id: row.venue.name for row, _ in raw.schedule.entries}
    locations = {venue.get("id"): venue.get("location") for venue in raw.venues}
    for venue_id in sorted(raw.schedule.venue_ids):
        try:
            location = msgspec.convert(locations.get(venue_id), _Location, strict=False)
        except msgspec.ValidationError:  # The location is optional, so an invalid one blocks no game.
            location = _Location()
        yield {
            "listed_date": raw.schedule.day,
            "venue_id": venue_id,
            "venue_name": names[venue_id],
            "city": location.city,
            "state": location.state,
            "country": location.country,
            "elevation_feet": location.elevation,
            **asdict(location.default_coordinates),
        }
