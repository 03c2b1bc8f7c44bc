"""Keeps a staged version from replacing a published one that holds more data."""

import logging
from contextlib import suppress

from msgspec.structs import replace

from platform_core.hashing import digest
from platform_core.ledger import Entry
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.quarantine import write_quarantine
from platform_core.partitions.reader import read_file
from platform_core.source import AnySource, Mode
from platform_core.storage.base import StoreError
from platform_core.sync.diagnostics import format_sync_command

logger = logging.getLogger(__name__)


def reject_losses(source: AnySource, outcome: Outcome, previous: Entry | None, mode: Mode) -> Outcome:
    """Return `outcome`, or a failed one if its version would lose data that `previous` published.

    A rejected version is moved to quarantine, where reindexing cannot mistake it for a published one.
    """
    record = outcome.record
    # A rebuild derives its version from the published raw objects, so the source has lost nothing.
    if not (record and outcome.changed and previous and previous.folder) or mode == Mode.REBUILD:
        return outcome
    try:
        losses = source.find_losses(previous, record)
    except BaseException:
        with suppress(StoreError):
            source.store.delete(record.folder)
        raise
    if not losses:
        return outcome
    result = source.landing_check.result({"keeps_published_data": losses})
    if source.refresh_accepts_losses:
        if mode == Mode.REFRESH:
            logger.warning("Replacing %s %s as requested: %s", outcome.dataset, outcome.day, result.problem)
            return outcome
        hint = f"`{format_sync_command(source.name, outcome.day, outcome.day)} --refresh` replaces it"
        problem = f"{result.problem}. The stored day is kept; {hint}"
        result = replace(result, rules={"keeps_published_data": problem})
    files = {name: read_file(source.store, record, name) for name in record.files}
    source.store.delete(record.folder)
    # Named by the losses, since the version may hold timestamps that differ at each attempt.
    checks = [*outcome.checks, result]
    return write_quarantine(source.store, outcome.dataset, outcome.day, digest(losses), files, checks)
