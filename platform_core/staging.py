"""Writes a partition's files and then its commit record, or quarantines them if a blocking check failed.

Each version has its own immutable prefix, so concurrent writers cannot mix their files. Readers see the
prefix only once the publisher commits it to the ledger.
"""

import secrets
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

import msgspec

from platform_core.checks import CheckResult
from platform_core.hashing import digest
from platform_core.ledger import Entry, State
from platform_core.partitions.commit_record import RECORD_FILE, CommitRecord, StoredFile
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.quarantine import write_quarantine
from platform_core.partitions.reader import CorruptPartitionError, read_published, verify_record
from platform_core.storage.base import Store, StoreError

__all__ = ["Draft", "Outcome", "digest", "read_published", "stage"]  # what a source's job needs


@dataclass(frozen=True)
class Draft:
    """A partition as the source produced it, before anything is written."""

    dataset: str
    day: date
    state: State  # complete, provisional or empty
    version: str  # digest of the input, the settings that affect it and the output schema
    fingerprint: str  # compared by the source's next plan, to detect changes without fetching
    files: Mapping[str, bytes]
    checks: Sequence[CheckResult]
    rows: Mapping[str, int] = field(default_factory=dict)  # by asset
    details: Mapping[str, Any] = field(default_factory=dict)  # source-specific JSON metadata


def stage(store: Store, draft: Draft, previous: Entry | None) -> Outcome:
    """Write `draft` to `store` and return its outcome.

    Nothing is written if `previous` already has the same version intact. Raises StoreError if a write fails.
    """
    if any(check.blocking and not check.passed for check in draft.checks):
        # Named by version, so that retrying the same invalid input takes no more space.
        return write_quarantine(store, draft.dataset, draft.day, draft.version, draft.files, draft.checks)
    if previous and previous.folder and previous.version == draft.version:
        with suppress(CorruptPartitionError):
            record = verify_record(store, previous.folder, verify_checksums=True)
            if record.state == draft.state:
                return Outcome.from_record(draft.dataset, draft.day, record, draft.fingerprint, changed=False)
    record = CommitRecord(
        state=draft.state,
        version=draft.version,
        fingerprint=draft.fingerprint,
        folder=f"{draft.dataset}/dt={draft.day}/{draft.version}-{secrets.token_hex(3)}",
        written_at=datetime.now(UTC),
        replaces=previous.folder if previous else None,
        files={name: StoredFile(len(data), zlib.crc32(data)) for name, data in draft.files.items()},
        rows=dict(draft.rows),
        checks=list(draft.checks),
        details=dict(draft.details),
    )
    try:
        store.write({f"{record.folder}/{name}": data for name, data in draft.files.items()})
        store.write({f"{record.folder}/{RECORD_FILE}": msgspec.json.encode(record)})
    except StoreError:
        with suppress(StoreError):  # on a full disk, free the space
            store.delete(record.folder)
        raise
    return Outcome.from_record(draft.dataset, draft.day, record, draft.fingerprint, changed=True)
