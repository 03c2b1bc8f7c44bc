"""Blocked networks, unavailable boxscores, and the request concurrency limit."""

import subprocess
import sys
from copy import deepcopy
from datetime import date

import pytest

from mlb_platform.tables.schemas import GAMES, REVISIONS, SCHEDULE
from platform_core.errors import LoginError
from platform_core.source import Mode

DAY, LAST = date(2025, 5, 1), date(2025, 5, 30)


@pytest.mark.parametrize("status", [403, 406])
@pytest.mark.parametrize("path", ["/api/", "boxscore"])
def test_rejected_network_stops_range_without_quarantine(platform, mlb, home, path, status):
    mlb.status_by_path = {path: status}
    outcomes = platform.sync_days(DAY, LAST)
    assert len(outcomes) == 30
    assert all(f"from this network (HTTP {status})" in outcome.problem for outcome in outcomes.values())
    assert not (home / "store/quarantine").exists()
    # At most the first four days' games are tried, each with one control request.
    assert mlb.counts["boxscore"] <= 2 * len(mlb.league.get_game_ids(DAY, date(2025, 5, 4)))
    with pytest.raises(LoginError, match=r"hosting providers.*another network"):
        platform.source.probe()
    mlb.status_by_path = {}
    assert platform.sync_days(DAY)[DAY].state == "complete"


def test_one_forbidden_game_fails_only_its_day(platform, mlb):
    game_id, next_day = mlb.league.get_game_ids(DAY)[0], date(2025, 5, 2)
    mlb.status_by_path = {str(game_id): 403}
    outcomes = platform.sync_days(DAY, next_day)
    assert f"{game_id}/boxscore returned 403" in outcomes[DAY].problem
    assert outcomes[next_day].state == "complete"


@pytest.fixture
def spring_game_id(mlb):
    """A spring game on DAY, beside two regular-season games."""
    spring, *regular = [row for _, row in mlb.league.get_schedule_rows(DAY, DAY)][:3]
    mlb.league.replace_day(DAY, [spring | {"gameType": "S"}, *regular])
    return spring["gamePk"]


@pytest.mark.parametrize("status", [404, 403, 500, 200])
def test_missing_spring_boxscore_warns_and_is_fetched_later(platform, mlb, spring_game_id, status):
    mlb.status_by_path = {str(spring_game_id): status}
    for mode in (Mode.UPDATE, Mode.UPDATE, Mode.REBUILD):
        outcome = platform.sync_days(DAY, mode=mode)[DAY]
        [warning] = [check for check in outcome.checks if not check.passed]
        assert (outcome.state, warning.blocking) == ("provisional", False)
        assert str(spring_game_id) in warning.problem
        assert [game["game_type"] for game in platform.read_rows(GAMES)] == ["R", "R"]
    mlb.status_by_path = {}
    mlb.counts.clear()
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert (len(platform.read_rows(GAMES)), mlb.counts["boxscore"], platform.read_rows(REVISIONS)) == (
        3,
        1,
        [],
    )


def test_boxscore_outage_fails_spring_day(platform, mlb):
    mlb.league.replace_day(DAY, [mlb.league.get_schedule_rows(DAY, DAY)[0][1] | {"gameType": "S"}])
    mlb.status_by_path = {"boxscore": 503}
    assert platform.sync_days(DAY)[DAY].transient


@pytest.mark.parametrize("mode", [Mode.REFRESH, Mode.REBUILD])
def test_published_spring_game_is_never_dropped(platform, mlb, spring_game_id, home, mode):
    platform.sync_days(DAY)
    mlb.status_by_path = {str(spring_game_id): 404}
    path = next(home.rglob(f"{spring_game_id}.json.gz"))
    path.write_bytes(bytes(path.stat().st_size))
    assert platform.sync_days(DAY, mode=mode)[DAY].state == "failed"
    assert len(platform.read_rows(GAMES)) == 3


@pytest.mark.parametrize("game_type", ["R", "S"])
@pytest.mark.parametrize(("has_batters", "expected_disposition"), [(False, "no_result"), (True, "played")])
def test_scoreless_final_counts_only_with_batters(
    platform, mlb, game_type, has_batters, expected_disposition
):
    row = deepcopy(mlb.league.get_schedule_rows(DAY, DAY)[0][1]) | {"gameType": game_type}
    for side in row["teams"].values():
        side["score"] = 0
    mlb.league.replace_day(DAY, [row])
    if not has_batters:
        mlb.league.edit_boxscore(
            row["gamePk"],
            lambda body: [side.update(players={}, teamStats={}) for side in body["teams"].values()],
        )
    for mode in (Mode.UPDATE, Mode.UPDATE, Mode.REBUILD):
        assert platform.sync_days(DAY, mode=mode)[DAY].state == ("complete" if has_batters else "empty")
    assert [row["fate"] for row in platform.read_rows(SCHEDULE)] == [expected_disposition]
    assert (len(platform.read_rows(GAMES)), mlb.counts["boxscore"]) == (has_batters, 1)


SYNC_SCRIPT = """
import sys
from datetime import UTC, date, datetime
from mlb_platform.source import MlbSource
from platform_core.sync.publisher import publish_days
from platform_core.source import Mode

source, days = MlbSource.from_settings(), [date(2025, int(sys.argv[1]), day) for day in (1, 2, 3)]
print("ready", flush=True)
input()
assert all(outcome.record for [outcome] in publish_days(source, days, Mode.UPDATE, datetime.now(UTC)))
"""


def test_two_concurrent_syncs_share_request_limit(platform, mlb):
    mlb.latency = 0.3
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", SYNC_SCRIPT, "5"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", SYNC_SCRIPT, "6"], **pipes) as second,
    ):
        assert [process.stdout.readline() for process in (first, second)] == ["ready\n"] * 2
        for process in (first, second):
            print(file=process.stdin, flush=True)
    assert (first.returncode, second.returncode, len(platform.entries)) == (0, 0, 6)
    assert 1 < mlb.counts["max_concurrency"] <= 8
