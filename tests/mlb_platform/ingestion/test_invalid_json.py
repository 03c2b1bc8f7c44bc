"""Invalid JSON from MLB or the store yields a correct result or a one-line error with the cause."""

import json
import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from mlb_platform.tables.schemas import GAMES
from platform_core.errors import CoveError
from tests.support.mlb_fuzzer import MutatingMlb

DAY = date(2025, 5, 1)
DEEP_JSON = b"[" * 200_000 + b"]" * 200_000


def add_deep_key(body):
    return b'{"extra":' + DEEP_JSON + b"," + body[1:]


@pytest.fixture
def server(platform):
    with MutatingMlb() as server:
        os.environ["COVE_MLB_API"] = server.url
        server.league.replace_day(DAY, [server.league.get_schedule_rows(DAY, DAY)[0][1]])
        yield server


@pytest.mark.parametrize(
    ("endpoint", "mutate", "cause"),
    [
        ("schedule", add_deep_key, "nested"),
        ("boxscore", add_deep_key, "nested"),
        (
            "schedule",
            lambda body: body.replace(b'"gameNumber":1', b'"gameNumber":%d' % 10**20),
            "game_number",
        ),
        ("boxscore", lambda body: body.replace(b'"balks":0', b'"balks":%d' % 10**20), f"balks {10**20}"),
        ("schedule", lambda body: body.replace(b'"gameDate":"2025', b'"gameDate":"0001'), "invalid gameDate"),
    ],
    ids=["deep schedule", "deep boxscore", "huge game number", "huge count", "year 1"],
)
def test_invalid_response_fails_day_with_its_cause(platform, server, caplog, endpoint, mutate, cause):
    server.endpoint, server.mutate = endpoint, mutate
    outcome = platform.sync_days(DAY)[DAY]
    assert outcome.state == "failed"
    assert cause in outcome.problem and "\n" not in outcome.problem
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("endpoint", ["venues", "changes"])
def test_deep_optional_response_only_warns(platform, server, caplog, endpoint):
    server.endpoint, server.mutate = endpoint, add_deep_key
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert "nested" in caplog.text and "Traceback" not in caplog.text


@pytest.mark.parametrize(
    "content",
    [add_deep_key(b'{"a":1}'), b'{"cursor": "2025-', b'{"cursor": "2025-05-01T00:00:00"}'],
    ids=["deep", "truncated", "no time zone"],
)
def test_corrupt_change_log_is_named_with_its_fix(platform, server, content):
    platform.sync_days(DAY)
    platform.source.store.write({"mlb/corrections.json": content})
    with pytest.raises(CoveError, match=r"corrections\.json is corrupt; delete it"):
        platform.sync_days(DAY)


@pytest.mark.parametrize("name", ["raw/revisions.json", "raw/venues.json", "raw/schedule.json.gz"])
def test_day_with_deep_stored_file_is_repaired(platform, server, name):
    prefix = platform.sync_days(DAY)[DAY].record.folder
    platform.source.store.write({f"{prefix}/{name}": b"[" + add_deep_key(b'{"a":1}') + b"]"})
    platform.source.store.delete(f"{prefix}/commit.json")
    assert platform.sync_days(DAY)[DAY].state == "complete"
    assert len(platform.read_rows(GAMES)) == 1


def test_mutated_responses_give_consistent_rows_or_clear_errors():
    command = [sys.executable, "-m", "tests.support.mlb_fuzzer", "80"]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=Path(__file__).parents[3], timeout=600
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout).keys() >= {"complete", "failed"}
