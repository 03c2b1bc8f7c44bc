"""The alerts sensor, and the evaluation that each tick performs."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import dagster as dg

from cove.alerts.days import find_day_incidents
from cove.alerts.delivery import deliver_messages
from cove.alerts.incidents import AlertCondition, IncidentManager
from cove.alerts.routes import list_destinations, send_heartbeat
from cove.alerts.settings import STORE, WAREHOUSE, AlertEvent, AlertSettings
from cove.alerts.state import (
    ALERT_STATE_KEY,
    Alert,
    AlertState,
    CorruptAlertStateError,
    Message,
    decode_alert_state,
    replace_if_unchanged,
    save_corrupt_alert_state,
)
from cove.defs.alerts.runs import RunEvaluator, find_related_run
from cove.defs.alerts.ticks import SENSOR_NAME, build_load_failure, evaluate_ticks
from cove.sources import SOURCES, load_source
from platform_core.config.locations import get_home
from platform_core.errors import CoveError, UsageError, format_error
from platform_core.storage import open_store
from platform_core.storage.base import Store, StoreError
from platform_core.storage.local import LocalStore

logger = logging.getLogger(__name__)


def evaluate_alerts(instance: dg.DagsterInstance, now: datetime | None = None) -> list[Message]:
    """Update the incidents for `instance` at `now`, deliver queued messages, and return the new ones."""
    return AlertEvaluator(instance, now or datetime.now(UTC), logger).evaluate_and_deliver()


def build_alerts_sensor(load_error: str | None = None) -> dg.SensorDefinition:
    """Return the alerts sensor. `load_error` is why the warehouse definitions failed to load, if so."""
    try:
        interval_seconds = AlertSettings.load().every
    except UsageError:
        interval_seconds = AlertSettings().every  # each tick will report the error

    @dg.sensor(
        name=SENSOR_NAME,
        description="Opens and closes incidents, delivers their messages, and sends the heartbeat.",
        minimum_interval_seconds=interval_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def run_alerts_tick(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        evaluator = AlertEvaluator(context.instance, datetime.now(UTC), context.log, load_error)
        titles = [message.title for message in evaluator.evaluate_and_deliver()]
        if evaluator.settings.heartbeat_url:
            try:
                send_heartbeat(evaluator.settings.heartbeat_url)
            except CoveError as error:
                evaluator.log_warning(format_error(error))
        return dg.SkipReason("\n".join([*titles, *evaluator.warnings]) or "No new alerts.")

    return run_alerts_tick


class AlertEvaluator:
    """One evaluation of runs, ledgers and ticks, followed by delivery."""

    def __init__(
        self, instance: dg.DagsterInstance, now: datetime, log: logging.Logger, load_error: str | None = None
    ) -> None:
        self.instance, self.now, self.log = instance, now, log
        self.load_error = load_error
        self.settings = AlertSettings.load()
        self.destinations = list_destinations(self.settings)
        self.warnings: list[str] = []
        self.new_messages: list[Message] = []

    def evaluate_and_deliver(self) -> list[Message]:
        """Update the alert state, deliver queued messages, and return the new ones."""
        outage = {}
        try:
            self._update_state(open_store(), self._evaluate_all)
        except CoveError as error:
            cause = format_error(error)
            alert = Alert(
                STORE, (AlertEvent.BROKEN,), "the store cannot be used", cause, remediation="cove doctor"
            )
            outage = {"": AlertCondition(alert)}
        # A store outage cannot be recorded in the store, so it has a local state file.
        self._update_state(
            LocalStore(str(get_home() / "local")),
            lambda manager: manager.reconcile_incidents(f"{STORE}/", outage),
        )
        return self.new_messages

    def log_warning(self, warning: str) -> None:
        self.warnings.append(warning)
        self.log.warning(warning)

    def _update_state(self, store: Store, evaluate_conditions: Callable[[IncidentManager], None]) -> None:
        previous_content = store.read_if_present(ALERT_STATE_KEY)
        try:
            state, backup_key = decode_alert_state(store, previous_content), None
        except CorruptAlertStateError:
            # Repeating the open incidents is better than never alerting again.
            state, backup_key = AlertState(), save_corrupt_alert_state(store, previous_content or b"")
        manager = IncidentManager(
            state, self.destinations, self.now, partial(find_related_run, self.instance)
        )
        if backup_key:
            cause = f"{store.url(ALERT_STATE_KEY)} was corrupt. Its content is preserved in {backup_key}."
            remediation = "check for undelivered alerts in that copy, then delete it."
            self.log_warning(cause)
            manager.send_notice(
                Alert(
                    STORE,
                    (AlertEvent.BROKEN,),
                    "the alert journal was corrupt",
                    cause,
                    remediation=remediation,
                )
            )
        evaluate_conditions(manager)
        if not replace_if_unchanged(store, previous_content, manager.state):
            return
        for message in manager.new_messages:
            self.new_messages.append(message)
            self.log.warning(f"{message.title}\n{message.body}")  # `cove dev` hides lower log levels
        for warning in deliver_messages(store, self.destinations, self.now) if manager.state.outbox else ():
            self.log_warning(warning)

    def _evaluate_all(self, manager: IncidentManager) -> None:
        runs = RunEvaluator(self.instance, self.settings, manager)
        runs.evaluate_runs()
        load_failures = {}
        for name in SOURCES:
            try:
                self._evaluate_days(manager, name, runs)
            except StoreError:
                raise
            except Exception as error:  # an error in one source must not prevent evaluating the others
                load_failures[name] = build_load_failure(name, format_error(error))
        if self.load_error and all(
            self.load_error != condition.alert.cause for condition in load_failures.values()
        ):
            load_failures[WAREHOUSE] = build_load_failure(WAREHOUSE, self.load_error)
        for name in (*SOURCES, WAREHOUSE):
            manager.reconcile_incidents(
                f"{name}/settings", {"": load_failures[name]} if name in load_failures else {}
            )
        evaluate_ticks(
            self.instance, manager, [name for name in (*SOURCES, WAREHOUSE) if name not in load_failures]
        )

    def _evaluate_days(self, manager: IncidentManager, name: str, runs: RunEvaluator) -> None:
        conditions = find_day_incidents(load_source(name), self.now)
        failing_keys = {
            key for key, (alert, _) in conditions.items() if AlertEvent.CHECK_WARNED not in alert.events
        }
        # An active run may still repair a day by a retry, or add to a backfill's warnings.
        if name in runs.active_sources:
            for key in conditions.keys() - (failing_keys if name in runs.sources_with_failed_days else set()):
                conditions[key] = AlertCondition(
                    conditions[key].alert, max(conditions[key].delay_seconds, self.settings.slow_after)
                )
        manager.reconcile_incidents(
            f"{name}/days/", conditions, {day for key in failing_keys for day in conditions[key].alert.days}
        )
