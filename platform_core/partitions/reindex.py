"""Rebuilds a lost or corrupt ledger from the partitions' commit records."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime

from msgspec.structs import replace

from platform_core.checks import summarize_check_failures
from platform_core.errors import format_error
from platform_core.ledger import Entry, Ledger, State
from platform_core.partitions.reader import CorruptPartitionError, read_record, verify_record
from platform_core.storage.base import Store


def reindex_dataset(store: Store, dataset: str) -> int:
    """Add the latest version of each day that the ledger of `dataset` lacks, and return their count."""
    prefixes_by_day: dict[date, set[str]] = defaultdict(set)
    for name in store.list_sizes(dataset):
        with suppress(ValueError):  # an object that is not in a version's directory
            partition, version, _ = name.split("/", 2)
            if partition.startswith("dt="):
                day = date.fromisoformat(partition.removeprefix("dt="))
                prefixes_by_day[day].add(f"{dataset}/{partition}/{version}")
    entries = {day: _restore_entry(store, sorted(prefixes)) for day, prefixes in prefixes_by_day.items()}
    return Ledger(store, dataset).restore_entries(entries)


def _restore_entry(store: Store, prefixes: Sequence[str]) -> Entry:
    """A corrupt latest version is recorded as failed: an older one would silently undo its corrections."""
    records = []
    for prefix in prefixes:
        with suppress(CorruptPartitionError):
            records.append(read_record(store, prefix))
    if records:
        # The chain of `replaces` outranks timestamps, which come from clocks that may be wrong.
        replaced = {record.replaces for record in records}
        record = max(records, key=lambda record: (record.folder not in replaced, record.written_at))
        entry = Entry(record.state, record.written_at, record.folder, record.version, record.fingerprint)
        entry = replace(entry, failed_checks=summarize_check_failures(record.checks))
        # A directory with no commit record that no version replaces may be the latest one.
        orphaned_prefixes = sorted(set(prefixes) - replaced - {record.folder for record in records})
    else:
        entry, orphaned_prefixes = Entry(State.FAILED, datetime.now(UTC), prefixes[-1]), []
    try:
        for prefix in (entry.folder or "", *orphaned_prefixes):
            verify_record(store, prefix)
    except CorruptPartitionError as error:
        return replace(
            entry, state=State.FAILED, problem=format_error(error), attempts=1, error_code=error.code
        )
    return entry
