"""Reads a partition's files, and verifies them against its commit record."""

import zlib

import msgspec

from platform_core.errors import CoveError, ErrorCode
from platform_core.ledger import Entry
from platform_core.partitions.commit_record import RECORD_FILE, CommitRecord
from platform_core.storage.base import Store


class CorruptPartitionError(CoveError):
    """A partition's files do not match its commit record."""

    code = ErrorCode.CORRUPT_FILE


def read_record(store: Store, prefix: str) -> CommitRecord:
    """Return the commit record under `prefix`. Raises CorruptPartitionError if it is missing or corrupt."""
    try:
        return msgspec.json.decode(store.read(f"{prefix}/{RECORD_FILE}"), type=CommitRecord)
    except (FileNotFoundError, msgspec.DecodeError):
        raise CorruptPartitionError(f"{prefix}/{RECORD_FILE} is missing or corrupt") from None


def read_file(store: Store, record: CommitRecord, name: str) -> bytes:
    """Return the file `name` of `record`. Raises CorruptPartitionError if it is missing or corrupt."""
    content = store.read_if_present(f"{record.folder}/{name}")
    if content is None or zlib.crc32(content) != record.files[name].crc32:
        raise CorruptPartitionError(f"{record.folder}/{name} is missing or corrupt")
    return content


def read_published(store: Store, entry: Entry | None, name: str) -> bytes:
    """Return the file `name` of the version in `entry`. Raises CoveError if none is published."""
    if not (entry and entry.folder):
        raise CoveError("The day is not in the store; sync it first.", code=ErrorCode.NOT_STORED)
    return read_file(store, read_record(store, entry.folder), name)


def verify_record(store: Store, prefix: str, *, verify_checksums: bool = False) -> CommitRecord:
    """Return the commit record under `prefix`, after verifying each file's size.

    With `verify_checksums`, each file is also read. Raises CorruptPartitionError on a mismatch.
    """
    record, sizes = read_record(store, prefix), store.list_sizes(prefix)
    for name, stored in record.files.items():
        if sizes.get(name) != stored.size:
            raise CorruptPartitionError(f"{prefix}/{name} is missing or corrupt")
        if verify_checksums:
            read_file(store, record, name)
    return record
