"""A source's findings, each with the commands that resolve it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from platform_core.days import format_days
from platform_core.ledger import Ledgers
from platform_core.source import AnySource
from platform_core.sync.diagnostics import Category, diagnose_days, suggest_sync_commands
from platform_core.text import pluralize

MAX_LISTED_CAUSES = 3
MAX_LISTED_COMMANDS = 3
RECENT_DAYS = 30  # a warning never clears, so an old one must not determine the overall status


class Level(StrEnum):
    """Severity, in descending order. A note requires no action."""

    PROBLEM = "problem"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    title: str
    detail: str
    commands: Sequence[str] = ()
    section: str | None = None  # the id of the page section with details
    days: str = ""


def iter_source_findings(source: AnySource, ledgers: Ledgers, now: datetime) -> Iterator[Finding]:
    """Yield the findings in the `ledgers` of `source` at `now`."""
    diagnoses = diagnose_days(source, ledgers, now=now)

    def build_finding(
        level: Level, days: Collection[date], label: str, detail: str, section: str = "days"
    ) -> Finding:
        # A refetch returns the same data, so it does not clear a warning.
        commands = [] if section == "checks" else suggest_sync_commands(source.name, days, ledgers)
        suffix = " (`cove status --json` has the commands for earlier days)" * (
            len(commands) > MAX_LISTED_COMMANDS
        )
        title = f"{pluralize(len(days), 'day')} {label}"
        return Finding(
            level,
            source.title,
            title,
            detail,
            commands[-MAX_LISTED_COMMANDS:],
            section,
            format_days(days) + suffix,
        )

    failures = [diagnosis for diagnosis in diagnoses if diagnosis.category.is_failure]
    if quarantined := {
        problem.day for diagnosis in failures for problem in diagnosis.problems if problem.quarantine_url
    }:
        detail = "Rejected by a blocking check. Fetch again once the source has corrected the data."
        yield build_finding(Level.PROBLEM, quarantined, "in quarantine", detail, "quarantine")

    errors = [
        diagnosis
        for diagnosis in failures
        if not all(problem.quarantine_url for problem in diagnosis.problems)
    ]
    errors.sort(key=lambda diagnosis: -len(diagnosis.days))
    for error in errors[:MAX_LISTED_CAUSES]:
        yield build_finding(Level.PROBLEM, error.days, "failed", error.message)
    if other_days := {day for error in errors[MAX_LISTED_CAUSES:] for day in error.days}:
        detail = f"The first: {errors[MAX_LISTED_CAUSES].message}"
        yield build_finding(Level.PROBLEM, other_days, "failed for other reasons", detail)

    failed_days = {day for diagnosis in failures for day in diagnosis.days}
    for diagnosis in sorted(diagnoses, key=lambda diagnosis: list(Category).index(diagnosis.category)):
        match diagnosis.category:
            case Category.LATE if late := set(diagnosis.days) - failed_days:
                detail = f"Still not stored {source.settings.late_after_hours:g} hours after the day ended."
                yield build_finding(Level.PROBLEM, late, "late", detail)
            case Category.CHECK_WARNED:
                age = max(set().union(*ledgers.values())) - diagnosis.days[-1]
                level = Level.WARNING if age.days < RECENT_DAYS else Level.NOTE
                detail = f"Published, though {diagnosis.code} did not pass."
                yield build_finding(level, diagnosis.days, "with a warning", detail, "checks")
            case Category.WAITING:
                yield build_finding(Level.NOTE, diagnosis.days, "waiting", "Not yet published by the source.")
            case Category.OUTDATED:
                yield build_finding(
                    Level.NOTE, diagnosis.days, "outdated", f"Stored, but outdated: {diagnosis.message}"
                )
            case Category.MISSING:
                yield build_finding(Level.NOTE, diagnosis.days, "missing", "Never fetched.")
