"""Reads the page's data for one source, with a number of requests independent of its history."""

from dataclasses import dataclass, field
from datetime import date, datetime

from cove.report.calendars import Calendar
from cove.report.checks import CheckHistory, QuarantinedDay, list_quarantined_days
from cove.report.findings import Finding, Level, iter_source_findings
from platform_core.errors import CoveError, format_error
from platform_core.ledger import Entries, State
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.reader import CorruptPartitionError, read_file, verify_record
from platform_core.source import AnySource
from platform_core.sync.diagnostics import format_sync_command
from sst_platform.tables.schemas import SLICE_FILE


@dataclass(frozen=True)
class LatestPartition:
    """A dataset's last day with data."""

    day: date
    record: CommitRecord
    map_png: bytes | None


@dataclass
class SourceView:
    name: str
    title: str
    is_readable: bool = True
    findings: list[Finding] = field(default_factory=list)
    calendars: list[Calendar] = field(default_factory=list)
    histories: list[CheckHistory] = field(default_factory=list)
    quarantined: list[QuarantinedDay] = field(default_factory=list)
    omitted_quarantined_count: int = 0
    latest: dict[str, LatestPartition] = field(default_factory=dict)  # by dataset

    @property
    def has_days(self) -> bool:
        return any(calendar.statuses for calendar in self.calendars)


def read_source(source: AnySource, now: datetime) -> SourceView:
    """Return the view of `source` at `now`. A read error becomes a finding, so the page still renders."""
    view = SourceView(source.name, source.title)
    try:
        ledgers = source.ledgers()
        view.findings += iter_source_findings(source, ledgers, now)
        view.calendars = [
            Calendar.from_entries(source, dataset, entries, now) for dataset, entries in ledgers.items()
        ]
        view.histories = [CheckHistory.from_ledgers(check, ledgers) for check in source.all_checks]
        view.quarantined, view.omitted_quarantined_count = list_quarantined_days(source, ledgers)
        for dataset, entries in ledgers.items():
            _add_latest(view, source, dataset, entries)
    except CoveError as error:
        view.is_readable = False
        view.findings.append(
            Finding(
                Level.PROBLEM, source.title, "The store cannot be read", format_error(error), ["cove doctor"]
            )
        )
    return view


def _add_latest(view: SourceView, source: AnySource, dataset: str, entries: Entries) -> None:
    with_data = (day for day, entry in entries.items() if entry.state in (State.COMPLETE, State.PROVISIONAL))
    if not (day := max(with_data, default=None)):
        return
    try:
        record = verify_record(source.store, entries[day].folder or "")
        view.latest[dataset] = LatestPartition(day, record, _draw_map(source, record))
    except CorruptPartitionError as error:
        command = f"{format_sync_command(source.name, day, day)} --refresh"
        view.findings.append(
            Finding(Level.PROBLEM, source.title, "The latest day is corrupt", format_error(error), [command])
        )


def _draw_map(source: AnySource, record: CommitRecord) -> bytes | None:
    if source.name != "sst":
        return None
    from sst_platform.maps import draw_map

    return draw_map(read_file(source.store, record, SLICE_FILE))
