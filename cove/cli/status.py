"""`cove status`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from cove.cli.console import stderr, stdout

if TYPE_CHECKING:
    from cove.seasons import SeasonStatus
    from cove.status import DatasetStatus

MAX_LISTED_ITEMS = 10
STATE_COLOURS = {
    "complete": "green",
    "provisional": "cyan",
    "waiting": "yellow",
    "failed": "red",
    "missing": "yellow",
}


def print_status(
    as_json: Annotated[bool, typer.Option("--json", help="Print the full status as JSON.")] = False,
) -> None:
    """Show each source's days by state, failed checks, incomplete seasons, and the command for each gap."""
    import msgspec

    from cove.sources import load_sources
    from cove.status import list_dataset_statuses

    datasets = [
        dataset for source in load_sources() for dataset in list_dataset_statuses(source, datetime.now(UTC))
    ]
    for dataset in datasets:
        if dataset.source == "mlb":
            dataset.seasons = _read_seasons()
    if as_json:
        typer.echo(
            msgspec.json.format(msgspec.json.encode({dataset.dataset: dataset for dataset in datasets}))
        )
        return
    for dataset in datasets:
        _print_dataset(dataset)


def _read_seasons() -> list[SeasonStatus] | None:
    """Return None for an unreadable warehouse, which must not hide the state of the store."""
    from cove.seasons import read_season_statuses
    from cove.warehouse.settings import WarehouseSettings
    from platform_core.errors import CoveError, format_error

    try:
        return read_season_statuses(WarehouseSettings.load())
    except CoveError as error:
        stderr.print(f"Season completeness is unknown. {format_error(error)}", style="yellow")
        return None


def _print_season(season: SeasonStatus) -> None:
    label = f"  {'season':<12}{season.season} in the warehouse"
    if season.is_complete:
        stdout.print(f"{label}: complete to {season.last}", style="green")
        return
    teams = f"{season.complete_team_count} of {season.team_count} teams agree with MLB's record"
    stdout.print(f"{label}: incomplete; {teams} on {season.last}", style="yellow")
    stdout.print(f"{'':14}{season.command}")


def _print_dataset(status: DatasetStatus) -> None:
    stdout.print(status.dataset, style="bold", end="  ")
    if not status.first:
        stdout.print(f"no days yet; load some with: cove {status.source} sync --from DAY --to DAY")
        return
    counts = ", ".join(f"{count:,} {state}" for state, count in status.days.items() if count)
    stdout.print(f"{status.first} to {status.last}: {counts}")
    for season in status.seasons or ():
        _print_season(season)
    gaps = sorted(status.gaps, key=lambda gap: (gap.state != "failed", -gap.first.toordinal()))
    for gap in gaps[:MAX_LISTED_ITEMS]:
        days = str(gap.first) if gap.first == gap.last else f"{gap.first} to {gap.last}"
        stdout.print(
            f"  {gap.state:<12}{days}" + (f": {gap.problem}" if gap.problem else ""),
            style=STATE_COLOURS[gap.state],
        )
        if gap.evidence:
            stdout.print(f"{'':14}evidence: {gap.evidence}", style="dim")
        stdout.print(f"{'':14}{gap.command}")
    for check in status.failed_checks[:MAX_LISTED_ITEMS]:
        # A blocking check's problem is already printed with its day.
        label, problem = ("check", "failed") if check.blocking else ("warning", check.problem)
        stdout.print(
            f"  {label:<12}{check.day} {check.check}: {problem}", style="red" if check.blocking else "yellow"
        )
    if omitted_count := len(gaps[MAX_LISTED_ITEMS:]) + len(status.failed_checks[MAX_LISTED_ITEMS:]):
        stdout.print(f"  and {omitted_count:,} more; --json lists all", style="dim")
