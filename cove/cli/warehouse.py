"""`cove warehouse build`, and the update that follows a sync."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cove.cli.console import stderr, stdout
from platform_core.errors import UsageError
from platform_core.text import pluralize

if TYPE_CHECKING:
    from cove.defs.warehouse.launch import BuildReport
    from cove.warehouse.settings import WarehouseSettings


class DbtCommand(StrEnum):
    BUILD = "build"
    RUN = "run"
    TEST = "test"


def build_warehouse(
    select: Annotated[
        list[str] | None,
        typer.Option("--select", "-s", help="A dbt selection, such as mlb, games+ or +standings."),
    ] = None,
    command: Annotated[
        DbtCommand, typer.Option(help="run is models without tests; test is tests alone.")
    ] = DbtCommand.BUILD,
    full_refresh: Annotated[
        bool, typer.Option("--full-refresh", help="Read every day from the store again.")
    ] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Run only the nodes that failed, and their descendants.")
    ] = False,
) -> None:
    """Run dbt on a copy of the warehouse, and swap the copy in if nothing fails."""
    from cove.warehouse.settings import WarehouseSettings
    from cove.warehouse.state import FailedBuild

    settings = WarehouseSettings.load()
    if retry_failed and not FailedBuild.read(settings):
        stdout.print("warehouse: no model or test failed last time, so there is nothing to retry.")
        return
    if command == DbtCommand.TEST and not settings.file.exists():
        raise UsageError("There is no warehouse to test yet; run `cove warehouse build` first.")
    with _acquire_writer_lock(settings), _track_progress("Building the warehouse"):
        from cove.defs.warehouse.assets import DbtConfig
        from cove.defs.warehouse.launch import run_build

        config = DbtConfig(
            command=command.value,
            select=" ".join(select or []),
            full_refresh=full_refresh,
            retry_failed=retry_failed,
        )
        report = run_build(settings, config)
    raise typer.Exit(0 if _print_report(report) else 1)


def update_warehouse() -> bool:
    """Rebuild what the store's changes affect, if anything. Returns whether the warehouse is up to date."""
    from cove.sources import load_sources
    from cove.warehouse.settings import WarehouseSettings
    from cove.warehouse.status import WarehouseStatus

    settings = WarehouseSettings.load()
    with _acquire_writer_lock(settings):
        status = WarehouseStatus.read(settings, load_sources())
        if status.is_current:
            stdout.print("warehouse: up to date")
            return True
        with _track_progress("Updating the warehouse"):
            from cove.defs.warehouse.launch import run_update

            report = run_update(status)
    return _print_report(report)


@contextmanager
def _acquire_writer_lock(settings: WarehouseSettings) -> Iterator[None]:
    """Acquired before the slow imports, so that the sensor does not start the same build meanwhile."""
    from cove.warehouse.state import get_writer_lock, is_being_built

    if is_being_built(settings):
        stderr.print("Waiting for another build of the warehouse to end.")
    with get_writer_lock(settings):
        yield


def _track_progress(description: str) -> AbstractContextManager[object]:
    if stderr.is_terminal:
        return stderr.status(description, refresh_per_second=4)
    stderr.print(f"{description}...")
    return nullcontext()


def _print_report(report: BuildReport) -> bool:
    for warning in report.warnings:
        stderr.print(warning, style="yellow")
    if report.failure:
        stderr.print(report.failure, style="red")
        return False
    summary = f"{pluralize(report.model_count, 'model')} built, "
    summary += f"{pluralize(report.passed_test_count, 'test')} passed"
    stdout.print(f"warehouse: {summary}" + "".join(f", published to {name}" for name in report.destinations))
    return True
