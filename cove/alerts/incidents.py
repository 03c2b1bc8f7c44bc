"""Tracks one incident per cause, and enqueues one opening and one closing message per destination."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from cove.alerts.messages import render_closing, render_opening
from cove.alerts.routes import Destination, get_ids_by_setting
from cove.alerts.state import Alert, AlertState, Incident, Message, RunLink

# An ongoing outage adds one day daily. A day added after a longer interval triggers a new notification;
# otherwise one permanently failed day would mask every later failure with the same key.
RENOTIFY_AFTER = timedelta(hours=48)
MAX_QUEUED_NOTICES = 200  # per unavailable destination; incident messages are never dropped


class AlertCondition(NamedTuple):
    alert: Alert
    delay_seconds: float = 0  # minimum duration before a notification is sent


class IncidentManager:
    """Applies one evaluation's changes to an AlertState. Incident keys start with `<source>/`."""

    def __init__(
        self,
        state: AlertState,
        destinations: Sequence[Destination],
        now: datetime,
        find_run: Callable[[Alert], RunLink | None] = lambda alert: None,
    ) -> None:
        self.state, self.now = state, now
        self.new_messages: list[Message] = []  # all are logged, regardless of routes
        self._destinations, self._find_run = destinations, find_run
        state.rekey_destinations(get_ids_by_setting(destinations))
        # Future timestamps (clock skew) must not delay a notification.
        for incident in state.incidents.values():
            incident.opened_at = min(incident.opened_at, now)
            incident.extended_at = min(incident.extended_at, now)
            incident.pending_since = incident.pending_since and min(incident.pending_since, now)

    def reconcile_incidents(
        self, prefix: str, conditions: Mapping[str, AlertCondition], failing_days: Collection[date] = ()
    ) -> None:
        """Open an incident at `prefix + key` for each of `conditions`, and close the others under `prefix`.

        Closing messages list the incident's days that are in `failing_days` as unresolved.
        """
        self.close_incidents(
            prefix, keep={prefix + key for key in conditions}, is_unresolved=lambda day: day in failing_days
        )
        for key, condition in conditions.items():
            self.open_incident(prefix + key, *condition)

    def open_incident(self, key: str, alert: Alert, delay_seconds: float = 0) -> None:
        """Open or update the incident `key`, and announce `alert` once it has lasted `delay_seconds`."""
        incident = self.state.incidents.setdefault(key, Incident(alert, self.now, self.now, self.now))
        previous_alert = incident.alert
        has_new_days = not set(alert.days).issubset(previous_alert.days)
        should_renotify = has_new_days and self.now - incident.extended_at > RENOTIFY_AFTER
        if should_renotify or alert.details.keys() - previous_alert.details.keys():
            incident.pending_since = self.now
        if has_new_days:
            incident.extended_at = self.now
        if has_new_days or not incident.days:
            incident.days = sorted({*incident.days, *alert.days})
        incident.alert = replace(alert, run=alert.run or previous_alert.run)
        if incident.pending_since and (self.now - incident.pending_since).total_seconds() >= delay_seconds:
            incident.alert = replace(alert, run=alert.run or self._find_run(alert))
            incident.pending_since, incident.notified_ids = None, []
            self.new_messages.append(render_opening(incident.alert, self.now))
        # A route can start to match later: it was added, or the failed days have become late.
        if incident.notified_ids is not None and (
            unnotified_ids := self._find_subscribers(incident.alert, excluded_ids=incident.notified_ids)
        ):
            self._enqueue_message(unnotified_ids, render_opening(incident.alert, self.now))
            incident.notified_ids += unnotified_ids

    def close_incidents(
        self,
        prefix: str,
        *,
        keep: Collection[str] = (),
        run: RunLink | None = None,
        is_unresolved: Callable[[date], bool] = lambda day: False,
    ) -> None:
        """Close the incidents under `prefix`, except the keys in `keep`.

        Each closing message links to `run` and lists the days for which `is_unresolved` is true.
        """
        for key in [key for key in self.state.incidents if key.startswith(prefix) and key not in keep]:
            incident = self.state.incidents.pop(key)
            if incident.notified_ids is not None:
                self.new_messages.append(
                    render_closing(incident, self.now, run, list(filter(is_unresolved, incident.days)))
                )
                self._enqueue_message(incident.notified_ids, self.new_messages[-1])

    def send_notice(self, alert: Alert) -> None:
        """Enqueue `alert` as a one-time notification, which has no incident and no closing message."""
        if subscriber_ids := self._find_subscribers(alert):
            self.new_messages.append(render_opening(alert, self.now))
            ids_with_capacity = (
                destination_id
                for destination_id in subscriber_ids
                if len(self.state.outbox.get(destination_id, ())) < MAX_QUEUED_NOTICES
            )
            self._enqueue_message(ids_with_capacity, self.new_messages[-1])

    def _find_subscribers(self, alert: Alert, excluded_ids: Collection[str] = ()) -> list[str]:
        return [
            destination.id
            for destination in self._destinations
            if destination.id not in excluded_ids and destination.is_subscribed(alert)
        ]

    def _enqueue_message(self, destination_ids: Iterable[str], message: Message) -> None:
        for destination_id in destination_ids:
            self.state.outbox.setdefault(destination_id, []).append(message)
