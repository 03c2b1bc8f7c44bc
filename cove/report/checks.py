"""Each check's history, from the ledgers, and the evidence of quarantined days."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

import msgspec

from platform_core.checks import Check
from platform_core.ledger import Entry, Ledgers, State
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.quarantine import REASON_FILE
from platform_core.source import AnySource
from platform_core.sync.diagnostics import format_sync_command

MAX_LISTED_QUARANTINED = 20


@dataclass(frozen=True)
class CheckHistory:
    """A day passes only if it passes in every dataset in which the check was evaluated."""

    check: Check
    results: dict[date, str]  # oldest first: the failure message, or "" for a pass

    @classmethod
    def from_ledgers(cls, check: Check, ledgers: Ledgers) -> "CheckHistory":
        results: dict[date, str] = {}
        for entries in ledgers.values():
            for day, entry in entries.items():
                if problem := entry.failed_checks.get(check.name):
                    results[day] = "; ".join(filter(None, (results.get(day), problem)))
                elif (
                    entry.state in (State.COMPLETE, State.PROVISIONAL)
                    and check.name not in entry.skipped_checks
                ):
                    results.setdefault(day, "")
        return cls(check, dict(sorted(results.items())))

    @property
    def failures(self) -> list[tuple[date, str]]:
        """The latest first."""
        return [(day, problem) for day, problem in reversed(self.results.items()) if problem]


@dataclass(frozen=True)
class QuarantinedDay:
    dataset: str
    day: date
    is_unresolved: bool  # false once a good version has been published
    has_older_version: bool
    reasons: dict[str, str]  # by check
    evidence: str
    command: str


def list_quarantined_days(source: AnySource, ledgers: Ledgers) -> tuple[list[QuarantinedDay], int]:
    """Return the latest quarantined days of `source`, unresolved first, and the number omitted."""
    candidates = [
        (dataset, *candidate) for dataset in ledgers for candidate in _read_evidence(source, dataset, ledgers)
    ]
    candidates.sort(
        key=lambda candidate: (not ledgers[candidate[0]][candidate[1]].state.is_published, candidate[1]),
        reverse=True,
    )

    def build_quarantined_day(dataset: str, day: date, prefix: str) -> QuarantinedDay:
        entry = ledgers[dataset][day]
        return QuarantinedDay(
            dataset,
            day,
            is_unresolved=not entry.state.is_published,
            has_older_version=entry.folder is not None,
            reasons=_read_reasons(source, prefix, entry),
            evidence=source.store.url(prefix),
            command=format_sync_command(source.name, day, day),
        )

    with ThreadPoolExecutor(source.store.read_concurrency) as pool:
        listed_days = list(
            pool.map(lambda candidate: build_quarantined_day(*candidate), candidates[:MAX_LISTED_QUARANTINED])
        )
    return listed_days, len(candidates) - len(listed_days)


def _read_evidence(source: AnySource, dataset: str, ledgers: Ledgers) -> Iterator[tuple[date, str]]:
    """A ledger entry drops its quarantine prefix once the day is repaired, but the files remain."""
    root_prefix = f"quarantine/{dataset}"
    files = map(PurePosixPath, sorted(source.store.list_sizes(root_prefix)))
    prefixes = {file.parts[0]: f"{root_prefix}/{file.parent}" for file in files if file.name == REASON_FILE}
    for day, entry in ledgers[dataset].items():
        if prefix := entry.quarantine or prefixes.get(f"dt={day}"):
            yield day, prefix


def _read_reasons(source: AnySource, prefix: str, entry: Entry) -> dict[str, str]:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        outcome = msgspec.json.decode(source.store.read(f"{prefix}/{REASON_FILE}"), type=Outcome)
        return {check.name: check.problem for check in outcome.checks if check.blocking and not check.passed}
    return entry.failed_checks if entry.quarantine else {}
