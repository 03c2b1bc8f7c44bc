"""Evaluates daemon ticks for alerts: failing sensors and schedules, and unresponsive code locations."""

from collections.abc import Iterable, Mapping
from datetime import datetime

import dagster as dg

from cove.alerts.incidents import AlertCondition, IncidentManager
from cove.alerts.messages import build_ui_url, sanitize_text
from cove.alerts.settings import AlertEvent
from cove.alerts.state import Alert
from platform_core.defs.private.instigators import InstigatorSummary, iter_instigators
from platform_core.defs.watchdog import get_watchdog_name

SENSOR_NAME = "alerts"
TICK_GRACE_SECONDS = 60  # added to the sensor's interval
RELOAD_GRACE_SECONDS = 90  # for a location to load again after a deployment


def build_load_failure(location: str, cause: str, delay_seconds: float = 0) -> AlertCondition:
    """Return the condition for a `location` that failed to load, announced after `delay_seconds`."""
    remediation = "cove doctor, then reload the location"
    if url := build_ui_url("deployment/locations"):
        remediation += f" at {url}"
    alert = Alert(
        location, (AlertEvent.BROKEN,), "the code location is broken", cause, remediation=remediation
    )
    return AlertCondition(alert, delay_seconds)


def evaluate_ticks(instance: dg.DagsterInstance, manager: IncidentManager, locations: Iterable[str]) -> None:
    """Reconcile the tick incidents of each of `locations` in `manager`."""
    instigators = {instigator.name: instigator for instigator in iter_instigators(instance)}
    if _is_tick_overdue(instigators.get(SENSOR_NAME), manager.now):
        return  # the daemon is not running, or has just started, so its ticks are stale
    for location in locations:
        # A location that does not load has no ticks, not even failed ones.
        watchdog = instigators.get(get_watchdog_name(location))
        if _is_tick_overdue(watchdog, manager.now) and (not watchdog or watchdog.is_running):
            cause = "Dagster cannot load or reach it, so its schedules and sensors do not run."
            conditions = {"": build_load_failure(location, cause, RELOAD_GRACE_SECONDS)}
        else:
            conditions = _find_failing_ticks(location, instigators)
        manager.reconcile_incidents(f"{location}/ticks", conditions)


def _is_tick_overdue(sensor: InstigatorSummary | None, now: datetime) -> bool:
    return (
        not sensor
        or now.timestamp() - sensor.last_tick_timestamp > sensor.interval_seconds + TICK_GRACE_SECONDS
    )


def _find_failing_ticks(
    location: str, instigators: Mapping[str, InstigatorSummary]
) -> dict[str, AlertCondition]:
    errors = {
        name: sanitize_text(instigator.error)
        for name, instigator in instigators.items()
        if instigator.location == location and instigator.error
    }
    if not errors:
        return {}
    remediation = "cove doctor" + (
        f"; the full error is at {url}" if (url := build_ui_url("automation")) else ""
    )
    alert = Alert(
        location, (AlertEvent.BROKEN,), "sensors or schedules fail", details=errors, remediation=remediation
    )
    # One failed tick may be transient.
    return {"": AlertCondition(alert, 2 * min(instigators[name].interval_seconds for name in errors))}
