"""Renders alert messages. Text from a source or a user is sanitized against mentions and markup."""

import os
import textwrap
from collections.abc import Collection
from datetime import date, datetime

from cove.alerts.settings import AlertEvent
from cove.alerts.state import Alert, Incident, Message, NotificationType, RunLink
from platform_core.days import format_days
from platform_core.ledger import Ledgers
from platform_core.sync.diagnostics import MAX_SEPARATE_COMMANDS, suggest_sync_commands
from platform_core.text import pluralize, redact_secrets

MAX_CAUSE_LENGTH = 500  # so that a complete message fits Discord's 2,000 characters
MAX_LISTED_NAMES = 12

# Chat services parse their own markup even in plain text, so markup characters become homoglyphs.
_HOMOGLYPHS = str.maketrans("@<>[]`*~|", "\uff20\u2039\u203a()'\u2217\u223c\u00a6")
_FAILURE_EVENTS = {
    AlertEvent.FAILED,
    AlertEvent.CRASHED,
    AlertEvent.TIMED_OUT,
    AlertEvent.CHECK_FAILED,
    AlertEvent.BROKEN,
}
_INFORMATIONAL_EVENTS = {AlertEvent.QUEUED, AlertEvent.STARTED, AlertEvent.SUCCEEDED, AlertEvent.MATERIALIZED}


def sanitize_text(text: str, max_length: int = MAX_CAUSE_LENGTH) -> str:
    """Return `text` as one line of at most `max_length` characters, with no secrets or markup."""
    printable = "".join(character if character.isprintable() else " " for character in redact_secrets(text))
    line = " ".join(printable.split()).translate(_HOMOGLYPHS)
    return line if len(line) <= max_length else f"{line[: max_length - 1]}…"


def build_ui_url(path: str) -> str | None:
    """Return the URL of `path` in the Dagster UI, or None if COVE_UI_URL is not set."""
    return f"{base_url.rstrip('/')}/{path}" if (base_url := os.environ.get("COVE_UI_URL")) else None


def format_sync_commands(source: str, days: Collection[date], ledgers: Ledgers) -> str:
    """Return the commands that sync `days` of `source`, or `cove status` if there are too many."""
    commands = suggest_sync_commands(source, days, ledgers)
    return "cove status" if len(commands) > MAX_SEPARATE_COMMANDS else "\n".join(commands)


def render_opening(alert: Alert, now: datetime) -> Message:
    """Return the message that announces `alert`, with `now` as its creation time."""
    names = sorted(alert.details)
    max_detail_length = max(20, MAX_CAUSE_LENGTH // max(1, len(names)))
    lines = [
        f"Cause: {sanitize_text(alert.cause)}" if alert.cause else "",
        *(
            f"- {sanitize_text(name)}: {sanitize_text(alert.details[name], max_detail_length)}".rstrip(": ")
            for name in names[:MAX_LISTED_NAMES]
        ),
        f"- and {len(names) - MAX_LISTED_NAMES} more" if names[MAX_LISTED_NAMES:] else "",
        _format_days("Days", alert.days),
        _format_run(alert.run),
        f"To fix: {textwrap.indent(alert.remediation, '  ').strip()}" if alert.remediation else "",
    ]
    notification_type: NotificationType = (
        "info" if _INFORMATIONAL_EVENTS.issuperset(alert.events) else "warning"
    )
    return _build_message(
        alert, "", lines, "failure" if _FAILURE_EVENTS.intersection(alert.events) else notification_type, now
    )


def render_closing(
    incident: Incident, now: datetime, run: RunLink | None, unresolved_days: Collection[date]
) -> Message:
    """Return the recovery message of `incident`, with a link to `run`.

    `unresolved_days` now fail for another reason, or were not covered by a later run.
    """
    lines = [
        f"Opened at {incident.opened_at:%Y-%m-%d %H:%M} UTC; resolved by {now:%Y-%m-%d %H:%M} UTC.",
        _format_days("Days", incident.days),
        _format_days("Possibly unresolved; see cove status", unresolved_days),
        _format_run(run),
    ]
    prefix = "Partly recovered: " if unresolved_days else "Recovered: "
    return _build_message(incident.alert, prefix, lines, "info" if unresolved_days else "success", now)


def _build_message(
    alert: Alert, prefix: str, lines: list[str], notification_type: NotificationType, now: datetime
) -> Message:
    title = f"{prefix}Cove {alert.source}: {alert.headline}"
    return Message(sanitize_text(title, 200), "\n".join(filter(None, lines)), notification_type, now)


def _format_days(label: str, days: Collection[date]) -> str:
    return f"{label}: {format_days(days)} ({pluralize(len(days), 'day')})" if days else ""


def _format_run(run: RunLink | None) -> str:
    return f"Run: {build_ui_url(f'runs/{run.id}') or run.id}" if run else ""
