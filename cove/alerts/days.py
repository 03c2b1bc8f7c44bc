"""Converts the diagnoses of a source's partitions to alert conditions."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from cove.alerts.incidents import AlertCondition
from cove.alerts.messages import format_sync_commands
from cove.alerts.settings import AlertEvent
from cove.alerts.state import Alert
from platform_core.errors import ErrorCode
from platform_core.ledger import Ledgers
from platform_core.source import AnySource
from platform_core.sync.calendar import find_late_days
from platform_core.sync.diagnostics import Category, Diagnosis, diagnose_days

OUTAGE_KEY = "outage"  # one incident for transient errors of any code, and the lateness that they cause
FIRST_ATTEMPT_SECONDS = 300  # added to `repair.every`, for the repair run to start and finish


def find_day_incidents(source: AnySource, now: datetime) -> dict[str, AlertCondition]:
    """Return the alert conditions in the ledgers of `source` at `now`, by incident key."""
    ledgers = source.ledgers()
    diagnoses = diagnose_days(source, ledgers, now=now)
    failed_days = {day for diagnosis in diagnoses if diagnosis.category.is_failure for day in diagnosis.days}
    late_days = set(find_late_days(source, ledgers, now))
    diagnoses_by_key = defaultdict(list)
    for diagnosis in diagnoses:
        is_explained = diagnosis.category == Category.LATE and failed_days.issuperset(diagnosis.days)
        if not is_explained and (incident := _classify_diagnosis(diagnosis)):
            diagnoses_by_key[incident[0]].append(diagnosis)

    conditions = {}
    for key, group in diagnoses_by_key.items():
        is_late = any(
            diagnosis.category.is_failure and late_days.intersection(diagnosis.days) for diagnosis in group
        )
        # After downtime, self-repair soon either fetches unattempted days or records an error for them.
        is_unattempted = all(
            diagnosis.category == Category.LATE and not diagnosis.message for diagnosis in group
        )
        delay_seconds = source.settings.repair.every + FIRST_ATTEMPT_SECONDS if is_unattempted else 0
        conditions[key] = AlertCondition(_build_alert(source, ledgers, group, is_late), delay_seconds)
    return conditions


def _classify_diagnosis(diagnosis: Diagnosis) -> tuple[str, AlertEvent, str] | None:
    """Return the incident's key, event and headline, or None if `diagnosis` needs no alert."""
    match diagnosis.category, diagnosis.code:
        case Category.CHECK_WARNED, name:
            return f"warning/{name}", AlertEvent.CHECK_WARNED, f"check {name} warns"
        case Category.CHECK_FAILED, names:
            return f"check/{names}", AlertEvent.CHECK_FAILED, f"check {names} failed"
        case Category.ERROR, ErrorCode.RUN_TIMEOUT:
            return "timeout", AlertEvent.TIMED_OUT, "a run timed out"
        case Category.ERROR, code:
            return f"failure/{code}", AlertEvent.FAILED, "days failed"
        case Category.TRANSIENT_ERROR, _:
            return OUTAGE_KEY, AlertEvent.FAILED, "days cannot be fetched"
        case Category.LATE, _:
            return OUTAGE_KEY, AlertEvent.DATA_LATE, "data is late"
    return None


def _build_alert(source: AnySource, ledgers: Ledgers, group: Sequence[Diagnosis], is_late: bool) -> Alert:
    # The latest error explains an outage better than its lateness does.
    ranked = sorted(group, key=lambda diagnosis: (diagnosis.category != Category.LATE, diagnosis.days[-1]))
    incidents = list(filter(None, map(_classify_diagnosis, ranked)))
    events = {event for _, event, _ in incidents} | ({AlertEvent.DATA_LATE} if is_late else set())
    days = sorted({day for diagnosis in group for day in diagnosis.days})
    remediation = format_sync_commands(source.name, days, ledgers)
    if AlertEvent.CHECK_WARNED in events:
        remediation = (
            "no action if the values are correct; the days were published. To list them: cove status"
        )
    cause = ranked[-1].message or "No run has fetched these days."
    return Alert(
        source.name, tuple(sorted(events)), incidents[-1][2], cause, tuple(days), remediation=remediation
    )
