"""`cove <source> sync`, shared by all sources."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from cove.cli.console import stderr, stdout
from cove.cli.options import (
    FirstDay,
    LastDay,
    OptionalFirstDay,
    OptionalLastDay,
    Season,
    read_range,
    read_season_or_range,
)
from cove.cli.sync_output import (
    format_summary,
    print_plans,
    report_problems,
    track_progress,
)
from cove.cli.warehouse import update_warehouse
from platform_core.days import DAYS_PER_RUN, format_days, group_date_ranges, list_days

if TYPE_CHECKING:
    from platform_core.source import AnySource, Request
    from platform_core.sync.planner import SyncPlan


NoWarehouse = Annotated[bool, typer.Option("--no-warehouse", help="Skip the warehouse build.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Refetch every day, even if unchanged.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan without running it.")]


def create_sync_command(name: str) -> Callable[..., None]:
    """Return the Typer command function that syncs the source `name`."""

    def sync_source(
        first: FirstDay,
        last: LastDay,
        no_warehouse: NoWarehouse = False,
        refresh: Refresh = False,
        dry_run: DryRun = False,
    ) -> None:
        """Bring a range of days, and the warehouse, up to date."""
        from cove.sources import load_source

        source = load_source(name)
        days = read_range(source, first, last)
        _sync_days(source, days, no_warehouse=no_warehouse, refresh=refresh, dry_run=dry_run)

    return sync_source


def sync_mlb(
    first: OptionalFirstDay = None,
    last: OptionalLastDay = None,
    season: Season = None,
    no_warehouse: NoWarehouse = False,
    refresh: Refresh = False,
    dry_run: DryRun = False,
) -> None:
    """Bring a season or a range of days, and the warehouse, up to date."""
    from cove.sources import load_source

    source = load_source("mlb")
    days = read_season_or_range(source, season, first, last)
    _sync_days(source, days, no_warehouse=no_warehouse, refresh=refresh, dry_run=dry_run)


def _sync_days(
    source: AnySource, days: Sequence[date], *, no_warehouse: bool, refresh: bool, dry_run: bool
) -> None:
    if dry_run:
        print_plans(_iter_plans(source, days, refresh=refresh), days)
        return
    before = source.ledgers()
    succeeded = update_days(source, days, refresh=refresh)
    stdout.print(f"{source.name}: {format_summary(source.store, before, source.ledgers(), days)}")
    succeeded = (no_warehouse or update_warehouse()) and succeeded
    raise typer.Exit(0 if succeeded else 1)


def update_days(source: AnySource, days: Sequence[date], *, refresh: bool = False) -> bool:
    """Run the job of `source` for those `days` that need it, print failures, and return True on success."""
    failure = None
    for request, plan in _iter_plans(source, days, refresh=refresh):
        with track_progress(f"{source.name} {format_days(request.days)}", plan) as on_day:
            from cove.defs.sync import run_plan

            failure = run_plan(source, plan, refresh, on_day) or failure
    if not report_problems(source, days) and failure:
        stderr.print(failure, style="red")
    return failure is None


def _iter_plans(
    source: AnySource, days: Sequence[date], *, refresh: bool
) -> Iterator[tuple[Request, SyncPlan]]:
    """Find the days that need a run, as a sensor does: nothing is written, and no job is executed.

    At most DAYS_PER_RUN days are planned at a time, so that memory does not grow with the range.
    """
    from platform_core.source import Mode, Request
    from platform_core.sync.planner import plan_sync

    mode = Mode.REFRESH if refresh else Mode.UPDATE
    for first, last in group_date_ranges(days, max_days=DAYS_PER_RUN):
        request = Request(list_days(first, last), mode, datetime.now(UTC), source.ledgers(), dry_run=True)
        yield request, plan_sync(source, request)
