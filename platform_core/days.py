"""Parses, validates, groups and formats dates and date ranges."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from platform_core.errors import UsageError

DAYS_PER_RUN = 366  # a run takes seconds to launch, so a whole season shares one

_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")
_YEAR_LAST = re.compile(r"\d{1,2}[/-]\d{1,2}[/-]\d{4}")


def parse_day(text: str, today: date, *, month_first: bool = False) -> date:
    """Parse `text` as a date, resolving "today" and "yesterday" against `today`.

    A form such as 05/06/2025 is accepted only if `month_first`. Raises UsageError if `text` is invalid or
    ambiguous.
    """
    normalized = " ".join(text.replace(",", " ").split())
    if normalized.lower() in ("today", "yesterday"):
        return today - timedelta(normalized.lower() == "yesterday")
    formats: tuple[str, ...] = _FORMATS
    if _YEAR_LAST.fullmatch(normalized):
        if not month_first:
            raise UsageError(f"{text!r} could be month first or day first; write it as YYYY-MM-DD.")
        formats = ("%m/%d/%Y", "%m-%d-%Y")
    elif re.fullmatch(r"\d{8}", normalized):
        formats = ("%Y%m%d",)
    for date_format in formats:
        with suppress(ValueError):
            return datetime.strptime(normalized, date_format).date()
    raise UsageError(f'{text!r} is not a date; write it as 2025-05-17, 2025/05/17 or "May 17 2025".')


def list_days(first: date, last: date) -> list[date]:
    """Return every date from `first` to `last`, inclusive."""
    return list(map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)))


def validate_day_range(first: date, last: date, *, earliest: date, today: date) -> list[date]:
    """Return the dates from `first` to `last`, truncated at `today`.

    Raises UsageError if the range is reversed, or starts before `earliest` or after `today`.
    """
    if last < first:
        raise UsageError(f"The range is reversed: {first} is after {last}.")
    if first < earliest:
        raise UsageError(f"{first} is before the first day, {earliest} (the first_day setting).")
    if first > today:
        raise UsageError(f"{first} is in the future; today is {today}.")
    return list_days(first, min(last, today))


def group_date_ranges(
    days: Iterable[date], *, max_gap_days: int = 0, max_days: int | None = None
) -> list[tuple[date, date]]:
    """Group `days` into inclusive (first, last) ranges.

    A range spans gaps of up to `max_gap_days` days, and has at most `max_days` days unless that is None.
    """
    ranges: list[tuple[date, date]] = []
    for day in sorted(set(days)):
        is_adjacent = ranges and (day - ranges[-1][1]).days <= max_gap_days + 1
        if is_adjacent and (max_days is None or (day - ranges[-1][0]).days < max_days):
            ranges[-1] = (ranges[-1][0], day)
        else:
            ranges.append((day, day))
    return ranges


def format_days(days: Iterable[date], max_ranges: int = 4) -> str:
    """Format `days` as at most `max_ranges` date ranges, followed by a count of the rest."""
    labels = [
        str(first) if first == last else f"{first} to {last}" for first, last in group_date_ranges(days)
    ]
    return ", ".join(labels[:max_ranges]) + (
        f" and {len(labels) - max_ranges} more" if len(labels) > max_ranges else ""
    )
