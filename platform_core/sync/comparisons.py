"""Evaluates the checks that compare a day with the preceding one.

Results go to the ledger, never to a commit record, so a day's files do not depend on its neighbour. Every
change to a day evaluates its successor again, so the results do not depend on the order of loading.
"""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta

from msgspec.structs import replace

from platform_core.checks import CheckResult, summarize_check_failures
from platform_core.ledger import Entries, Ledger, State
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.reader import CorruptPartitionError, read_record
from platform_core.source import AnySource

ONE_DAY = timedelta(1)


def evaluate_comparisons(
    source: AnySource, entries: Entries, days: Iterable[date], records: Iterable[CommitRecord] = ()
) -> dict[date, Sequence[CheckResult]]:
    """Return the results of each published day among `days` and their successors. `records` saves reads."""
    if not source.comparison_checks:
        return {}
    records_by_prefix = {record.folder: record for record in records}

    def find_record(day: date) -> CommitRecord | None:
        if day in entries and (prefix := entries[day].folder):
            with suppress(CorruptPartitionError):
                return records_by_prefix.get(prefix) or read_record(source.store, prefix)
        return None

    compared_days = {
        candidate
        for day in days
        for candidate in (day, day + ONE_DAY)
        if candidate in entries and entries[candidate].state in (State.COMPLETE, State.PROVISIONAL)
    }
    required_days = list(compared_days | {day - ONE_DAY for day in compared_days})
    with ThreadPoolExecutor(source.store.read_concurrency) as pool:
        records_by_day = dict(zip(required_days, pool.map(find_record, required_days), strict=True))
    results = {}
    for day in compared_days:
        previous, record = records_by_day[day - ONE_DAY], records_by_day[day]
        results[day] = source.compare_days(previous, record) if previous and record else ()
    return results


def update_comparisons(
    source: AnySource, dataset: str, days: Collection[date], records: Collection[CommitRecord] = ()
) -> None:
    """Evaluate `days` and their successors, and write the results to the ledger of `dataset`."""
    names = [check.name for check in source.comparison_checks]

    def apply_results(entries: Entries) -> Entries:
        updated = {}
        for day, results in evaluate_comparisons(source, entries, days, records).items():
            other_failures = {
                name: text for name, text in entries[day].failed_checks.items() if name not in names
            }
            updated[day] = replace(
                entries[day],
                failed_checks=other_failures | summarize_check_failures(results),
                skipped_checks=tuple(sorted(set(names) - {result.name for result in results})),
            )
        return updated

    if names and days:
        Ledger(source.store, dataset).update(apply_results)
