"""Reads the report's test results, standings and temperatures from the warehouse, without dbt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import duckdb

from cove.report.findings import Finding, Level
from cove.report.temperature import RegionView, read_regions
from cove.seasons import LATEST_STANDINGS
from cove.warehouse import connect
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import BuildMetadata, FailedBuild, NodeResult
from cove.warehouse.status import WarehouseStatus
from platform_core.errors import CoveError, format_error
from platform_core.source import AnySource
from platform_core.text import pluralize

BUILD_COMMAND = "cove warehouse build"
_STATUSES_BY_SEVERITY = ("error", "fail", "warn", "skipped", "pass")
_STANDINGS = f"""
    from ({LATEST_STANDINGS})
    select * replace (coalesce(division_name, 'No division') as division_name)
    order by league_name, division_name not like '%East', division_name, division_rank, team_name
"""


@dataclass
class WarehouseView:
    findings: list[Finding] = field(default_factory=list)
    results: list[NodeResult] = field(default_factory=list)  # every test, and any model that failed
    standings: list[dict[str, Any]] = field(default_factory=list)
    regions: list[RegionView] = field(default_factory=list)


def get_node_name(result: NodeResult) -> str:
    return result.id.split(".")[2]


def read_warehouse(
    settings: WarehouseSettings, sources: Sequence[AnySource], has_days: bool
) -> WarehouseView:
    failed_build = FailedBuild.read(settings)
    view = WarehouseView(results=_read_last_results(BuildMetadata.read(settings.file), failed_build))
    view.findings += _iter_test_findings(view.results, bool(failed_build and failed_build.is_user_failure))
    try:
        if settings.file.exists():
            with connect(settings.file) as warehouse:
                view.standings = _query_rows(warehouse, _STANDINGS)
                view.regions = read_regions(partial(_query_rows, warehouse))
    except (CoveError, duckdb.Error) as error:
        view.findings.append(
            _build_finding(Level.PROBLEM, "It cannot be read", format_error(error), BUILD_COMMAND)
        )
    if has_days and not any(finding.level == Level.PROBLEM for finding in view.findings):
        with suppress(CoveError):  # a store that cannot be read is already its source's finding
            view.findings += _describe_staleness(WarehouseStatus.read(settings, sources))
    return view


def _read_last_results(metadata: BuildMetadata, failed: FailedBuild | None) -> list[NodeResult]:
    results = {node: NodeResult(node, "pass") for node in metadata.data_versions}
    results |= {node: NodeResult(node, "warn", failures=rows) for node, rows in metadata.warnings.items()}
    results |= {result.id: result for result in (failed.results if failed else ())}
    displayed = (result for result in results.values() if result.id.startswith("test.") or result.is_failure)
    return sorted(displayed, key=lambda result: (_STATUSES_BY_SEVERITY.index(result.status), result.id))


def _iter_test_findings(results: Sequence[NodeResult], is_user_failure: bool) -> Iterator[Finding]:
    if failed := [get_node_name(result) for result in results if result.is_failure]:
        effect = "your own models were not updated" if is_user_failure else "nothing was swapped in"
        detail = f"dbt failed on {', '.join(failed)}, so {effect}. Fix the cause, and retry."
        yield _build_finding(
            Level.PROBLEM, "The last build failed", detail, f"{BUILD_COMMAND} --retry-failed"
        )
    if warned := [get_node_name(result) for result in results if result.status == "warn"]:
        yield _build_finding(
            Level.WARNING, f"{pluralize(len(warned), 'test')} with a warning", ", ".join(warned)
        )


def _describe_staleness(status: WarehouseStatus) -> Iterator[Finding]:
    if not status.settings.file.exists():
        yield _build_finding(
            Level.WARNING, "Not built yet", "Standings and charts come from it.", BUILD_COMMAND
        )
    elif not status.is_built:
        yield _build_finding(
            Level.WARNING, "Behind the store", "Standings and charts may be out of date.", BUILD_COMMAND
        )
    elif not status.is_current:
        yield _build_finding(
            Level.WARNING, "Not published", "Its copy in the cloud is out of date.", BUILD_COMMAND
        )


def _build_finding(level: Level, title: str, detail: str, *commands: str) -> Finding:
    return Finding(level, "Warehouse", title, detail, commands, "warehouse")


def _query_rows(warehouse: duckdb.DuckDBPyConnection, query: str) -> list[dict[str, Any]]:
    with suppress(duckdb.CatalogException):  # a build with --select creates only some tables
        rows = warehouse.sql(query)
        names = rows.columns
        return [dict(zip(names, row, strict=True)) for row in rows.fetchall()]
    return []
