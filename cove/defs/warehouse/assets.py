"""dbt's models as assets and its tests as checks, and the asset that exports the marts."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import dagster as dg
from dagster_dbt import DbtCliResource, dbt_assets
from dagster_duckdb import DuckDBResource
from dbt_common.exceptions import DbtBaseException
from pydantic import Field

from cove.defs.warehouse.events import format_failure, iter_events
from cove.defs.warehouse.translator import NAME, WarehouseTranslator, attach_tests_to_models, get_model_key
from cove.sources import load_sources
from cove.warehouse.build import run_build_in_draft
from cove.warehouse.cloud.export import export_marts, list_destinations
from cove.warehouse.manifest import LOADED_MODEL_ID, ParsedProject, is_user_node
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import FailedBuild
from platform_core.defs.runs import build_retry_policy, wrap_step
from platform_core.errors import CoveError, ErrorCode, UsageError
from platform_core.retries import Retries
from platform_core.text import pluralize

STEP = "build_warehouse"
CLOUD_KEY = dg.AssetKey([NAME, "cloud"])


class DbtConfig(dg.Config):
    command: Literal["build", "run", "test"] = Field(
        default="build", description="build is models and tests; run is models alone; test is tests alone."
    )
    select: str = Field(
        default="", description="A dbt selection, such as `games+`, within the selected assets."
    )
    full_refresh: bool = Field(
        default=False, description="Read every day from the store again, and rebuild incremental models."
    )
    retry_failed: bool = Field(
        default=False, description="Only the nodes that failed, and their descendants."
    )


def build_dbt_assets(settings: WarehouseSettings, project: ParsedProject) -> dg.AssetsDefinition:
    @dbt_assets(
        manifest=attach_tests_to_models(project),
        name=STEP,
        dagster_dbt_translator=WarehouseTranslator(settings.owners),
    )
    def build_warehouse(
        context: dg.AssetExecutionContext, config: DbtConfig, dbt: DbtCliResource, draft: DuckDBResource
    ) -> Iterator[Any]:
        with wrap_step(NAME, context):
            node_ids = select_nodes(settings, project, config) & _get_selected_ids(
                context, project, check_keys
            )
            if not node_ids:
                context.log.warning("The selection contains no model or test, so nothing was run.")
                return
            outcome = run_build_in_draft(
                settings,
                load_sources(),
                project,
                node_ids,
                dbt=dbt,
                database=draft,
                full_refresh=config.full_refresh,
                # A re-execution continues in its parent's draft.
                retry_failed=config.retry_failed or context.run.parent_run_id is not None,
            )
        context.log.info(f"Read {pluralize(outcome.units_read, 'changed day')} from the store.")
        yield from iter_events(context, settings, project, check_keys, outcome)
        if not outcome.succeeded:
            raise dg.Failure(format_failure(settings, project, outcome), allow_retries=False)

    check_keys = {
        str(spec.metadata["dagster_dbt/unique_id"]): spec.key for spec in build_warehouse.check_specs
    }
    return build_warehouse


def build_cloud_asset(settings: WarehouseSettings, project: ParsedProject) -> dg.AssetsDefinition:
    destinations = ", ".join(list_destinations(settings))
    marts = sorted(node.relation for node in project.marts)

    @dg.asset(
        key=CLOUD_KEY,
        deps=[get_model_key(node) for node in project.marts],
        description=f"The tested marts, copied to {destinations}. Each table is replaced atomically.",
        group_name=f"{NAME}_cloud",
        kinds={kind for kind in ("motherduck", "snowflake") if getattr(settings, kind)},
        owners=settings.owners,
        code_version="1",
        retry_policy=build_retry_policy(Retries.load().step),
        output_required=False,
    )
    def publish_marts(
        context: dg.AssetExecutionContext, duckdb: DuckDBResource
    ) -> Iterator[dg.MaterializeResult[Any]]:
        # Entering `session` closes it after an error too, which the resource does not.
        with wrap_step(NAME, context, retry_transient=True), duckdb.get_connection() as session, session:
            is_exported = export_marts(settings, session, marts)
        if is_exported:
            yield dg.MaterializeResult(metadata={"destinations": destinations, "tables": len(marts)})
        else:
            context.log.warning("Nothing was published: part of the warehouse is out of date or untested.")

    return publish_marts


def select_nodes(settings: WarehouseSettings, project: ParsedProject, config: DbtConfig) -> set[str]:
    """Return the ids of the nodes that `config` selects. Raises UsageError for an invalid `config.select`."""
    node_ids = _evaluate_selection(project, config.select) if config.select.strip() else project.default_ids
    if config.retry_failed:
        failed_build = FailedBuild.read(settings)
        failed_ids = {result.id for result in failed_build.results} if failed_build else set()
        if failed_build and failed_build.is_user_failure:
            # The fix may have added, renamed or deleted nodes; a build must then record that too.
            failed_ids |= {LOADED_MODEL_ID, *filter(is_user_node, project.nodes)}
        node_ids = node_ids & failed_ids
    if config.command == "build":
        return node_ids
    return {node_id for node_id in node_ids if project.nodes[node_id].is_test == (config.command == "test")}


def _evaluate_selection(project: ParsedProject, selection: str) -> set[str]:
    try:
        node_ids = project.select_ids([selection])
    except DbtBaseException as error:
        raise UsageError(f"Invalid selection {selection!r}: {' '.join(str(error).split())}") from None
    # dbt adds a model's unit tests to it, but they run only if the selection names them.
    if not re.search(r"unit_test|test_type:unit", selection):
        node_ids &= project.default_ids
    if not node_ids and project.user_error:
        raise CoveError(f"Your dbt project is invalid: {project.user_error}", code=ErrorCode.WAREHOUSE_BUILD)
    if not node_ids:
        raise UsageError(f"No model or test matches {selection!r}. Try a name such as games, games+ or mlb.")
    return node_ids


def _get_selected_ids(
    context: dg.AssetExecutionContext, project: ParsedProject, check_keys: dict[str, dg.AssetCheckKey]
) -> set[str]:
    """Return the nodes of the run's assets and checks. Unit tests, being neither, follow `cove.loaded`."""
    check_ids = {node_id for node_id, key in check_keys.items() if key in context.selected_asset_check_keys}
    return check_ids | {
        node.id
        for node in project.nodes.values()
        if node.id not in check_keys
        and get_model_key(project.get_model(node.id) or project.nodes[LOADED_MODEL_ID])
        in context.selected_asset_keys
    }
