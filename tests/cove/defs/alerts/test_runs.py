"""Alerts that come from Dagster's runs, and the watchdog."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from cove.defs.alerts.sensor import build_alerts_sensor, evaluate_alerts
from cove.defs.instance import open_instance
from platform_core.defs.private.execution import execute_job_in_process
from platform_core.defs.private.tags import PROCESS_TAG
from platform_core.defs.runs import INTERACTIVE_TAG, has_active_run
from platform_core.defs.watchdog import fail_dead_runs
from platform_core.processes import has_process_exited, identify_process
from tests.support.alerts import MARCH_DAYS, configure_route, iter_run_events, run_days
from tests.support.fake_source import make_transient_error
from tests.support.programs import wait_until

HANGING_SYNC = """
from datetime import date
from cove.cli.sync import update_days
from tests.support.fake_source import FakeSource

class Hanging(FakeSource):
    def _fetch_day(self, day, path):
        print("fetching", flush=True)
        return super()._fetch_day(day, path)

source, day = Hanging.from_settings(), date(2024, 3, 1)
source.faults[day] = [600]
update_days(source, [day])
"""


def run_model(instance, *, error_message=None, **tests):
    """Run a substitute for the warehouse (one asset whose `tests` pass, warn or fail); return new alerts."""

    @dg.asset(check_specs=[dg.AssetCheckSpec(name, asset="games") for name in tests])
    def games():
        if error_message:
            raise dg.Failure(error_message)
        yield dg.Output(None)
        for name, outcome in tests.items():
            severity = dg.AssetCheckSeverity["WARN" if outcome == "warn" else "ERROR"]
            yield dg.AssetCheckResult(
                passed=outcome == "pass", check_name=name, severity=severity, description="3 rows"
            )
        if "fail" in tests.values():
            raise dg.Failure("dbt failed")

    definitions = dg.Definitions([games], executor=dg.in_process_executor)
    list(
        execute_job_in_process(
            definitions.resolve_implicit_global_asset_job_def(), instance, location="warehouse"
        )
    )
    return evaluate_alerts(instance)


def test_failed_tests_are_named_and_step_failure_is_reported_once(instance, webhook, home):
    failed, warned = run_model(instance, unique="fail", whole="fail", likely="warn")
    assert failed.title == "Cove warehouse: tests failed" and warned.title == "Cove warehouse: tests warn"
    assert failed.body.startswith("- unique on games: 3 rows\n- whole on games: 3 rows\nRun: http")
    assert run_model(instance, unique="fail", whole="pass", likely="warn") == []
    assert run_model(instance, likely="warn") == []  # a test that did not run has not passed
    [recovered] = run_model(instance, unique="pass")
    assert recovered.title == f"Recovered: {failed.title}"
    assert "- sudden on games" in run_model(instance, sudden="warn")[0].body

    [step] = run_model(instance, error_message="Disk 1 is full")
    assert step.body.startswith("Cause: Disk 1 is full") and step.body.endswith("cove warehouse build")
    assert run_model(instance, error_message="Disk 2 is full https://host/file?Signature=abc123") == []
    assert "abc123" not in (home / "store/alerts/journal.json").read_text()
    assert [message.title for message in run_model(instance)] == [
        "Recovered: Cove warehouse: step games failed"
    ]


def test_opt_in_notices_are_sent_once_in_order(source, instance, webhook):
    configure_route(webhook, "started", "retried", "materialized", "succeeded", tags={"cove/source": "fake"})
    source.put_counts(MARCH_DAYS[0], [1])
    source.faults[MARCH_DAYS[0]] = [make_transient_error()]
    for _ in iter_run_events(source, instance, MARCH_DAYS[:2]):
        evaluate_alerts(instance)
    run_model(instance)
    assert [title.removeprefix("Cove fake: ") for title in webhook.titles] == [
        "a run of fake_days started",
        "step publish_fake is retried",
        "assets were materialized",
        "a run of fake_days succeeded",
    ]
    assert "returned 503" in webhook.messages[1][1]
    assert webhook.messages[2][1].startswith("- fake/counts\n- fake/raw\nDays: 2024-03-01 (1 day)")


def test_slow_and_queued_runs_alert_without_failing(source, instance, webhook):
    configure_route(webhook, "slow", "late_start", "cancelled", sources=["fake"])
    source.put_counts(MARCH_DAYS[0], [1])
    pending_run = instance.create_run_for_job(
        dg.GraphDefinition("idle").to_job(), tags={"cove/source": "fake"}
    )
    for event in iter_run_events(source, instance, MARCH_DAYS[:1]):
        if event.is_step_start:
            assert evaluate_alerts(instance) == []
            evaluate_alerts(instance, datetime.now(UTC) + timedelta(hours=2))
    instance.report_run_canceled(pending_run)
    evaluate_alerts(instance)
    assert instance.get_runs(limit=1)[0].is_success
    assert webhook.titles == [
        "Cove fake: a run is slow",
        "Cove fake: a run is late to start",
        "Cove fake: a run of idle was cancelled",
        "Recovered: Cove fake: a run is slow",
        "Recovered: Cove fake: a run is late to start",
    ]


@pytest.mark.parametrize(
    ("stop_signal", "expected_title"), [(signal.SIGKILL, "a run crashed"), (signal.SIGINT, "cancelled")]
)
def test_killed_or_interrupted_command_does_not_block_later_runs(
    source, instance, webhook, stop_signal, expected_title
):
    configure_route(webhook, "crashed", "cancelled")
    source.put_counts(MARCH_DAYS[0], [1])
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){HANGING_SYNC}"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as command:
        try:
            assert command.stdout.readline() == "fetching\n"
            wait_until(lambda: any(run.status.value == "STARTED" for run in instance.get_runs()))
            wait_until(lambda: instance.get_run_step_stats(instance.get_runs()[0].run_id))
            fail_dead_runs(instance)
            assert has_active_run(instance, "fake")
        finally:
            command.send_signal(stop_signal)
    assert command.returncode == -stop_signal
    with open_instance():
        assert not has_active_run(instance, "fake")
    [stopped] = instance.get_runs()
    assert INTERACTIVE_TAG in stopped.tags and stopped.tags.get("dagster/will_retry") != "true"
    evaluate_alerts(instance)
    [(title, body)] = webhook.messages
    assert title.endswith(expected_title)
    if stop_signal == signal.SIGKILL:
        assert "was killed" in body and body.endswith("cove fake sync --from 2024-03-01 --to 2024-03-01")
        run_days(source, instance, MARCH_DAYS[:1])
        assert evaluate_alerts(instance)[0].title == f"Recovered: {title}"


@pytest.mark.parametrize(
    "failure_message", [None, "Run timed out due to taking longer than 90 seconds to start."]
)
def test_crash_cause_ignores_events_logged_after_failure(instance, failure_message):
    crashed = instance.create_run_for_job(dg.GraphDefinition("idle").to_job())
    instance.report_engine_event("It was terminated by signal 9.", crashed)
    instance.report_run_failed(crashed, failure_message)
    instance.report_engine_event("Retrying the run", crashed)
    [message] = evaluate_alerts(instance)
    assert message.body.startswith(f"Cause: {failure_message or 'It was terminated by signal 9.'}\n")


def test_only_dead_processes_on_this_host_are_detected(source, instance):
    identity = json.loads(identify_process())
    assert not has_process_exited(json.dumps(identity))
    reused = identity | {"born": identity["born"] - 60}
    assert has_process_exited(json.dumps(reused))
    assert not has_process_exited(json.dumps(reused | {"host": "elsewhere"}))

    job = dg.GraphDefinition("idle").to_job()
    retry = instance.create_run_for_job(job, tags={PROCESS_TAG: json.dumps(reused)})
    instance.report_run_canceling(retry)
    fail_dead_runs(instance)
    assert not instance.get_run_by_id(retry.run_id).is_finished


def test_run_that_completes_after_timeout_remains_failed(source, instance, webhook):
    source.put_counts(MARCH_DAYS[0], [1])
    for event in iter_run_events(source, instance, MARCH_DAYS[:1]):
        if event.is_step_start:  # what Dagster's monitor does; test_daemon.py has the real one
            [overdue] = instance.get_runs()
            instance.report_run_canceling(overdue, "Canceling due to exceeding maximum runtime of 1 seconds.")
            instance.report_run_failed(overdue)
    assert instance.get_runs()[0].is_failure
    assert [message.title for message in evaluate_alerts(instance)] == ["Cove fake: a run timed out"]
    run_days(source, instance, MARCH_DAYS[1:2])
    [closed] = evaluate_alerts(instance)
    assert closed.title.startswith("Partly recovered") and "see cove status: 2024-03-01" in closed.body


def test_sensor_sends_heartbeat_and_reports_its_location_load_error(instance, webhook):
    os.environ["COVE_ALERTS_HEARTBEAT_URL"] = f"{webhook.origin}/beat"
    tick = build_alerts_sensor("dbt cannot parse games.sql")(dg.build_sensor_context(instance=instance))
    assert tick.skip_message == "Cove warehouse: the code location is broken"
    assert webhook.heartbeat_count == 1 and "games.sql" in webhook.messages[0][1]


def test_location_loads_despite_invalid_settings_section():
    script = "from cove.definitions import defs; print(*(sensor.name for sensor in defs().sensors))"
    invalid_settings = {"COVE_MLB_DAYS_AT_ONCE": "0", "COVE_WAREHOUSE_BASELINE": "[2, 1]"}
    loaded = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | invalid_settings,
        capture_output=True,
        text=True,
        check=True,
    )
    assert loaded.stdout.split() == ["alerts", "warehouse_watchdog"]
    assert "warehouse.baseline" in loaded.stderr
