"""The date range options that commands share."""

from __future__ import annotations

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from cove.cli.console import stderr
from platform_core.days import parse_day, validate_day_range
from platform_core.errors import UsageError
from platform_core.text import pluralize

if TYPE_CHECKING:
    from platform_core.source import AnySource

_FROM = typer.Option("--from", metavar="DAY", help='The first day: 2025-05-17, "May 17 2025" or yesterday.')
_TO = typer.Option("--to", metavar="DAY", help="The last day, which is included.")
FirstDay = Annotated[str, _FROM]
LastDay = Annotated[str, _TO]
OptionalFirstDay = Annotated[str | None, _FROM]
OptionalLastDay = Annotated[str | None, _TO]
Season = Annotated[
    int | None,
    typer.Option(
        "--season",
        metavar="YEAR",
        help="That year's complete season up to today, with international openers and the postseason.",
    ),
]


def read_range(source: AnySource, first: str, last: str) -> list[date]:
    """Return the days from `first` to `last`, and print the parsed range for the user to verify.

    Raises UsageError for an invalid date or a range outside that of `source`.
    """
    today = source.settings.get_today(datetime.now(UTC))
    bounds = (parse_day(text, today, month_first=source.month_first) for text in (first, last))
    days = validate_day_range(*bounds, earliest=source.settings.first_day, today=today)
    stderr.print(f"{source.title}: {days[0]} to {days[-1]} ({pluralize(len(days), 'day')})", style="bold")
    return days


def read_season_or_range(
    source: AnySource, season: int | None, first: str | None, last: str | None
) -> list[date]:
    """Return the days of `--season`, or of `--from` and `--to`. Raises UsageError for both or neither."""
    if season is None:
        if first is None or last is None:
            raise UsageError("Give either --season YEAR, or both --from DAY and --to DAY.")
        return read_range(source, first, last)
    if first is not None or last is not None:
        raise UsageError("--season cannot be combined with --from or --to; give the season or the range.")
    earliest, today = source.settings.first_day, source.settings.get_today(datetime.now(UTC))
    if not earliest.year <= season <= today.year:
        raise UsageError(
            f"--season {season} is out of range; give a year from {earliest.year} (the first_day setting) "
            f"to {today.year}."
        )
    # The calendar year contains the season regardless of its dates, and a day with no games costs no request.
    return read_range(source, str(max(date(season, 1, 1), earliest)), str(date(season, 12, 31)))
