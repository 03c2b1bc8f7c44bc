"""The interface that a source implements. The core derives publishing, events and schedules from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import ClassVar, Generic, Self, TypeVar

from platform_core.checks import Check, CheckResult
from platform_core.ledger import Entries, Entry, Ledger, State
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import CorruptPartitionError, read_file, read_record
from platform_core.source_settings import SourceSettings
from platform_core.storage import open_store
from platform_core.storage.base import Store
from platform_core.tables import Table
from platform_core.text import format_markdown_table

Settings = TypeVar("Settings", bound=SourceSettings, covariant=True)

PREVIEW_ROWS = 10


class Mode(StrEnum):
    UPDATE = "update"  # fetch only what is absent or changed
    REFRESH = "refresh"  # fetch everything again
    REBUILD = "rebuild"  # derive the downstream assets from the stored raw asset, with no network


@dataclass(frozen=True)
class Asset:
    """A daily asset, keyed `<source>/<name>`. The first is fetched; the rest derive from it."""

    name: str
    description: str
    kinds: frozenset[str]
    table: Table | None = None


@dataclass(frozen=True)
class Request:
    """The days to sync. `known` holds each dataset's ledger entries, with corrupt partitions as failed."""

    days: Sequence[date]
    mode: Mode
    now: datetime
    known: Mapping[str, Entries]
    dry_run: bool = False  # if set, `plan` must not write


@dataclass(frozen=True)
class Job:
    """A task for one day. `run` is called in a worker thread, and returns an outcome per dataset."""

    day: date
    datasets: Sequence[str]
    reason: str  # shown by --dry-run
    run: Callable[[], Sequence[Outcome]]


class Source(ABC, Generic[Settings]):
    name: ClassVar[str]
    title: ClassVar[str]
    settings_type: ClassVar[type[SourceSettings]]
    assets: ClassVar[Sequence[Asset]]
    checks: ClassVar[Sequence[Check]]
    comparison_checks: ClassVar[Sequence[Check]] = ()  # the non-blocking `checks` of `compare_days`
    tables: ClassVar[Sequence[Table]]  # all that the warehouse loads; a day may leave out an empty one
    unpartitioned_tables: ClassVar[Mapping[str, Table]] = {}  # unpartitioned parquet tables, by store prefix
    month_first: ClassVar[bool] = False  # whether to parse 05/06/2025 as month first
    refresh_accepts_losses: ClassVar[bool] = True  # whether `Mode.REFRESH` overrides `find_losses`
    # `module:function` that takes the source and returns its `Definitions`, in place of the default ones.
    definitions_factory: ClassVar[str | None] = None

    def __init__(self, settings: Settings, store: Store) -> None:
        """Must not use the network or require credentials."""
        self.settings, self.store = settings, store

    @classmethod
    def from_settings(cls) -> Self:
        """Create the source from `cove.toml` and the environment."""
        return cls(cls.settings_type.load(), open_store())  # type: ignore[arg-type]

    @property
    def datasets(self) -> Sequence[str]:
        """The store prefixes that have their own ledger and are published independently."""
        return [self.name]

    @property
    def landing_check(self) -> Check:
        """The blocking check that the core adds to every source's first asset."""
        description = (
            "The day was fetched and published, its files are complete under its `dt=` prefix, and it "
            "loses nothing that was published before."
        )
        return Check("landed", self.assets[0].name, description)

    @property
    def all_checks(self) -> list[Check]:
        return [*self.checks, self.landing_check]

    @abstractmethod
    def plan(self, request: Request) -> Iterable[Job]:
        """Return at most one job per day of `request`, omitting published days that are unchanged."""

    @abstractmethod
    def probe(self) -> str:
        """Send a cheap request and describe the result.

        Raises a CoveError with the remediation on failure.
        """

    def find_losses(self, previous: Entry, record: CommitRecord) -> Sequence[str]:
        """Describe what the staged `record` lacks that the published `previous` has.

        Any loss blocks the new version. The default compares finality and each asset's row count; a source
        that can tell a correction from a loss overrides it.
        """
        try:
            published = read_record(self.store, previous.folder or "")
        except CorruptPartitionError:
            # Nothing is left to compare, but a day with rows does not become an empty one unnoticed.
            became_empty = record.state == State.EMPTY and record.version != previous.version
            return ["the source now has no data for a published day"] if became_empty else []
        losses = [
            f"{asset} would go from {row_count:,} rows to {record.rows.get(asset, 0):,}"
            for asset, row_count in published.rows.items()
            if asset in {declared.name for declared in self.assets} and record.rows.get(asset, 0) < row_count
        ]
        if published.state == State.COMPLETE and record.state != State.COMPLETE:
            losses.append(f"a complete day would become {record.state}")
        return losses

    def compare_days(self, previous: CommitRecord, record: CommitRecord) -> Sequence[CheckResult]:
        """Evaluate `comparison_checks` against the preceding day. Omit a check that cannot be evaluated."""
        return ()

    def needs_repair(self, day: date, entry: Entry) -> bool:
        """Whether self-repair requests the day again once its backoff has elapsed."""
        return not entry.state.is_final

    def changes(self, cursor: str | None, now: datetime) -> tuple[Iterable[date], str | None]:
        """Return the days that are new or changed at the source since `cursor`, and the next cursor.

        A sensor calls it, so it must not write.
        """
        return (), cursor

    def expects_data(self, day: date) -> bool:
        """Return False if `day` is in an off-season, when an absent partition is not late."""
        return True

    def preview(self, asset: Asset, record: CommitRecord) -> str | None:
        """Return a Markdown preview of `asset` in `record`, or None. Called only for a run's last day."""
        if not asset.table or asset.table.file not in record.files:
            return None
        rows = asset.table.read_rows(read_file(self.store, record, asset.table.file), PREVIEW_ROWS)
        return format_markdown_table(list(rows[0]), (row.values() for row in rows)) if rows else None

    def close(self) -> None:
        """Release the resources that a run's jobs opened, such as a cluster. The source stays usable."""

    def ledgers(self) -> dict[str, Entries]:
        """Return the ledger entries of each dataset. Raises LedgerError if a ledger is corrupt or lost."""
        return {dataset: Ledger(self.store, dataset).read() for dataset in self.datasets}


AnySource = Source[SourceSettings]
