"""Alerting and recovery under `cove dev` with a real daemon and no manual intervention."""

import json
import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import pytest

from cove.sources import load_source
from platform_core.days import list_days
from platform_core.defs.private.tags import PROCESS_TAG
from platform_core.ledger import State
from platform_core.sync.calendar import start_automation
from tests.support.alerts import configure_route
from tests.support.programs import find_free_ports, run_server, wait_until
from tests.support.receivers import SECRET

pytestmark = pytest.mark.servers

SETTINGS = """
[mlb.repair]
every = 3
first_wait = 5
longest_outage_wait = 10
[retries]
request = { count = 1 }
step = { count = 1, delay = 1 }
[sst]
automatic = false
[warehouse]
automatic = false
[alerts]
every = 3
"""


@pytest.fixture
def mlb(mlb, home):
    (home / "cove.toml").write_text(SETTINGS)
    return mlb


def run_dagster(home, *command):
    command = [sys.executable, "-m", *(command or ["cove", "dev", "--port", *find_free_ports(1)])]
    return run_server(command, home / "dev.log", cwd=home)


def enable_automation(days_ago):
    """Enable automation `days_ago` days in the past, and return the days that self-repair must fetch."""
    source, now = load_source("mlb"), datetime.now(UTC)
    since = start_automation(source, now - timedelta(days_ago - 1))
    return list_days(since, source.settings.get_today(now) - timedelta(2))


def get_states(days):
    entries = load_source("mlb").ledgers()["mlb"]
    return {entries[day].state if day in entries else State.MISSING for day in days}


def are_published(days):
    return get_states(days) <= {State.COMPLETE, State.EMPTY, State.PROVISIONAL}


def wait_for_two_evaluations(webhook):
    heartbeat_count = webhook.heartbeat_count
    wait_until(lambda: webhook.heartbeat_count > heartbeat_count + 2)


def test_week_long_outage_recovers_with_one_incident(mlb, webhook, mail_server, home, instance):
    os.environ["COVE_ALERTS_URLS"] = json.dumps([webhook.url, mail_server.url])
    os.environ["COVE_ALERTS_HEARTBEAT_URL"] = f"{webhook.origin}/beat/{SECRET}"
    week = enable_automation(8)
    mlb.is_down = webhook.is_down = mail_server.is_down = True
    with run_dagster(home):
        wait_until(lambda: webhook.rejected_count and mail_server.rejected_count)
        assert get_states(week) == {State.FAILED}
        mail_server.is_down = mlb.is_down = False
        mlb.status_by_path = {"/api/": 502}  # the same outage, with a different error message
        failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])
        failed_run_count = instance.get_runs_count(failed)
        wait_until(lambda: mail_server.messages and instance.get_runs_count(failed) > failed_run_count)
        mlb.status_by_path = {}
        wait_until(lambda: are_published(week) and len(mail_server.messages) > 1)
        webhook.is_down = False
        wait_until(lambda: len(webhook.messages) > 1)
        wait_for_two_evaluations(webhook)

    opening_title = "Cove mlb: days cannot be fetched"
    assert webhook.titles == mail_server.titles == [opening_title, f"Recovered: {opening_title}"]
    body = webhook.messages[0][1]
    assert "returned 503" in body and f"cove mlb sync --from {week[0]} --to " in body
    assert any(f"/runs/{run.run_id}" in body for run in instance.get_runs(failed))
    assert not any(run.parent_run_id for run in instance.get_runs()), "a failed step's run was retried"
    assert opening_title in (home / "dev.log").read_text()
    assert not [path for path in home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_killing_dagster_during_run_does_not_block_later_runs(mlb, webhook, home, instance):
    os.environ["COVE_ALERTS_HEARTBEAT_URL"] = f"{webhook.origin}/beat"
    configure_route(webhook, "queued", "crashed", "failed", "timed_out")
    days = enable_automation(3)
    mlb.latency = 20
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
    with run_dagster(home):
        [killed_run] = wait_until(lambda: mlb.counts["schedule"] and instance.get_runs(started))
    assert instance.get_run_by_id(killed_run.run_id).status == dg.DagsterRunStatus.STARTED

    mlb.latency = 0
    retries = dg.RunsFilter(tags={"dagster/parent_run_id": killed_run.run_id})
    with run_dagster(home):
        wait_until(lambda: any(run.is_success for run in instance.get_runs(retries)) and are_published(days))
        wait_until(lambda: "Recovered: Cove mlb: a run crashed" in webhook.titles)
        wait_for_two_evaluations(webhook)

    [retry] = instance.get_runs(retries)
    assert retry.tags[PROCESS_TAG] != killed_run.tags[PROCESS_TAG]
    messages = [(title, body) for title, body in webhook.messages if "queued" not in title]
    assert [title for title, _ in messages] == [
        "Cove mlb: a run crashed",
        "Recovered: Cove mlb: a run crashed",
    ]
    assert killed_run.run_id in messages[0][1] and "was killed" in messages[0][1]
    assert any("queued" in title and retry.run_id in body for title, body in webhook.messages)


def test_timeouts_crashes_sensor_errors_and_load_failures_are_reported(mlb, webhook, home, instance):
    os.environ["COVE_ALERTS_HEARTBEAT_URL"] = f"{webhook.origin}/beat"
    modules = {
        "mlb": "tests.support.failing_definitions",
        "sst": "no_such_module",
        "warehouse": "cove.definitions",
    }
    project = str(Path(__file__).parents[4])
    locations = [
        {"python_module": {"location_name": name, "module_name": module, "working_directory": project}}
        for name, module in modules.items()
    ]
    (home / "workspace.yaml").write_text(json.dumps({"load_from": locations}))
    with run_dagster(home, "dagster._daemon", "run"):
        wait_until(lambda: len(webhook.messages) >= 4)
        wait_until(lambda: sum(run.is_finished for run in instance.get_runs()) >= 3)
        wait_for_two_evaluations(webhook)

    outcomes = sorted(
        (run.job_name, run.status.value, run.tags["dagster/will_retry"]) for run in instance.get_runs()
    )
    assert outcomes == [
        ("crashing_job", "FAILURE", "false"),
        ("crashing_job", "FAILURE", "true"),
        ("hanging_job", "FAILURE", "false"),
    ]
    messages = dict(webhook.messages)
    assert len(webhook.messages) == 4
    assert "SIGKILL" in messages["Cove mlb: a run crashed"]
    assert "maximum runtime of 1 seconds" in messages["Cove mlb: a run timed out"]
    assert "- raise_error: ValueError: no such bucket" in messages["Cove mlb: sensors or schedules fail"]
    assert "cannot load" in messages["Cove sst: the code location is broken"]
