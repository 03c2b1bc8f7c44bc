"""The alert state under reordered settings, retried writes, corruption and clock skew."""

import json
import time
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from cove.alerts.delivery import deliver_messages
from cove.alerts.incidents import IncidentManager
from cove.alerts.routes import list_destinations
from cove.alerts.settings import AlertEvent, AlertSettings
from cove.alerts.state import (
    ALERT_STATE_KEY,
    BACKUP_PREFIX,
    Alert,
    AlertState,
    check_alert_state,
    decode_alert_state,
    replace_if_unchanged,
    update_alert_state,
)
from cove.defs.alerts.sensor import evaluate_alerts
from platform_core.errors import CoveError
from platform_core.storage import open_store
from platform_core.storage.local import LocalStore
from tests.support.receivers import Webhook

NOW = datetime(2025, 5, 17, tzinfo=UTC)
MONTH = timedelta(days=30)


def make_destinations(*receivers):
    return list_destinations(AlertSettings(urls=[receiver.url for receiver in receivers]))


def make_alert(headline):
    return Alert("mlb", (AlertEvent.FAILED,), headline)


def crash_run(instance):
    run = instance.create_run_for_job(dg.GraphDefinition("idle").to_job())
    instance.report_run_failed(run, "It was killed.")
    return run


def test_reordering_urls_does_not_misdirect_unsent_alerts(webhook):
    store, webhook.is_down = open_store(), True
    with Webhook() as other:
        original, reordered = make_destinations(webhook, other), make_destinations(other, webhook)
        update_alert_state(
            store, lambda state: IncidentManager(state, original, NOW).open_incident("mlb/a", make_alert("a"))
        )
        deliver_messages(store, original, NOW)
        webhook.is_down = False
        update_alert_state(
            store, lambda state: IncidentManager(state, reordered, NOW).close_incidents("mlb/a")
        )
        deliver_messages(store, reordered, NOW)
    assert webhook.titles == other.titles == ["Cove mlb: a", "Recovered: Cove mlb: a"]


def test_state_keyed_by_setting_name_loses_and_repeats_no_alert(webhook):
    timestamp, alert = NOW.isoformat(), {"source": "mlb", "events": ["failed"], "headline": "a"}
    incident = {"alert": alert, "since": timestamp, "grew_at": timestamp, "news_since": None}
    message = {"title": "Cove mlb: a", "body": "b", "tone": "failure", "written_at": timestamp}
    stored = {
        "incidents": {"mlb/a": incident | {"told": ["alerts.urls.0"]}},
        "outbox": {"alerts.urls.0": [message, message]},
    }
    store, destinations = open_store(), make_destinations(webhook)
    store.write({ALERT_STATE_KEY: json.dumps(stored).encode()})
    deliver_messages(store, destinations, NOW + MONTH)
    update_alert_state(
        store, lambda state: IncidentManager(state, destinations, NOW).open_incident("mlb/a", make_alert("a"))
    )
    update_alert_state(
        store, lambda state: IncidentManager(state, destinations, NOW).close_incidents("mlb/a")
    )
    deliver_messages(store, destinations, NOW)
    assert webhook.titles == ["Cove mlb: a", "Cove mlb: a", "Recovered: Cove mlb: a"]


def test_updates_applied_twice_drop_no_message(webhook, home):
    class RetryingStore(LocalStore):
        def update(self, key, change):
            super().update(key, change)
            super().update(key, change)
            webhook.is_down = len(webhook.messages) == 1

    store, destinations, state = RetryingStore(str(home / "store")), make_destinations(webhook), AlertState()
    for headline in "ab":
        IncidentManager(state, destinations, NOW).send_notice(make_alert(headline))
    assert replace_if_unchanged(store, None, state)
    deliver_messages(store, destinations, NOW)
    webhook.is_down = False
    deliver_messages(open_store(), destinations, NOW)
    assert webhook.titles == ["Cove mlb: a", "Cove mlb: b"]


@pytest.mark.parametrize("content", [b'{"outbox": {"alerts.u', b"", b'{"a":' + b"[" * 200_000], ids=len)
def test_corrupt_state_is_preserved_and_reported(instance, webhook, content):
    store = open_store()
    store.write({ALERT_STATE_KEY: content})
    with pytest.raises(CoveError, match=r"journal\.json is corrupt"):
        deliver_messages(store, make_destinations(webhook), NOW)
    evaluate_alerts(instance), evaluate_alerts(instance)
    [name] = store.list_sizes(BACKUP_PREFIX)
    assert store.read(f"{BACKUP_PREFIX}/{name}") == content
    [(title, body)] = webhook.messages
    assert title == "Cove store: the alert journal was corrupt" and name in body
    with pytest.raises(CoveError, match=name):
        check_alert_state(store)


def test_corrupt_format_file_is_an_alert(instance, webhook):
    open_store().write({"format.json": b'{"for'})
    evaluate_alerts(instance)
    [(title, body)] = webhook.messages
    assert title == "Cove store: the store cannot be used" and "format.json" in body


def test_corrupt_run_log_does_not_stop_alerts(instance, webhook, home):
    run = crash_run(instance)
    instance.event_log_storage.dispose()
    (home / f"dagster/history/runs/{run.run_id}.db").write_bytes(b"corrupt" * 1000)
    crash_run(instance)
    evaluate_alerts(instance), evaluate_alerts(instance)
    assert webhook.titles == ["Cove warehouse: a run's event log is corrupt", "Cove warehouse: a run crashed"]


def test_future_lease_does_not_stop_delivery(webhook):
    store, destinations, state = (
        open_store(),
        make_destinations(webhook),
        AlertState(lease_expires_at=NOW + MONTH),
    )
    IncidentManager(state, destinations, NOW).send_notice(make_alert("a"))
    replace_if_unchanged(store, None, state)
    deliver_messages(store, destinations, NOW)
    assert webhook.titles == ["Cove mlb: a"]


def test_incident_opened_in_the_future_is_announced_after_its_delay(webhook):
    destinations, state = make_destinations(webhook), AlertState()
    for now, message_count in ((NOW + MONTH, 0), (NOW, 0), (NOW + timedelta(seconds=90), 1)):
        manager = IncidentManager(state, destinations, now)
        manager.open_incident("mlb/a", make_alert("a"), 90)
        assert len(manager.new_messages) == message_count


def test_first_tick_in_the_future_does_not_hide_later_runs(instance, webhook):
    evaluate_alerts(instance, datetime.now(UTC) + MONTH)
    crash_run(instance)
    evaluate_alerts(instance)
    assert webhook.titles == ["Cove warehouse: a run crashed"]


def test_run_that_ends_in_the_future_hides_and_repeats_no_other(instance, webhook, monkeypatch):
    notices = {"a": {"urls": webhook.url, "events": ["cancelled"]}}
    monkeypatch.setenv("COVE_ALERTS_ROUTES", json.dumps(notices))

    def cancel_run(name):
        instance.report_run_canceled(instance.create_run_for_job(dg.GraphDefinition(name).to_job()))

    cancel_run("before")
    evaluate_alerts(instance)
    future = datetime.now(UTC) + MONTH
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", future.timestamp)
        cancel_run("ahead")
    evaluate_alerts(instance, future), evaluate_alerts(instance, future)
    assert decode_alert_state(
        open_store(), open_store().read(ALERT_STATE_KEY)
    ).run_watermark > future - timedelta(1)
    cancel_run("after")
    evaluate_alerts(instance, datetime.now(UTC) + timedelta(hours=3)), evaluate_alerts(instance)
    assert [title.split()[5] for title in webhook.titles] == ["before", "ahead", "after"]
