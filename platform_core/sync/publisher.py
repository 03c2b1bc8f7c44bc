"""Runs a plan's jobs, verifies their files and commits them."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, datetime
from functools import partial

from platform_core.errors import CoveError, format_error
from platform_core.ledger import Ledger, State
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import CorruptPartitionError, verify_record
from platform_core.source import AnySource, Job, Mode, Request
from platform_core.storage.base import Store, StoreError
from platform_core.sync.commits import commit_outcomes
from platform_core.sync.comparisons import update_comparisons
from platform_core.sync.losses import reject_losses
from platform_core.sync.planner import SyncPlan, group_by_day, plan_sync
from platform_core.sync.task_pool import TaskPool


def publish_days(
    source: AnySource, days: Sequence[date], mode: Mode, now: datetime, deadline: float = math.inf
) -> Iterator[list[Outcome]]:
    """Sync `days`, and yield each day's outcomes (one per dataset) once they are committed.

    Jobs that are unfinished at `deadline`, on the monotonic clock, fail.
    """
    request = Request(days, mode, now, source.ledgers())
    try:
        plan = plan_sync(source, request)
    except StoreError:
        raise
    except CoveError as error:
        # A planning error leaves partitions in a final state unchanged.
        failed = [
            Outcome.from_error(dataset, day, error)
            for day in days
            for dataset, entries in request.known.items()
            if not (day in entries and entries[day].state.is_final)
        ]
        if not failed:
            raise
        commit_outcomes(source, failed, request)
        yield from group_by_day(failed).values()
        return
    with closing(source):
        yield from _execute_plan(source, request, plan, deadline)


def _execute_plan(
    source: AnySource, request: Request, plan: SyncPlan, deadline: float
) -> Iterator[list[Outcome]]:
    for dataset in {dataset for job in plan.jobs for dataset in job.datasets}:
        if not request.known[dataset]:
            Ledger(source.store, dataset).create_if_absent()
    task_pool = TaskPool(
        [dataclasses.replace(job, run=partial(_run_and_verify, source, request, job)) for job in plan.jobs],
        max_concurrency=source.settings.days_at_once,
        timeout_seconds=source.settings.timeouts.day,
        probe=source.probe,
    )
    try:
        # Count an unchanged provisional partition as an attempt, so that self-repair backs off.
        provisional = (outcome for outcome in plan.unchanged if outcome.state == State.PROVISIONAL)
        commit_outcomes(source, provisional, request)
        _update_comparisons(source, plan.unchanged)
        unchanged, planned_days = group_by_day(plan.unchanged), {job.day for job in plan.jobs}
        yield from (outcomes for day, outcomes in unchanged.items() if day not in planned_days)
        for batch in task_pool.iter_batches(deadline):
            commit_outcomes(source, batch, request)
            _update_comparisons(source, batch)
            yield from (outcomes + unchanged.get(day, []) for day, outcomes in group_by_day(batch).items())
    finally:
        task_pool.stop()


def _update_comparisons(source: AnySource, outcomes: Sequence[Outcome]) -> None:
    for dataset in source.datasets:
        records = {
            outcome.day: outcome.record
            for outcome in outcomes
            if outcome.dataset == dataset and outcome.record
        }
        update_comparisons(source, dataset, records.keys(), records.values())


def _run_and_verify(source: AnySource, request: Request, job: Job) -> list[Outcome]:
    """Run `job` and verify the files that it reports, since it may have run on another machine."""
    reported = {outcome.dataset: outcome for outcome in job.run() if outcome.day == job.day}
    verified = []
    for dataset in job.datasets:
        try:
            outcome = _verify_outcome(source.store, reported.get(dataset))
            verified.append(reject_losses(source, outcome, request.known[dataset].get(job.day), request.mode))
        except CorruptPartitionError as error:
            failure = CoveError(f"Partition verification failed: {format_error(error)}", code=error.code)
            verified.append(Outcome.from_error(dataset, job.day, failure))
    return verified


def _verify_outcome(store: Store, outcome: Outcome | None) -> Outcome:
    if outcome is None or outcome.state.is_published != bool(outcome.record):
        raise CorruptPartitionError("its job returned no commit record")
    if record := outcome.record:
        has_expected_prefix = record.folder.startswith(f"{outcome.dataset}/dt={outcome.day}/")
        if not has_expected_prefix or verify_record(store, record.folder).files != record.files:
            raise CorruptPartitionError(f"{record.folder} does not match what its job reported")
    return outcome
