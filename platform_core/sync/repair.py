"""Selects the days that self-repair requests again."""

from datetime import UTC, date, datetime, timedelta

from platform_core.ledger import Entry, Ledgers, State
from platform_core.source import AnySource
from platform_core.source_settings import RepairSettings
from platform_core.sync.calendar import list_ended_days

MAX_CLOCK_SKEW = timedelta(hours=1)  # a later `checked_at` came from a wrong clock, and delays no retry


def find_days_to_repair(source: AnySource, ledgers: Ledgers, since: date, now: datetime) -> list[date]:
    """Return up to `repair.days_per_tick` days whose backoff has elapsed at `now`.

    Days from `since` with no entry are included, and the least recently attempted have priority.
    """
    repair = source.settings.repair
    # Wait half of `late_after_hours`, since the schedule normally syncs the day first.
    expected_days = list_ended_days(source, since, now, source.settings.late_after_hours / 2)
    never = datetime.min.replace(tzinfo=UTC)
    priorities = {
        day: (False, never)
        for day in expected_days
        if any(day not in entries for entries in ledgers.values())
    }
    for entries in ledgers.values():
        for day, entry in entries.items():
            if (
                source.needs_repair(day, entry)
                and day >= source.settings.first_day
                and not entry.checked_at - MAX_CLOCK_SKEW <= now < _get_next_attempt_time(entry, repair)
            ):
                # Decades of days that are merely outdated must not delay the retry of a failed one.
                priority = (entry.state.is_final or entry.state == State.MISSING, entry.checked_at)
                priorities[day] = min(priority, priorities.get(day, priority))
    return sorted(sorted(priorities, key=lambda day: (priorities[day], day))[: repair.days_per_tick])


def _get_next_attempt_time(entry: Entry, repair: RepairSettings) -> datetime:
    max_delay = repair.longest_outage_wait if entry.transient else repair.longest_wait
    seconds = min(repair.first_wait * 2 ** min(entry.attempts - 1, 30), max_delay)
    return entry.checked_at + timedelta(seconds=seconds)
