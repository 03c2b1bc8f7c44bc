"""Groups a source's unhealthy days by cause, and suggests the commands that repair them.

`cove status`, `cove <source> sync`, alerts and the report page each render these diagnoses.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

from platform_core.days import group_date_ranges
from platform_core.errors import ErrorCode
from platform_core.ledger import Entry, Ledgers, State
from platform_core.source import AnySource
from platform_core.sync.calendar import build_calendar, find_late_days

MAX_SEPARATE_COMMANDS = 3


class Category(StrEnum):
    CHECK_FAILED = "check_failed"  # the code names the blocking checks
    TRANSIENT_ERROR = "transient_error"  # the code is the error's
    ERROR = "error"  # likewise
    CHECK_WARNED = "check_warned"  # the code names the check
    LATE = "late"
    OUTDATED = "outdated"
    WAITING = "waiting"
    PROVISIONAL = "provisional"
    MISSING = "missing"

    @property
    def is_failure(self) -> bool:
        return self in (Category.CHECK_FAILED, Category.TRANSIENT_ERROR, Category.ERROR)


class DayProblem(NamedTuple):
    """The problem of one partition. `quarantine_url` locates the files that a check rejected."""

    day: date
    dataset: str
    state: State
    message: str | None = None
    quarantine_url: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    """The partitions that share a cause. The cause is `category` and `code`, never a message's text."""

    category: Category
    code: str
    problems: Sequence[DayProblem]  # in order of day
    names_dataset: bool  # whether messages need their dataset, as when a source has several

    @property
    def days(self) -> list[date]:
        return sorted({problem.day for problem in self.problems})

    @property
    def message(self) -> str:
        """The latest day's message, or an empty string if no day has one."""
        return next((self._format_message(item) for item in reversed(self.problems) if item.message), "")

    def group_days_by_message(self) -> dict[str, set[date]]:
        """Return the days of each distinct message, since messages name particular games or files."""
        days_by_message = defaultdict(set)
        for problem in self.problems:
            days_by_message[self._format_message(problem)].add(problem.day)
        return days_by_message

    def _format_message(self, problem: DayProblem) -> str:
        return f"{problem.dataset}: {problem.message}" if self.names_dataset else problem.message or ""


def diagnose_days(
    source: AnySource, ledgers: Ledgers, *, days: Collection[date] | None = None, now: datetime | None = None
) -> list[Diagnosis]:
    """Return a diagnosis for each cause, in order of its first day.

    Args:
        source: The source that `ledgers` belong to.
        ledgers: The result of `source.ledgers()`.
        days: The days to examine, or None for all.
        now: If given, late days and days with no entry are diagnosed too.
    """
    late_days = set(find_late_days(source, ledgers, now)) if now else set()
    problems_by_cause: dict[tuple[Category, str], list[DayProblem]] = defaultdict(list)
    for dataset, entries in ledgers.items():
        examined_days = set(build_calendar(source, entries, now) if now else entries)
        for day in examined_days if days is None else examined_days.intersection(days):
            if entry := entries.get(day):
                quarantine_url = source.store.url(entry.quarantine) if entry.quarantine else None
                for category, code, message in _classify_entry(source, entry, day in late_days):
                    problem = DayProblem(day, dataset, entry.state, message, quarantine_url)
                    problems_by_cause[category, code].append(problem)
            elif source.expects_data(day):
                category = Category.LATE if day in late_days else Category.MISSING
                problems_by_cause[category, ""].append(DayProblem(day, dataset, State.MISSING))
    # An outage, like a source's delay, is not particular to one dataset.
    shared_categories = (Category.TRANSIENT_ERROR, Category.LATE, Category.WAITING)
    diagnoses = [
        Diagnosis(category, code, sorted(problems), len(ledgers) > 1 and category not in shared_categories)
        for (category, code), problems in problems_by_cause.items()
    ]
    return sorted(diagnoses, key=lambda diagnosis: diagnosis.problems[0].day)


def group_failures_by_message(diagnoses: Iterable[Diagnosis]) -> dict[str, set[date]]:
    """Return the failed days of each distinct message among `diagnoses`."""
    return {
        message: days
        for diagnosis in diagnoses
        if diagnosis.category.is_failure
        for message, days in diagnosis.group_days_by_message().items()
    }


def format_sync_command(source_name: str, first: date, last: date) -> str:
    """Return the command line that syncs `first` to `last`."""
    return f"cove {source_name} sync --from {first} --to {last}"


def suggest_sync_commands(source_name: str, days: Collection[date], ledgers: Ledgers) -> list[str]:
    """Return the commands that sync `days`.

    Many scattered days share a command across the days in `ledgers`, which a sync skips if they are
    unchanged. No command covers a day that was never requested.
    """
    ranges = group_date_ranges(days)
    if len(ranges) > MAX_SEPARATE_COMMANDS:
        contiguous_ranges = group_date_ranges(set(days).union(*ledgers.values()))
        groups = ([day for day in days if first <= day <= last] for first, last in contiguous_ranges)
        ranges = [(min(group), max(group)) for group in groups if group]
    return [format_sync_command(source_name, first, last) for first, last in ranges]


def _classify_entry(
    source: AnySource, entry: Entry, is_late: bool
) -> Iterator[tuple[Category, str, str | None]]:
    if entry.state == State.FAILED:
        failed_checks = [
            check.name for check in source.all_checks if check.blocking and check.name in entry.failed_checks
        ]
        if failed_checks:
            yield Category.CHECK_FAILED, " and ".join(failed_checks), entry.problem
        else:
            category = Category.TRANSIENT_ERROR if entry.transient else Category.ERROR
            yield category, entry.error_code or ErrorCode.UNSPECIFIED, entry.problem
        return
    for name, warning in entry.failed_checks.items():
        yield Category.CHECK_WARNED, name, warning
    if is_late and not entry.folder:
        yield Category.LATE, "", entry.problem
    elif entry.outdated_definition:
        yield Category.OUTDATED, "", entry.problem
    elif not entry.state.is_final:
        yield Category(entry.state), "", entry.problem
