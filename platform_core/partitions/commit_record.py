"""The commit record, which describes one version of a partition."""

from datetime import datetime
from typing import Any

import msgspec

from platform_core.checks import CheckResult
from platform_core.ledger import State

RECORD_FILE = "commit.json"


class StoredFile(msgspec.Struct, frozen=True, gc=False):
    size: int
    crc32: int


class CommitRecord(msgspec.Struct, frozen=True):
    """The files, row counts and check results of one version of a partition."""

    state: State
    version: str
    fingerprint: str  # as first written; the ledger has the latest
    folder: str
    written_at: datetime
    replaces: str | None
    files: dict[str, StoredFile]
    rows: dict[str, int]
    checks: list[CheckResult]
    details: dict[str, Any]
