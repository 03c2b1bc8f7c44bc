"""Converts a finished build's results to Dagster events and a failure message."""

from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from cove.defs.warehouse.translator import get_model_key
from cove.warehouse.build import USER_PROJECT_ID, BuildResult
from cove.warehouse.manifest import LOADED_MODEL_ID, ParsedProject
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import NodeResult
from platform_core.text import pluralize


def iter_events(
    context: dg.AssetExecutionContext,
    settings: WarehouseSettings,
    project: ParsedProject,
    check_keys: Mapping[str, dg.AssetCheckKey],
    outcome: BuildResult,
) -> Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult | dg.AssetCheckEvaluation]:
    """Yield each test's result, and a materialization for each selected model that was swapped in."""
    for result in outcome.results:
        node = project.nodes.get(result.id)
        if not node or result.status == "skipped":
            continue
        if node.is_test:
            key = check_keys.get(node.id) or dg.AssetCheckKey(
                get_model_key(project.nodes[LOADED_MODEL_ID]), node.name
            )
            # A result must be for a selected check; an evaluation may be for any.
            is_selected = key in context.selected_asset_check_keys
            yield (dg.AssetCheckResult if is_selected else dg.AssetCheckEvaluation)(
                asset_key=key.asset_key,
                check_name=key.name,
                passed=result.status == "pass",
                severity=dg.AssetCheckSeverity.WARN
                if result.status == "warn"
                else dg.AssetCheckSeverity.ERROR,
                description=None if result.status == "pass" else _format_cause(settings, project, result),
                metadata={"failing_rows": dg.MetadataValue.md(result.sample)} if result.sample else {},
            )
        elif node.id in outcome.data_versions and get_model_key(node) in context.selected_asset_keys:
            yield dg.MaterializeResult(
                asset_key=get_model_key(node),
                data_version=dg.DataVersion(outcome.data_versions[node.id]),
                metadata={
                    "path": dg.MetadataValue.path(settings.file),
                    "seconds": result.seconds,
                    **({} if result.row_count is None else {"dagster/row_count": result.row_count}),
                    **({"preview": dg.MetadataValue.md(result.sample)} if result.sample else {}),
                },
            )


def format_failure(settings: WarehouseSettings, project: ParsedProject, outcome: BuildResult) -> str:
    """Return a message that names each failed node, its first failing rows and the skipped models."""
    lines = [
        _format_cause(settings, project, result) + (f"\n\n{result.sample}\n" if result.sample else "")
        for result in outcome.results
        if result.is_failure
    ]
    skipped_nodes = (project.nodes.get(result.id) for result in outcome.results if result.status == "skipped")
    if relations := sorted(node.relation for node in skipped_nodes if node and not node.is_test):
        lines.append(f"Skipped: {', '.join(relations)}.")
    effect = "The warehouse is as it was."
    if outcome.is_user_failure:
        effect = f"Cove's tables are not affected; those of {settings.project_directory} are as they were."
    return "\n".join([*lines, f"{effect} Fix the cause, then run `cove warehouse build --retry-failed`."])


def _format_cause(settings: WarehouseSettings, project: ParsedProject, result: NodeResult) -> str:
    node = project.nodes.get(result.id)
    if result.id == USER_PROJECT_ID:
        subject = f"The dbt project {settings.project_directory}"
    elif not node:
        subject = result.id  # an on-run-start or on-run-end hook
    elif not node.is_test:
        subject = f"{node.properties['resource_type'].capitalize()} {node.relation}"
    else:
        model = project.get_model(node.id)
        subject = f"Test {node.name}" + (f" on {model.relation}" if model else "")
    if result.failures:
        return f"{subject} found {pluralize(result.failures, 'row')}."
    return f"{subject} failed: {' '.join(result.message.split())}"
