"""The days that automation is responsible for, and which of them are late."""

from datetime import date, datetime, timedelta

import msgspec

from platform_core.days import list_days
from platform_core.errors import CoveError, ErrorCode
from platform_core.ledger import Entries, Ledgers, State
from platform_core.source import AnySource


class _AutomationState(msgspec.Struct):
    since: date


def read_automation_start(source: AnySource) -> date | None:
    """Return the first day that automation covers for `source`, or None if it has never run."""
    content = source.store.read_if_present(_get_automation_key(source))
    try:
        return None if content is None else msgspec.json.decode(content, type=_AutomationState).since
    except (msgspec.DecodeError, RecursionError):
        raise CoveError(
            f"{source.store.url(_get_automation_key(source))} is corrupt. Delete it, and the next automatic "
            "run writes it again; `cove status` lists any gaps.",
            code=ErrorCode.CORRUPT_FILE,
        ) from None


def start_automation(source: AnySource, now: datetime, since: date | None = None) -> date:
    """Store `since` as the first day that automation covers, unless an earlier one is, and return it.

    The day before `now` replaces a `since` that is None or later, as after a wrong clock.
    """
    stored = read_automation_start(source)
    first = min(filter(None, (source.settings.get_today(now) - timedelta(1), since, stored)))
    if first != stored:
        source.store.write({_get_automation_key(source): msgspec.json.encode(_AutomationState(first))})
    return first


def build_calendar(source: AnySource, entries: Entries, now: datetime) -> dict[date, State]:
    """Return the state of each day in the span of `entries`, extended to yesterday under automation."""
    bounds = [min(entries), max(entries)] if entries else []
    if since := read_automation_start(source):
        bounds += [since, source.settings.get_today(now) - timedelta(1)]
    days = list_days(min(bounds), max(bounds)) if bounds else []
    return {day: entries[day].state if day in entries else State.MISSING for day in days}


def find_late_days(source: AnySource, ledgers: Ledgers, now: datetime) -> list[date]:
    """Return the days under automation that are overdue at `now` and have no stored version."""
    since = read_automation_start(source)
    days = list_ended_days(source, since, now, source.settings.late_after_hours) if since else []
    unpublished_days = {
        day for entries in ledgers.values() for day in days if day not in entries or not entries[day].folder
    }
    return sorted(filter(source.expects_data, unpublished_days))


def list_ended_days(source: AnySource, since: date, now: datetime, hours_ago: float) -> list[date]:
    """Return the days from `since` that ended at least `hours_ago` hours before `now`."""
    last = source.settings.get_today(now - timedelta(hours=hours_ago)) - timedelta(1)
    return list_days(max(since, source.settings.first_day), last)


def _get_automation_key(source: AnySource) -> str:
    return f"{source.name}/automation.json"
