"""`cove mlb report`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cove.cli.console import stderr, stdout
from cove.cli.options import FirstDay, LastDay, read_range
from cove.cli.sync import update_days
from platform_core.errors import TransientError, format_error

if TYPE_CHECKING:
    from mlb_platform.analysis.team import Analysis
    from mlb_platform.source import MlbSource


def print_team_report(
    team: Annotated[
        str, typer.Argument(help="A name, city, abbreviation or id: Twins, Minnesota, MIN, 142.")
    ],
    first: FirstDay,
    last: LastDay,
    game_types: Annotated[
        Literal["regular", "postseason", "spring", "all"],
        typer.Option("--games", help="The game types to include."),
    ] = "regular",
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Analyse a team's game lengths and margins. Days missing from the store are fetched first."""
    from mlb_platform.analysis.team import require_published_days
    from mlb_platform.clubs import find_club
    from mlb_platform.source import MlbSource

    source = MlbSource.from_settings()
    days = read_range(source, first, last)
    resolved_team = find_club(source, team, range(days[0].year, days[-1].year + 1))
    _sync_days(source, days)
    require_published_days(source.ledgers()[source.name], days)

    from cove.defs.mlb_report import run_analysis

    date_range = {"first_day": str(days[0]), "last_day": str(days[-1])}
    analysis = run_analysis(source, {"team": str(resolved_team.id), "game_types": game_types, **date_range})
    if as_json:
        print(json.dumps(analysis.summary(), indent=2, default=str))
    else:
        _print_analysis(analysis)


def _sync_days(source: MlbSource, days: Sequence[date]) -> None:
    from mlb_platform.analysis.team import find_missing_dates

    try:
        update_days(source, days)  # `require_published_days` rejects a failed day.
    except TransientError as error:
        if find_missing_dates(source.ledgers()[source.name], days):
            raise
        stderr.print(
            f"Using the stored days, unchecked for corrections: {format_error(error)}", style="yellow"
        )


def _print_analysis(analysis: Analysis) -> None:
    from rich import box
    from rich.table import Column, Table

    from mlb_platform.analysis.report import (
        build_games_grid,
        build_statistics_grid,
        format_findings,
        format_title,
    )

    stdout.print(format_title(analysis), style="bold")
    stdout.print("\n".join(format_findings(analysis)))
    for (header, *rows), text_column_count in (
        (build_statistics_grid(analysis), 1),
        (build_games_grid(analysis), 3),
    ):
        columns = (
            Column(name, justify="left" if index < text_column_count else "right")
            for index, name in enumerate(header)
        )
        table = Table(*columns, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*row)
        stdout.print(table)
