"""Team lookup by name, alias and abbreviation, and the cache of each season's teams."""

import re

import msgspec
import pytest

from cove.demo.mlb.league import League
from mlb_platform.api.boxscore import Team
from mlb_platform.clubs import find_club, match_team
from mlb_platform.team_aliases import TEAM_ALIASES
from platform_core.errors import UsageError

SIMULATED_TEAMS = msgspec.convert(League().get_teams(2025)["teams"], list[Team])


@pytest.fixture
def teams(read_recording):
    return msgspec.convert(read_recording("sample/teams")["teams"], list[Team])


def test_common_aliases_name_their_team(teams):
    expected = {
        "A's": "ATH",
        "A\N{RIGHT SINGLE QUOTATION MARK}s": "ATH",
        "Oakland": "ATH",
        "O's": "BAL",
        "Cards": "STL",
        "Nats": "WSH",
        "WSN": "WSH",
        "Expos": "WSH",
        "CHW": "CWS",
        "Indians": "CLE",
        "Devil Rays": "TB",
        "Florida": "MIA",
        "Milwaukee": "MIL",
        "Kansas City": "KC",
        "Washington": "WSH",
    }
    assert {query: match_team(query, teams).abbreviation for query in expected} == expected


def test_every_alias_names_its_team_unless_two_teams_had_it(teams):
    assert TEAM_ALIASES.keys() == {team.id for team in teams}
    for team_id, aliases in TEAM_ALIASES.items():
        assert {match_team(alias, teams).id for alias in aliases if "Senators" not in alias} == {team_id}
    with pytest.raises(UsageError, match=r"any of: Minnesota Twins \(MIN\), Texas Rangers"):
        match_team("Senators", teams)


@pytest.mark.parametrize("query", ["B's", "Jets", "Rams", "Lakers", "Packers", "XYZ", "WS"])
def test_distant_name_gets_no_suggestion(teams, query):
    with pytest.raises(UsageError, match="give a name"):
        match_team(query, teams)


@pytest.mark.parametrize(("query", "expected"), [("Yankes", "NYY"), ("Cincinatti", "CIN"), ("Dogers", "LAD")])
def test_misspelt_name_gets_suggestion(teams, query, expected):
    with pytest.raises(UsageError, match=rf"did you mean .*\({expected}\)"):
        match_team(query, teams)


@pytest.mark.parametrize("content", [b'[{"id": 1', b'[{"x":' + b"[" * 200_000], ids=["truncated", "deep"])
def test_corrupt_team_cache_is_fetched_again(platform, mlb, content):
    platform.source.store.write({"mlb/clubs/2025.json": content})
    assert [find_club(platform.source, "Twins", [2025]).id for _ in range(2)] == [142, 142]
    assert mlb.counts["teams"] == 1


@pytest.mark.parametrize("query", ["Minnesota Twins", " TWINS ", "minneapolis", "Minnesota", "min", "142"])
def test_match_team_accepts_any_name(query):
    assert match_team(query, SIMULATED_TEAMS).name == "Minnesota Twins"


@pytest.mark.parametrize(
    ("query", "expected_message"),
    [
        ("sox", "any of: Boston Red Sox (BOS), Chicago White Sox (CWS)."),
        ("New York", "any of: New York Mets (NYM), New York Yankees (NYY)."),
        ("twnis", "did you mean Minnesota Twins (MIN)?"),
        ("11", "give a name"),
        ("", "Specify a team"),
        ("x" * 100_000, "Specify a team"),
    ],
    ids=lambda text: text[:10],
)
def test_ambiguous_or_unknown_team_raises_usage_error(query, expected_message):
    with pytest.raises(UsageError, match=re.escape(expected_message)):
        match_team(query, SIMULATED_TEAMS)


def test_recorded_teams_match_by_name_and_by_whole_word(read_recording):
    teams = msgspec.convert(read_recording("sample/teams")["teams"], list[Team])
    for team in teams:
        assert {match_team(name, teams).id for name in (team.name, team.club_name, team.abbreviation)} == {
            team.id
        }
    ids_by_query = {query: match_team(query, teams).id for query in ("ari", "dbacks", "st louis", "jays")}
    assert ids_by_query == {"ari": 109, "dbacks": 109, "st louis": 138, "jays": 141}
    with pytest.raises(UsageError, match=r"Angels.*Dodgers"):
        match_team("LA", teams)
