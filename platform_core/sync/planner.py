"""Plans a sync: which days need a job, and which are unchanged."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from msgspec.structs import replace

from platform_core.checks import CheckResult
from platform_core.ledger import Entry, State
from platform_core.partitions.outcome import Outcome
from platform_core.source import AnySource, Job, Mode, Request
from platform_core.sync.audit import audit_partitions
from platform_core.sync.commits import build_entry


@dataclasses.dataclass(frozen=True)
class SyncPlan:
    jobs: list[Job]
    unchanged: list[Outcome]


def plan_sync(source: AnySource, request: Request) -> SyncPlan:
    """Audit the days of `request`, and return the jobs to run and the outcomes of unchanged partitions."""
    audited = audit_partitions(source.store, request.known, request.days)
    ledgers = {dataset: dict(entries) for dataset, entries in request.known.items()}
    for failure in (outcome for outcome in audited if not outcome.record):
        ledgers[failure.dataset][failure.day] = build_entry(
            failure, ledgers[failure.dataset][failure.day], request.now
        )
    request = dataclasses.replace(request, known=ledgers)
    jobs = (
        _plan_rebuilds(source, request, audited)
        if request.mode == Mode.REBUILD
        else list(source.plan(request))
    )
    planned_partitions = {(dataset, job.day) for job in jobs for dataset in job.datasets}
    unchanged = (outcome for outcome in audited if (outcome.dataset, outcome.day) not in planned_partitions)
    return SyncPlan(
        jobs,
        [_add_ledger_checks(source, outcome, ledgers[outcome.dataset][outcome.day]) for outcome in unchanged],
    )


def _plan_rebuilds(source: AnySource, request: Request, published: Sequence[Outcome]) -> list[Job]:
    """Plan only `published` partitions: a failed or missing one cannot be fetched offline."""
    outcomes_by_day = group_by_day(published)
    return [
        dataclasses.replace(job, datasets=[outcome.dataset for outcome in outcomes_by_day[job.day]])
        for job in source.plan(dataclasses.replace(request, days=list(outcomes_by_day)))
    ]


def _add_ledger_checks(source: AnySource, outcome: Outcome, entry: Entry) -> Outcome:
    """Add the ledger's result of each check that the commit record lacks, other than the comparisons."""
    recorded = {check.name for check in outcome.checks} | {check.name for check in source.comparison_checks}
    ledger_results = [
        CheckResult(check.name, check.blocking, {"as_last_judged": entry.failed_checks.get(check.name)})
        for check in source.checks
        if check.name not in recorded and outcome.state not in (State.EMPTY, State.FAILED)
    ]
    return replace(outcome, checks=[*outcome.checks, *ledger_results])


def group_by_day(outcomes: Iterable[Outcome]) -> dict[date, list[Outcome]]:
    grouped = defaultdict(list)
    for outcome in outcomes:
        grouped[outcome.day].append(outcome)
    return grouped
