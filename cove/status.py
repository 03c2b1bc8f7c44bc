"""Each source's days by state, its failed checks, and the command that repairs each gap."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime

from msgspec import UNSET, Struct, UnsetType

from cove.seasons import SeasonStatus
from platform_core.days import group_date_ranges
from platform_core.ledger import Entries, State
from platform_core.source import AnySource
from platform_core.sync.calendar import build_calendar, read_automation_start
from platform_core.sync.diagnostics import Category, Diagnosis, diagnose_days, format_sync_command


class Gap(Struct):
    """Consecutive days that are not in a final state, for the same reason."""

    state: State
    first: date
    last: date
    problem: str | None
    evidence: str | None
    command: str


class FailedCheck(Struct):
    day: date
    check: str
    blocking: bool
    problem: str


class DatasetStatus(Struct):
    source: str
    dataset: str
    first: date | None
    last: date | None
    days: dict[State, int]
    gaps: list[Gap]
    failed_checks: list[FailedCheck]  # the latest first
    seasons: list[SeasonStatus] | UnsetType | None = UNSET  # MLB only; None if the warehouse is unreadable


def list_dataset_statuses(source: AnySource, now: datetime) -> list[DatasetStatus]:
    """Return the status of each dataset of `source` at `now`."""
    statuses, ledgers = [], source.ledgers()
    diagnoses = diagnose_days(source, ledgers, now=now)
    for dataset, entries in ledgers.items():
        days = build_calendar(source, entries, now).items()
        states = {day: state for day, state in days if day in entries or source.expects_data(day)}
        counts = Counter(states.values())
        statuses.append(
            DatasetStatus(
                source.name,
                dataset,
                min(states, default=None),
                max(states, default=None),
                {state: counts[state] for state in State},
                _list_gaps(source, dataset, diagnoses),
                _list_failed_checks(source, entries),
            )
        )
    return statuses


def _list_gaps(source: AnySource, dataset: str, diagnoses: Sequence[Diagnosis]) -> list[Gap]:
    grouped, automation_start = defaultdict(list), read_automation_start(source) or date.max
    for diagnosis in (diagnosis for diagnosis in diagnoses if diagnosis.category != Category.CHECK_WARNED):
        for problem in (problem for problem in diagnosis.problems if problem.dataset == dataset):
            is_optional = diagnosis.category == Category.MISSING and problem.day < automation_start
            message = "Never requested, so optional" if is_optional else problem.message
            grouped[problem.state, message, problem.quarantine_url].append(problem.day)
    gaps = [
        Gap(state, first, last, problem, evidence, format_sync_command(source.name, first, last))
        for (state, problem, evidence), days in grouped.items()
        for first, last in group_date_ranges(days)
    ]
    return sorted(gaps, key=lambda gap: gap.first)


def _list_failed_checks(source: AnySource, entries: Entries) -> list[FailedCheck]:
    blocking = {check.name for check in source.all_checks if check.blocking}
    return [
        FailedCheck(day, name, name in blocking, problem)
        for day in sorted(entries, reverse=True)
        for name, problem in entries[day].failed_checks.items()
    ]
