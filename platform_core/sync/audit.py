"""Verifies the files of published partitions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from platform_core.ledger import Entries
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import CorruptPartitionError, verify_record
from platform_core.storage.base import Store


def select_audit_days(days: Sequence[date], today: date, batch_size: int, period_days: int) -> list[date]:
    """Return the share of `days` to audit on `today`, so that daily audits cover all within `period_days`.

    The period is shorter if batches of about `batch_size` days cover them sooner.
    """
    period = max(1, min(period_days, math.ceil(len(days) / batch_size)))
    return [day for day in days if (today - day).days % period == 0]


def audit_partitions(
    store: Store, ledgers: Mapping[str, Entries], days: Iterable[date], *, verify_checksums: bool = False
) -> list[Outcome]:
    """Verify each published partition among `days`, and return its outcome, which is failed if corrupt.

    Sizes are compared, and with `verify_checksums` checksums too.
    """

    def audit_partition(dataset: str, day: date) -> Outcome:
        entry = ledgers[dataset][day]
        try:
            record = verify_record(store, entry.folder or "", verify_checksums=verify_checksums)
        except CorruptPartitionError as error:
            return Outcome.from_error(dataset, day, error)
        return Outcome.from_record(dataset, day, record, entry.fingerprint, changed=False)

    partitions = [
        (dataset, day)
        for day in days
        for dataset, entries in ledgers.items()
        if day in entries and entries[day].state.is_published
    ]
    with ThreadPoolExecutor(store.read_concurrency) as pool:
        return list(pool.map(lambda partition: audit_partition(*partition), partitions))
