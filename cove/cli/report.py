"""`cove report`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from platform_core.errors import CoveError


def run_report(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            dir_okay=False,
            help="The file to write.",
            show_default="$COVE_HOME/reports/report.html",
        ),
    ] = None,
) -> None:
    """Write one offline HTML page of days, checks, standings and temperatures, and print its path."""
    typer.echo(write_report(output))


def write_report(output: Path | None = None) -> Path:
    """Write the page to `output` or the default path, and return the path. Raises CoveError on failure."""
    from cove.report.page import render_page
    from cove.sources import load_sources
    from cove.warehouse.settings import WarehouseSettings
    from platform_core.config.locations import get_home

    path = (output or get_home() / "reports" / "report.html").expanduser().absolute()
    page = render_page(load_sources(), WarehouseSettings.load(), datetime.now(UTC))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise CoveError(f"Cannot write the report {path}: {error.strerror}.") from None
    return path
