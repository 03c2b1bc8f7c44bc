"""Alerts for partitions, from real runs and ledgers to the receiver."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cove.alerts.state import ALERT_STATE_KEY
from cove.defs.alerts.sensor import evaluate_alerts
from platform_core.days import list_days
from platform_core.defs.location import source_definitions
from platform_core.errors import CoveError, TransientError
from platform_core.sync.calendar import start_automation
from tests.support.alerts import MARCH_DAYS, iter_run_events, publish_updates, run_days
from tests.support.fake_source import make_transient_error
from tests.support.receivers import SECRET


def get_noon(day):
    return datetime(day.year, day.month, day.day, 12, tzinfo=UTC)


def test_thirty_failed_days_send_one_opening_and_one_recovery_message(source, instance, webhook, caplog):
    for day in MARCH_DAYS:
        source.put_counts(day, [1])
        source.faults[day] = [
            make_transient_error(),
            TransientError(f"{day}: @everyone <!channel> [a](http://b) broke off"),
        ]
    for event in iter_run_events(source, instance, MARCH_DAYS):
        if event.is_step_up_for_retry:
            assert evaluate_alerts(instance) == []  # its retries are not exhausted
    failed_run_id = instance.get_run_ids()[0]
    evaluate_alerts(instance)
    [(title, body)] = webhook.messages
    assert title == "Cove fake: days cannot be fetched"
    assert body.splitlines() == [
        "Cause: 2024-03-30: \uff20everyone \u2039!channel\u203a (a)(http://b) broke off",
        "Days: 2024-03-01 to 2024-03-30 (30 days)",
        f"Run: http://127.0.0.1:3000/runs/{failed_run_id}",
        "To fix: cove fake sync --from 2024-03-01 --to 2024-03-30",
    ]
    assert title in caplog.text

    state_stat = Path(source.store.url(ALERT_STATE_KEY)).stat()
    assert evaluate_alerts(instance) == []
    assert Path(source.store.url(ALERT_STATE_KEY)).stat().st_ino == state_stat.st_ino, (
        "an evaluation with no change rewrote the state"
    )

    run_days(source, instance, MARCH_DAYS[:2])
    assert evaluate_alerts(instance) == []
    publish_updates(source, MARCH_DAYS, datetime.now(UTC))
    evaluate_alerts(instance)
    assert webhook.titles == [title, f"Recovered: {title}"]
    assert "(30 days)" in webhook.messages[1][1]


def test_outage_is_one_incident_despite_changing_messages_and_lateness(
    source, instance, webhook, mail_server
):
    os.environ["COVE_ALERTS_ROUTES"] = json.dumps(
        {"late": {"urls": mail_server.url, "events": ["data_late"]}}
    )
    start_automation(source, get_noon(MARCH_DAYS[1]))
    for today in MARCH_DAYS[1:8]:
        ended = list_days(MARCH_DAYS[0], today - timedelta(1))
        for day in ended:
            source.put_counts(day, [1])
            source.faults[day] = [TransientError(["reset", "returned 503", "timed out"][today.day % 3])]
        publish_updates(source, ended, get_noon(today))
        evaluate_alerts(instance, get_noon(today))
        assert len(mail_server.messages) == (today > MARCH_DAYS[1])
    publish_updates(source, MARCH_DAYS[:7], get_noon(MARCH_DAYS[7]))
    evaluate_alerts(instance, get_noon(MARCH_DAYS[7]))
    opening_title = "Cove fake: days cannot be fetched"
    assert webhook.titles == mail_server.titles == [opening_title, f"Recovered: {opening_title}"]


def test_each_cause_is_an_incident_and_open_incident_does_not_mask_later_outage(source, instance, webhook):
    for day, counts in zip(MARCH_DAYS, [[-1], [-2], [1000], [2000], [1], [1], [1], [1]], strict=False):
        source.put_counts(day, counts)
    source.faults = {day: [CoveError(f"http://fake/{day} returned 404")] for day in MARCH_DAYS[4:6]}
    source.faults |= {day: [make_transient_error()] for day in MARCH_DAYS[6:8]}
    publish_updates(source, MARCH_DAYS[:7], get_noon(MARCH_DAYS[10]))
    evaluate_alerts(instance, get_noon(MARCH_DAYS[10]))
    assert {title.removeprefix("Cove fake: "): body.splitlines()[1] for title, body in webhook.messages} == {
        "check valid failed": "Days: 2024-03-01 to 2024-03-02 (2 days)",
        "check small warns": "Days: 2024-03-03 to 2024-03-04 (2 days)",
        "days failed": "Days: 2024-03-05 to 2024-03-06 (2 days)",
        "days cannot be fetched": "Days: 2024-03-07 (1 day)",
    }
    publish_updates(source, MARCH_DAYS[7:8], get_noon(MARCH_DAYS[20]))
    [repeated_message] = evaluate_alerts(instance, get_noon(MARCH_DAYS[20]))
    assert "2024-03-07 to 2024-03-08" in repeated_message.body

    source.put_counts(MARCH_DAYS[6], [-1])
    publish_updates(source, MARCH_DAYS[6:8], get_noon(MARCH_DAYS[20]))
    closed = evaluate_alerts(instance, get_noon(MARCH_DAYS[20]))[0]
    assert closed.title == "Partly recovered: Cove fake: days cannot be fetched"
    assert "Possibly unresolved; see cove status: 2024-03-07 (1 day)" in closed.body


def test_incidents_follow_error_codes_and_not_messages(source, instance, webhook):
    errors = [
        CoveError("one wording (timeouts.run)", code="first"),
        CoveError("another wording", code="first"),
        CoveError("another wording", code="second"),
    ]
    for day, error in zip(MARCH_DAYS, errors, strict=False):
        source.put_counts(day, [1])
        source.faults[day] = [error]
    publish_updates(source, MARCH_DAYS[:3], get_noon(MARCH_DAYS[3]))
    assert [source.ledgers()["fake"][day].error_code for day in MARCH_DAYS[:3]] == [
        "first",
        "first",
        "second",
    ]
    evaluate_alerts(instance, get_noon(MARCH_DAYS[3]))
    assert [(title, body.splitlines()[1]) for title, body in webhook.messages] == [
        ("Cove fake: days failed", "Days: 2024-03-01 to 2024-03-02 (2 days)"),
        ("Cove fake: days failed", "Days: 2024-03-03 (1 day)"),
    ]


def test_run_timeout_opens_one_incident(source, make_source, instance, webhook):
    short_timeout_source = make_source(TIMEOUTS__RUN=0.01)
    for day in MARCH_DAYS[:3]:
        short_timeout_source.put_counts(day, [1])
        short_timeout_source.faults[day] = [5]
    run_days(short_timeout_source, instance, MARCH_DAYS[:3])
    assert [message.title for message in evaluate_alerts(instance)] == ["Cove fake: a run timed out"]


def test_backfill_warnings_are_delayed_until_it_finishes(source, instance, webhook):
    for day in MARCH_DAYS[:6]:
        source.put_counts(day, [1000 + day.day])
    job = source_definitions(source).resolve_job_def("fake_days")
    pending_run = instance.create_run_for_job(job, tags=job.run_tags)
    for days in (MARCH_DAYS[:3], MARCH_DAYS[3:6]):
        run_days(source, instance, days)
        assert evaluate_alerts(instance) == []
    instance.report_run_canceled(pending_run)
    evaluate_alerts(instance)
    [(title, body)] = webhook.messages
    assert "small" in title and "1006 is large" in body and "(6 days)" in body


def test_late_alert_waits_for_first_repair_attempt_and_includes_source_reason(source, instance, webhook):
    start_automation(source, get_noon(MARCH_DAYS[1]))
    now = get_noon(MARCH_DAYS[3])
    assert evaluate_alerts(instance, now) == []
    [late] = evaluate_alerts(instance, now + timedelta(minutes=11))
    assert late.title == "Cove fake: data is late" and "2024-03-01 to 2024-03-02" in late.body

    source.store.delete(ALERT_STATE_KEY)
    publish_updates(source, MARCH_DAYS[:2], now)
    assert "Cause: not published yet" in evaluate_alerts(instance, now)[0].body


def test_invalid_settings_and_unavailable_store_are_reported_once(source, instance, webhook, home, caplog):
    os.environ["COVE_MLB_DAYS_AT_ONCE"] = "0"
    source.put_counts(MARCH_DAYS[0], [-1])
    publish_updates(source, MARCH_DAYS[:1], get_noon(MARCH_DAYS[1]))
    evaluate_alerts(instance)
    assert webhook.titles == ["Cove fake: check valid failed", "Cove mlb: the code location is broken"]
    assert "mlb.days_at_once" in webhook.messages[1][1]

    shutil.move(home / "store", home / "away")
    (home / "store").write_text("not a directory")
    evaluate_alerts(instance), evaluate_alerts(instance)
    (home / "store").unlink()
    shutil.move(home / "away", home / "store")
    del os.environ["COVE_MLB_DAYS_AT_ONCE"]
    evaluate_alerts(instance)
    assert webhook.titles[2:] == [
        "Cove store: the store cannot be used",
        "Recovered: Cove mlb: the code location is broken",
        "Recovered: Cove store: the store cannot be used",
    ]
    assert SECRET not in caplog.text
