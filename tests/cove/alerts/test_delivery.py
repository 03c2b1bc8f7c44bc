"""Routing, the outbox and message sanitization."""

import json
import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack
from hypothesis import given
from hypothesis import strategies as st

from cove.alerts.delivery import deliver_messages
from cove.alerts.incidents import MAX_QUEUED_NOTICES, AlertCondition, IncidentManager
from cove.alerts.messages import render_opening
from cove.alerts.routes import check_routes, list_destinations
from cove.alerts.settings import AlertEvent, AlertSettings
from cove.alerts.state import (
    ALERT_STATE_KEY,
    Alert,
    AlertState,
    RunLink,
    replace_if_unchanged,
    update_alert_state,
)
from cove.defs.alerts.sensor import evaluate_alerts
from platform_core.errors import UsageError
from platform_core.storage import open_store
from tests.support.alerts import MARCH_DAYS, publish_updates
from tests.support.receivers import SECRET

NOW = datetime(2025, 5, 17, tzinfo=UTC)
FAILURE_ALERT = Alert("mlb", (AlertEvent.FAILED,), "days failed")


def make_destinations(*urls):
    return list_destinations(AlertSettings(urls=list(urls)))


def test_unavailable_receiver_gets_messages_later_without_duplicates_elsewhere(webhook, mail_server, caplog):
    caplog.set_level(logging.INFO)
    store, destinations = open_store(), make_destinations(webhook.url, mail_server.url)
    webhook.is_down = True
    update_alert_state(
        store, lambda state: IncidentManager(state, destinations, NOW).open_incident("mlb/a", FAILURE_ALERT)
    )
    errors = deliver_messages(store, destinations, NOW)
    assert errors == ["alerts.urls.0 (JSON) returned 503. Its messages remain queued."]
    update_alert_state(
        store, lambda state: IncidentManager(state, destinations, NOW).close_incidents("mlb/a")
    )
    deliver_messages(store, destinations, NOW)
    assert (len(webhook.messages), len(mail_server.messages)) == (0, 2)
    state = store.read(ALERT_STATE_KEY).decode()
    assert SECRET not in state + caplog.text and "127.0.0.1" not in state

    webhook.is_down = False
    assert deliver_messages(store, destinations, NOW + timedelta(days=30)) == []
    assert (
        webhook.titles == mail_server.titles == ["Cove mlb: days failed", "Recovered: Cove mlb: days failed"]
    )
    assert webhook.messages[0][1].endswith("Delayed since 2025-05-17 00:00 UTC.")
    assert store.read(ALERT_STATE_KEY) == b"{}"


def test_lease_of_killed_sender_expires(webhook):
    store, destinations = open_store(), make_destinations(webhook.url)
    state = AlertState(lease_expires_at=NOW + timedelta(seconds=30))
    IncidentManager(state, destinations, NOW).send_notice(FAILURE_ALERT)
    replace_if_unchanged(store, None, state)
    deliver_messages(store, destinations, NOW)
    assert webhook.messages == []
    deliver_messages(store, destinations, NOW + timedelta(minutes=1))
    assert len(webhook.messages) == 1


def test_concurrent_evaluations_send_one_message(source, instance, webhook):
    source.put_counts(MARCH_DAYS[0], [-1])
    publish_updates(source, MARCH_DAYS[:1], NOW)
    with ThreadPoolExecutor(6) as pool:
        new_messages = list(pool.map(evaluate_alerts, [instance] * 6))
    assert sum(map(len, new_messages)) == len(webhook.messages) == 1


def test_corrupt_state_does_not_stop_alerting(source, instance, webhook):
    source.put_counts(MARCH_DAYS[0], [-1])
    publish_updates(source, MARCH_DAYS[:1], NOW)
    source.store.write({ALERT_STATE_KEY: b'{"incidents": {"tal'})
    evaluate_alerts(instance), evaluate_alerts(instance)
    assert webhook.titles == ["Cove store: the alert journal was corrupt", "Cove fake: check valid failed"]


def test_routes_filter_by_event_source_and_tag(home):
    (home / "cove.toml").write_text("""
        [alerts.routes.baseball]
        urls = "json://127.0.0.1/baseball"
        sources = ["mlb"]
        [alerts.routes.ocean]
        urls = ["json://127.0.0.1/ocean"]
        sources = ["sst"]
        [alerts.routes.watching]
        urls = ["json://127.0.0.1/ocean", "json://127.0.0.1/mine"]
        events = ["succeeded", "failed"]
        tags = { team = "lakes" }
    """)
    destinations = list_destinations(AlertSettings.load())

    def get_recipients(source, event, **tags):
        alert = Alert(source, (event,), "", run=RunLink("id", tags))
        return [
            destination.url.get_secret_value().split("/")[-1]
            for destination in destinations
            if destination.is_subscribed(alert)
        ]

    assert get_recipients("mlb", AlertEvent.FAILED) == ["baseball"]
    assert get_recipients("sst", AlertEvent.FAILED, team="lakes") == ["ocean", "mine"]
    assert get_recipients("mlb", AlertEvent.SUCCEEDED, team="lakes") == ["ocean", "mine"]
    assert (
        get_recipients("mlb", AlertEvent.SUCCEEDED, team="other")
        == get_recipients("warehouse", AlertEvent.FAILED)
        == []
    )
    assert get_recipients("store", AlertEvent.BROKEN) == ["baseball", "ocean"]


@pytest.mark.parametrize(
    ("variable", "value", "expected_error"),
    [
        ("URLS", f"https://127.0.0.1/{SECRET}", "alerts.urls.0 is not a valid Apprise URL"),
        ("URLS", f'["json://127.0.0.1/{SECRET}"', "alerts.urls"),
        ("HEARTBEAT_URL", SECRET, "alerts.heartbeat_url"),
        ("ROUTES", '{"a": {"urls": "json://127.0.0.1", "sources": ["nba"]}}', "'nba' is not one of mlb"),
        ("ROUTES", '{"a": {"urls": "json://127.0.0.1", "events": ["fail"]}}', "'failed'"),
        ("ROUTES", f'{{"a": {{"url": "json://127.0.0.1/{SECRET}"}}}}', "did you mean alerts.routes.a.urls"),
    ],
)
def test_invalid_setting_error_names_setting_and_omits_url(variable, value, expected_error, caplog):
    os.environ[f"COVE_ALERTS_{variable}"] = value
    with pytest.raises(UsageError) as raised:
        check_routes(AlertSettings.load())
    assert expected_error in str(raised.value) and SECRET not in str(raised.value) + caplog.text


def test_alerts_test_command_sends_to_every_destination(cove, webhook, mail_server):
    assert "only to the log" in cove("alerts", "test", status=2, COVE_ALERTS_URLS="").stderr
    webhook.is_down = True
    variables = {"COVE_ALERTS_URLS": json.dumps([webhook.url, mail_server.url])}
    result = cove(
        "alerts", "test", status=1, COVE_ALERTS_HEARTBEAT_URL=f"{webhook.origin}/beat{SECRET}", **variables
    )
    assert result.stdout.startswith("Sent to alerts.urls.1 (E-Mail): failed, crashed")
    assert result.stderr.splitlines() == [
        "alerts.urls.0 (JSON) returned 503.",
        "alerts.heartbeat_url returned 503.",
    ]
    assert mail_server.titles == ["Cove: test message"] and webhook.heartbeat_count == 1


def test_slack_and_discord_payloads_contain_no_mention(webhook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", webhook.origin)
    monkeypatch.setattr(NotifyDiscord, "notify_url", webhook.origin)
    alert = Alert("mlb", (AlertEvent.FAILED,), "days failed", "@everyone <@123> <!here> <http://a|b>")
    for destination in make_destinations(
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", f"discord://1/{'t' * 64}"
    ):
        destination.send_message(render_opening(alert, NOW))
    assert len(webhook.messages) == 2
    for _, payload in webhook.messages:
        assert "everyone" in payload and not re.search("[@<>]", payload)


@given(st.text(max_size=3000), st.dictionaries(st.sampled_from("abcdefghijklmnopqrst"), st.text()))
def test_arbitrary_text_is_sanitized_to_one_line(cause, details):
    body = render_opening(Alert("mlb", (AlertEvent.FAILED,), "", f"x{cause}", details=details), NOW).body
    assert not re.search(r"[@<>\[\]`*|\x00-\x09\u202e]", body) and len(body) < 1800
    assert all(line.startswith("- ") for line in body.splitlines()[1:])


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from([0, 90])), max_size=20))
def test_opening_and_closing_messages_alternate_for_any_condition_sequence(evaluations):
    state, destinations = AlertState(), make_destinations("json://127.0.0.1")
    for minute, present in enumerate([*evaluations, {}]):
        conditions = {
            key: AlertCondition(Alert("mlb", (AlertEvent.FAILED,), key), delay_seconds)
            for key, delay_seconds in present.items()
        }
        IncidentManager(state, destinations, NOW + timedelta(minutes=minute)).reconcile_incidents(
            "mlb/", conditions
        )
    assert state.incidents == {}
    for key in "abc":
        notification_types = [
            message.notification_type
            for message in state.outbox.get(destinations[0].id, [])
            if message.title.endswith(key)
        ]
        assert notification_types == ["failure", "success"] * (len(notification_types) // 2)
        assert notification_types or all(present.get(key) != 0 for present in evaluations)


def test_notice_limit_does_not_drop_incident_messages():
    [destination] = make_destinations("json://127.0.0.1")
    manager = IncidentManager(AlertState(), [destination], NOW)
    for _ in range(MAX_QUEUED_NOTICES + 5):
        manager.send_notice(FAILURE_ALERT)
    manager.open_incident("mlb/a", FAILURE_ALERT)
    assert len(manager.state.outbox[destination.id]) == MAX_QUEUED_NOTICES + 1
