"""A dataset's ledger: one object with the state and current version of every partition.

Replacing it is the commit point of a publish. Reading it takes one request, however long the history.
"""

import gzip
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, datetime
from enum import StrEnum
from functools import lru_cache

import msgspec

from platform_core.errors import CoveError, ErrorCode
from platform_core.storage.base import Store


class State(StrEnum):
    COMPLETE = "complete"
    PROVISIONAL = "provisional"  # published, but not yet final at the source
    EMPTY = "empty"  # the source has no data for the day
    WAITING = "waiting"  # the source has not published it
    FAILED = "failed"
    MISSING = "missing"  # never attempted, so it has no entry

    @property
    def is_published(self) -> bool:
        return self in (State.COMPLETE, State.PROVISIONAL, State.EMPTY)

    @property
    def is_final(self) -> bool:
        return self in (State.COMPLETE, State.EMPTY)


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The ledger entry of one partition.

    A failed one keeps the `folder` and `version` of its last valid version, if any.
    """

    state: State
    checked_at: datetime  # start time of the last run that processed it
    folder: str | None = None
    version: str | None = None
    fingerprint: str | None = None
    attempts: int = 0  # consecutive runs that left it in this non-final state
    problem: str | None = None
    failed_checks: dict[str, str] = msgspec.field(default_factory=dict)  # by name; includes warnings
    quarantine: str | None = None
    transient: bool = False  # a retry may succeed
    skipped_checks: tuple[str, ...] = ()  # the comparison checks that could not be evaluated
    error_code: str | None = None  # of `problem`, unless a check failed; absent if 0.1.0 wrote the entry
    # Never stored. `Source.ledgers` sets it on a version made under settings that have since changed.
    outdated_definition: str | None = None

    def is_current(self, fingerprint: str) -> bool:
        """Return whether the partition is published with this `fingerprint`."""
        return self.state.is_published and self.fingerprint == fingerprint


Entries = Mapping[date, Entry]
Ledgers = Mapping[str, Entries]

_STATES_BY_SEVERITY = (
    State.FAILED,
    State.MISSING,
    State.WAITING,
    State.PROVISIONAL,
    State.COMPLETE,
    State.EMPTY,
)


def get_worst_state(states: Iterable[State]) -> State:
    """Return the most severe of `states`."""
    return min(states, key=_STATES_BY_SEVERITY.index)


def get_day_state(ledgers: Ledgers, day: date) -> State:
    """Return the most severe state of `day` among the datasets in `ledgers`."""
    return get_worst_state(
        entries[day].state if day in entries else State.MISSING for entries in ledgers.values()
    )


class LedgerError(CoveError):
    """A ledger is corrupt, or absent beside its dataset's partitions."""

    code = ErrorCode.CORRUPT_FILE


class Ledger:
    def __init__(self, store: Store, dataset: str) -> None:
        self.store, self.dataset, self.key = store, dataset, f"{dataset}/ledger.json.gz"

    def read(self) -> Entries:
        """Return every entry. Raises LedgerError if the ledger is corrupt or lost."""
        content = self.store.read_if_present(self.key)
        if content is None and self._has_partitions():
            # A first sync may have created the ledger and a partition since the read above.
            content = self.store.read_if_present(self.key)
            if content is None:
                raise self._build_error("is missing, but its dataset has partitions")
        return self._decode_entries(content)

    def create_if_absent(self) -> None:
        """Write an empty ledger if there is none. It precedes the first partition, so absence means loss."""
        self.update(lambda _: {})

    def update(self, compute_changes: Callable[[Entries], Entries]) -> None:
        """Apply `compute_changes(current entries)` in one atomic write."""

        def apply_changes(content: bytes | None) -> bytes | None:
            entries = self._decode_entries(content)
            changed = {
                day: entry for day, entry in compute_changes(entries).items() if entry != entries.get(day)
            }
            if content is None and self._has_partitions(excluded_days=changed):
                raise self._build_error("is missing, but its dataset has partitions")
            return _encode_ledger({**entries, **changed}) if changed or content is None else None

        self.store.update(self.key, apply_changes)

    def restore_entries(self, recovered: Entries) -> int:
        """Add the `recovered` entries that the ledger lacks, replacing a corrupt one. Return their count."""
        added: dict[date, Entry] = {}

        def add_entries(content: bytes | None) -> bytes | None:
            try:
                entries, is_intact = self._decode_entries(content), content is not None
            except LedgerError:
                entries, is_intact = {}, False
            added.clear()
            added.update({day: entry for day, entry in recovered.items() if day not in entries})
            return None if is_intact and not added else _encode_ledger({**entries, **added})

        self.store.update(self.key, add_entries)
        return len(added)

    def _has_partitions(self, excluded_days: Collection[date] = ()) -> bool:
        names = set(self.store.list_directories(self.dataset)) - {f"dt={day}" for day in excluded_days}
        # Some S3 servers, like a file system, keep a directory after its last object is deleted.
        return any(
            name.startswith("dt=") and self.store.list_sizes(f"{self.dataset}/{name}") for name in names
        )

    def _decode_entries(self, content: bytes | None) -> Entries:
        try:
            return {} if content is None else _decode_ledger(content)
        except (msgspec.DecodeError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError):
            raise self._build_error("is corrupt") from None

    def _build_error(self, problem: str) -> LedgerError:
        return LedgerError(
            f"The ledger {self.store.url(self.key)} {problem}; `cove store reindex` rebuilds it."
        )


def _encode_ledger(entries: Entries) -> bytes:
    return gzip.compress(msgspec.json.encode(entries), 1, mtime=0)


@lru_cache(maxsize=16)  # an idle sensor reads the same bytes at every tick
def _decode_ledger(content: bytes) -> Entries:
    return msgspec.json.decode(gzip.decompress(content), type=dict[date, Entry])
