"""Runs the warehouse's job for a command."""

from collections.abc import Collection
from dataclasses import dataclass, field

import dagster as dg

from cove.defs.instance import open_instance
from cove.defs.interactive import run_interactive_job
from cove.defs.warehouse.assets import CLOUD_KEY, STEP, DbtConfig, select_nodes
from cove.defs.warehouse.location import (
    JOB_NAME,
    find_nodes_to_update,
    get_asset_keys,
    load_project_and_definitions,
)
from cove.defs.warehouse.translator import NAME
from cove.sources import load_sources
from cove.warehouse.cloud.export import list_destinations
from cove.warehouse.manifest import ParsedProject
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import FailedBuild
from cove.warehouse.status import WarehouseStatus
from platform_core.defs.runs import get_failure_message
from platform_core.errors import UsageError


@dataclass
class BuildReport:
    model_count: int = 0
    passed_test_count: int = 0
    destinations: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: str | None = None


def run_update(status: WarehouseStatus) -> BuildReport:
    """Run the job for the nodes that are outdated according to `status`."""
    project, definitions = load_project_and_definitions(status.settings)
    return _run_job(status.settings, project, definitions, find_nodes_to_update(project, status), DbtConfig())


def run_build(settings: WarehouseSettings, config: DbtConfig) -> BuildReport:
    """Run the job for the nodes that `config` selects. Raises UsageError if it selects none."""
    project, definitions = load_project_and_definitions(settings)
    if not (node_ids := select_nodes(settings, project, config)):
        raise UsageError(f"That selection contains nothing to {config.command}.")
    return _run_job(settings, project, definitions, node_ids, config)


def _run_job(
    settings: WarehouseSettings,
    project: ParsedProject,
    definitions: dg.Definitions,
    node_ids: Collection[str],
    config: DbtConfig,
) -> BuildReport:
    job = definitions.resolve_job_def(JOB_NAME)
    ops = {STEP: {"config": config.model_dump()}} if node_ids else {}
    keys = get_asset_keys(settings, project, node_ids)
    report = BuildReport()
    with open_instance() as instance:
        for event in run_interactive_job(job, instance, location=NAME, ops=ops, assets=keys):
            _record_event(report, settings, event)
        # A failure in the user's project ends the run before the export of Cove's own tables.
        failed_build = FailedBuild.read(settings) if node_ids and report.failure else None
        if failed_build and WarehouseStatus.read(settings, load_sources()).is_export_pending:
            for event in run_interactive_job(job, instance, location=NAME, assets=[CLOUD_KEY]):
                _record_event(report, settings, event)
    return report


def _record_event(report: BuildReport, settings: WarehouseSettings, event: dg.DagsterEvent) -> None:
    if isinstance(check := event.event_specific_data, dg.AssetCheckEvaluation):
        report.passed_test_count += check.passed
        if not check.passed and check.severity == dg.AssetCheckSeverity.WARN:
            rows = check.metadata.get("failing_rows")
            report.warnings.append(f"Warning: {check.description}" + (f"\n\n{rows.value}\n" if rows else ""))
    elif event.is_step_materialization and event.asset_key == CLOUD_KEY:
        report.destinations = list_destinations(settings)
    elif event.is_step_materialization:
        report.model_count += 1
    report.failure = report.failure or get_failure_message(event)
