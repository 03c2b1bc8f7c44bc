"""The terminal output of a sync: progress, the dry-run plan, the summary and errors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING

from cove.cli.console import stderr, stdout
from platform_core.days import format_days
from platform_core.text import pluralize

if TYPE_CHECKING:
    from platform_core.ledger import Ledgers
    from platform_core.source import AnySource, Request
    from platform_core.storage.base import Store
    from platform_core.sync.planner import SyncPlan


MAX_LISTED_CAUSES = 10


@contextmanager
def track_progress(name: str, plan: SyncPlan) -> Iterator[Callable[[str], None]]:
    """Display a progress bar `name` for `plan`, and yield a callback that marks a day as finished."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    remaining_days = {str(job.day) for job in plan.jobs}
    columns = (name, BarColumn(), MofNCompleteColumn(), "days", TimeElapsedColumn())
    with Progress(
        *columns, console=stderr, transient=True, disable=not (remaining_days and stderr.is_terminal)
    ) as progress:
        task = progress.add_task(name, total=len(remaining_days))

        def advance_progress(day: str) -> None:
            progress.advance(task, day in remaining_days)
            remaining_days.discard(day)

        yield advance_progress


def format_summary(store: Store, before: Ledgers, after: Ledgers, days: Sequence[date]) -> str:
    """Return the state counts of `days` in `after`, and which days were written since `before`."""
    from platform_core.ledger import get_day_state

    def get_prefixes(ledgers: Ledgers, day: date) -> list[str | None]:
        return [entries[day].folder if day in entries else None for entries in ledgers.values()]

    states = Counter(get_day_state(after, day) for day in days)
    written = [day for day in days if get_prefixes(before, day) != get_prefixes(after, day)]
    changes = f"{pluralize(len(written), 'day')} written" if written else "nothing new"
    replaced = [day for day in written if all(get_prefixes(before, day))]
    if revised := [
        day
        for day in replaced
        if not _has_same_raw_files(store, get_prefixes(before, day) + get_prefixes(after, day))
    ]:
        changes += f"; revised: {format_days(revised)}"
    return ", ".join(f"{count:,} {state}" for state, count in states.most_common()) + f" ({changes})"


def _has_same_raw_files(store: Store, prefixes: Sequence[str | None]) -> bool:
    """True if the versions were derived from identical `raw/` files, as after an upgrade of Cove."""
    from platform_core.partitions.reader import CorruptPartitionError, read_record

    try:
        first, *others = (
            {
                name: file
                for name, file in read_record(store, prefix or "").files.items()
                if name.startswith("raw/")
            }
            for prefix in prefixes
        )
    except CorruptPartitionError:
        return False
    return bool(first) and all(raw_files == first for raw_files in others)


def print_plans(plans: Iterable[tuple[Request, SyncPlan]], days: Sequence[date]) -> None:
    """Print the reason for each day in `plans`, and how many of `days` are unchanged."""
    reasons = {job.day: job.reason for _, plan in plans for job in plan.jobs}
    for day, reason in sorted(reasons.items()):
        stdout.print(f"{day}  {reason}")
    stdout.print(f"{pluralize(len(reasons), 'day')} to do, {len(set(days) - reasons.keys()):,} unchanged.")


def report_problems(source: AnySource, days: Sequence[date]) -> bool:
    """Print warnings and failures among `days` of `source` to stderr; return whether any day failed."""
    from platform_core.sync.diagnostics import (
        Category,
        diagnose_days,
        group_failures_by_message,
        suggest_sync_commands,
    )

    ledgers = source.ledgers()
    diagnoses = diagnose_days(source, ledgers, days=days)
    for waiting in (diagnosis for diagnosis in diagnoses if diagnosis.category == Category.WAITING):
        stderr.print(f"Waiting for {format_days(waiting.days)}: {waiting.message}", style="yellow")
    if warned := {
        day
        for diagnosis in diagnoses
        if diagnosis.category == Category.CHECK_WARNED
        for day in diagnosis.days
    }:
        stderr.print(f"Published with warnings: {format_days(warned)}; see `cove status`.", style="yellow")
    for outdated in (
        diagnosis for diagnosis in diagnose_days(source, ledgers) if diagnosis.category == Category.OUTDATED
    ):
        commands = "; ".join(suggest_sync_commands(source.name, outdated.days, ledgers))
        summary = f"{source.name} has {pluralize(len(outdated.days), 'outdated day')}"
        stderr.print(f"{summary}. {outdated.message}; run: {commands}", style="yellow")
    failures = group_failures_by_message(diagnoses)
    for cause, failed in list(failures.items())[:MAX_LISTED_CAUSES]:
        stderr.print(f"Failed {format_days(failed)}: {cause}", style="red")
    if len(failures) > MAX_LISTED_CAUSES:
        stderr.print(f"{len(failures) - MAX_LISTED_CAUSES} more causes; see `cove status`.", style="red")
    if urls := {problem.quarantine_url for diagnosis in diagnoses for problem in diagnosis.problems} - {None}:
        stderr.print(f"Evidence: {urls.pop() if len(urls) == 1 else source.store.url('quarantine')}")
    return bool(failures)
