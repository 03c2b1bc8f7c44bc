"""Runs a source's job for `cove <source> sync`."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date

import dagster as dg

from cove.defs.instance import open_instance
from cove.defs.interactive import run_interactive_job
from platform_core.days import DAYS_PER_RUN, group_date_ranges
from platform_core.defs import events
from platform_core.defs.location import source_definitions
from platform_core.defs.partitions import build_daily_partitions
from platform_core.defs.private.assets import get_materialized_versions
from platform_core.defs.runs import MAX_GAP_DAYS, build_range_tags, get_failure_message
from platform_core.partitions.outcome import Outcome
from platform_core.source import AnySource
from platform_core.sync.planner import SyncPlan


def run_plan(source: AnySource, plan: SyncPlan, refresh: bool, on_day: Callable[[str], None]) -> str | None:
    """Run the days in `plan`, and stored days with no materialization event.

    Calls `on_day` with the partition key of each check result. Returns the first failure message, or None if
    every run succeeded.
    """
    failure = None
    with open_instance() as instance:
        days = {job.day for job in plan.jobs} | _find_unreported_days(source, plan.unchanged, instance)
        if not days:
            return None
        job = source_definitions(source).resolve_job_def(f"{source.name}_days")
        config = {f"publish_{source.name}": {"config": {"refresh": refresh}}}
        requested_days = {job.day for job in plan.jobs} | {outcome.day for outcome in plan.unchanged}
        # A run covers a contiguous range, so it may span only requested days.
        for start, end in group_date_ranges(requested_days):
            days_in_range = (day for day in days if start <= day <= end)
            for first, last in group_date_ranges(
                days_in_range, max_gap_days=MAX_GAP_DAYS, max_days=DAYS_PER_RUN
            ):
                tags = build_range_tags(first, last)
                for event in run_interactive_job(job, instance, tags, location=source.name, ops=config):
                    if isinstance(result := event.event_specific_data, dg.AssetCheckEvaluation):
                        on_day(result.partition or "")
                    failure = failure or get_failure_message(event)
    return failure


def _find_unreported_days(
    source: AnySource, unchanged: Sequence[Outcome], instance: dg.DagsterInstance
) -> set[date]:
    """Return stored days that `instance` has no event for, as after a kill just after a commit."""
    outcomes_by_day = defaultdict(list)
    for outcome in unchanged:
        outcomes_by_day[str(outcome.day)].append(outcome)
    if not outcomes_by_day:
        return set()
    # The last asset's event is the last one emitted for a day.
    key = events.get_asset_key(source, source.assets[-1].name)
    materialized_versions = get_materialized_versions(
        instance, key, list(outcomes_by_day), build_daily_partitions(source)
    )
    return {
        outcomes[0].day
        for day, outcomes in outcomes_by_day.items()
        if materialized_versions.get(day) != events.compute_data_version(outcomes)
    }
