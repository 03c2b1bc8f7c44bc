"""The warehouse's definitions within its code location."""

from collections.abc import Collection

import dagster as dg
from dagster_duckdb import DuckDBResource

from cove.defs.warehouse.assets import CLOUD_KEY, build_cloud_asset, build_dbt_assets
from cove.defs.warehouse.sensor import build_update_sensor
from cove.defs.warehouse.translator import NAME, get_model_key
from cove.warehouse.cloud.export import list_destinations
from cove.warehouse.dbt import create_dbt_resource, load_project
from cove.warehouse.draft import create_draft_resource
from cove.warehouse.manifest import LOADED_MODEL_ID, ParsedProject
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.status import WarehouseStatus
from platform_core.defs.run_timeout import MAX_RUNTIME_TAG
from platform_core.defs.runs import SOURCE_TAG
from platform_core.errors import format_error
from platform_core.retries import Timeouts

JOB_NAME = "warehouse_build"


def load_warehouse_definitions() -> dg.Definitions:
    return load_project_and_definitions(WarehouseSettings.load())[1]


def load_project_and_definitions(settings: WarehouseSettings) -> tuple[ParsedProject, dg.Definitions]:
    """Return the parsed project and its definitions, without the user's nodes if Dagster rejects them."""
    project = load_project(settings)
    if project.manifest is not project.cove_manifest:
        try:
            definitions = _build_definitions(settings, project)
            dg.Definitions.validate_loadable(definitions)
            return project, definitions
        except Exception as error:  # such as two checks of one name, or an invalid asset key
            project = project.exclude_user_project(format_error(error))
    return project, _build_definitions(settings, project)


def get_asset_keys(
    settings: WarehouseSettings, project: ParsedProject, node_ids: Collection[str]
) -> list[dg.AssetKey]:
    """Return the assets to select in order to run `node_ids`, and then the cloud export if there is one."""
    keys = sorted(get_model_key(project.nodes[model_id]) for model_id in project.get_model_ids(node_ids))
    return [*keys, CLOUD_KEY] if list_destinations(settings) else keys


def find_nodes_to_update(project: ParsedProject, status: WarehouseStatus) -> set[str]:
    """Return the nodes that bring the warehouse up to date; none if only the cloud export is outdated."""
    if status.is_built:
        return set()
    # With no outdated node, as after a model was deleted, a build must still record the new inputs.
    return project.find_outdated(status.built, status.inputs.compute_fingerprints()) or {LOADED_MODEL_ID}


def _build_definitions(settings: WarehouseSettings, project: ParsedProject) -> dg.Definitions:
    assets = [build_dbt_assets(settings, project)]
    if list_destinations(settings):
        assets.append(build_cloud_asset(settings, project))
    job = dg.define_asset_job(
        JOB_NAME,
        selection=dg.AssetSelection.assets(*assets),
        description="Builds a copy of the warehouse with dbt, and swaps it in if no model or test fails.",
        run_tags={SOURCE_TAG: NAME, MAX_RUNTIME_TAG: round(Timeouts.load().run)},
    )

    def select_outdated_assets(status: WarehouseStatus) -> list[dg.AssetKey] | None:
        if status.has_failed_build:
            return [CLOUD_KEY]
        if status.inputs.project_files.fingerprint != project.files.fingerprint:
            return None  # every asset: the run loads the edited project, which this process has not seen
        return get_asset_keys(settings, project, find_nodes_to_update(project, status))

    return dg.Definitions(
        assets=assets,
        jobs=[job],
        sensors=[build_update_sensor(settings, job, select_outdated_assets)],
        resources={
            "dbt": create_dbt_resource(settings),
            "draft": create_draft_resource(settings),
            "duckdb": DuckDBResource(database=":memory:"),
        },
        executor=dg.in_process_executor,
    )
