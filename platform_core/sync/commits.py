"""Commits outcomes to their ledgers, which publishes them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from platform_core.checks import summarize_check_failures
from platform_core.ledger import Entries, Entry, Ledger, State
from platform_core.partitions.outcome import Outcome
from platform_core.source import AnySource, Request


def commit_outcomes(source: AnySource, outcomes: Iterable[Outcome], request: Request) -> None:
    """Write `outcomes` to their ledgers, keeping any newer version that a concurrent run committed."""

    def compute_changes(dataset_outcomes: list[Outcome], current: Entries) -> Entries:
        changed = {}
        for outcome in dataset_outcomes:
            existing, snapshot = current.get(outcome.day), request.known[outcome.dataset].get(outcome.day)
            has_conflict = existing and not (snapshot and snapshot.checked_at == existing.checked_at)
            if (
                has_conflict
                and existing
                and existing.state.is_published
                and _should_keep_existing(existing, outcome, request.now)
            ):
                continue
            # `reject_losses` compared this version with `snapshot`, not with `existing`.
            has_new_version = existing and existing.folder not in (None, snapshot and snapshot.folder)
            if (
                has_new_version
                and existing
                and outcome.record
                and source.find_losses(existing, outcome.record)
            ):
                continue
            entry = build_entry(outcome, existing, request.now)
            if outcome.changed:  # until `update_comparisons` has run, which a kill may prevent
                entry = replace(entry, skipped_checks=tuple(check.name for check in source.comparison_checks))
            changed[outcome.day] = entry
        return changed

    by_dataset = defaultdict(list)
    for outcome in outcomes:
        by_dataset[outcome.dataset].append(outcome)
    for dataset, dataset_outcomes in by_dataset.items():
        Ledger(source.store, dataset).update(partial(compute_changes, dataset_outcomes))


def _should_keep_existing(existing: Entry, outcome: Outcome, started_at: datetime) -> bool:
    return not outcome.record or existing.checked_at >= started_at


def build_entry(outcome: Outcome, previous: Entry | None, now: datetime) -> Entry:
    """Return the ledger entry that results from applying `outcome` to `previous` at `now`."""
    previous = previous or Entry(State.MISSING, now)
    attempts = previous.attempts + 1 if previous.state == outcome.state else 1
    failed_checks = summarize_check_failures(outcome.checks)
    if record := outcome.record:
        attempts = attempts if outcome.state == State.PROVISIONAL else 0
        entry = Entry(record.state, now, record.folder, record.version, outcome.fingerprint, attempts)
        entry = replace(entry, failed_checks=failed_checks)
        return previous if replace(entry, checked_at=previous.checked_at) == previous else entry
    return replace(
        previous,
        state=outcome.state,
        checked_at=now,
        attempts=attempts,
        problem=outcome.problem,
        failed_checks=failed_checks,
        quarantine=outcome.quarantine or previous.quarantine,  # an outage does not clear it
        transient=outcome.transient,
        error_code=outcome.error_code,
    )
