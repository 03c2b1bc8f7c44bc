"""Resolves a user's team name to an MLB team."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

import msgspec

from mlb_platform.api.boxscore import Team
from mlb_platform.api.decoding import InvalidJsonError, decode_json
from mlb_platform.source import MlbSource
from mlb_platform.team_aliases import TEAM_ALIASES
from platform_core.errors import UsageError

MAX_NAME_LENGTH = 80
MIN_SUGGESTION_LENGTH = 4  # shorter names resemble one another by chance
MIN_SUGGESTION_SIMILARITY = 0.8


def find_club(source: MlbSource, query: str, seasons: Iterable[int]) -> Team:
    """Return the team that `query` names in `seasons`. Raises `UsageError` unless exactly one matches.

    Each season's teams are cached in the store, so that a report on stored days needs no network.
    """
    teams: list[Team] = []
    cache_files = {}
    for season in seasons:
        key = f"{source.name}/clubs/{season}.json"
        if cached_teams := _read_cached_teams(source, key):
            teams += cached_teams
        elif fetched_teams := source.api.fetch_teams(season):
            teams += fetched_teams
            cache_files[key] = msgspec.json.encode(fetched_teams)
    team = match_team(query, teams)
    if cache_files:  # Written after matching, so that a usage error leaves the store unchanged.
        source.store.write(cache_files)
    return team


def match_team(query: str, teams: Sequence[Team]) -> Team:
    """Match `query` to a name, alias, city, abbreviation or id, ignoring case.

    `teams` may span seasons, the latest last. Raises `UsageError` unless exactly one team matches.
    """
    normalized_query = _normalize_name(query)
    if not normalized_query or len(query) > MAX_NAME_LENGTH:
        raise UsageError("Specify a team by its name, city, abbreviation or id, such as Twins, MIN or 142.")
    teams_by_id = {team.id: team for team in teams}
    names = [
        (_normalize_name(name), teams_by_id[team.id]) for team in teams for name in _list_names(team) if name
    ]
    aliases = [
        (_normalize_name(name), team)
        for team in teams_by_id.values()
        for name in TEAM_ALIASES.get(team.id, ())
    ]
    # Official names take precedence over aliases, so that a city matches the team that plays there.
    matching_ids = (
        {team.id for name, team in names if name == normalized_query}
        or {team.id for name, team in aliases if name == normalized_query}
        or {team.id for name, team in names if f" {normalized_query} " in f" {name} "}
        or {team.id for name, team in aliases if f" {normalized_query} " in f" {name} "}
    )
    if len(matching_ids) == 1:
        return teams_by_id[matching_ids.pop()]
    if matching_ids:
        candidates = ", ".join(sorted(_format_label(teams_by_id[team_id]) for team_id in matching_ids))
        raise UsageError(f"{query!r} could be any of: {candidates}.")
    teams_by_name = {
        name: team
        for name, team in (*aliases, *names)
        if not name.isdecimal() and min(len(name), len(normalized_query)) >= MIN_SUGGESTION_LENGTH
    }
    close_matches = difflib.get_close_matches(
        normalized_query, teams_by_name, n=1, cutoff=MIN_SUGGESTION_SIMILARITY
    )
    hint = (
        f"did you mean {_format_label(teams_by_name[close_matches[0]])}?"
        if close_matches
        else "give a name, city, abbreviation or id."
    )
    raise UsageError(f"No team matches {query!r} in that season; {hint}")


def _read_cached_teams(source: MlbSource, key: str) -> list[Team]:
    """Return [] if the file is absent or corrupt, so that it is fetched again."""
    try:
        return decode_json(source.store.read_if_present(key) or b"[]", list[Team])
    except InvalidJsonError:
        return []


def _list_names(team: Team) -> tuple[str | None, ...]:
    codes = (str(team.id), team.abbreviation, team.team_code)
    locations = (team.location_name, team.franchise_name, team.short_name)
    return (*codes, *locations, team.name, team.team_name, team.club_name)


def _format_label(team: Team) -> str:
    return f"{team.name} ({team.abbreviation or team.id})"


def _normalize_name(name: str) -> str:
    """Strip case, accents and punctuation: `St. Louis` becomes `st louis`, and `D-backs` `dbacks`."""
    return " ".join(re.sub(r"[^\w\s]", "", unicodedata.normalize("NFKD", name).casefold()).split())
