"""Maps dbt's nodes to Dagster's asset keys, specs and checks."""

import re
from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtTranslator, DagsterDbtTranslatorSettings, DbtProject

from cove.sources import load_source_types
from cove.warehouse.manifest import LOADED_MODEL_ID, Node, ParsedProject
from cove.warehouse.project import hash_python_model_code
from platform_core.hashing import digest

NAME = "warehouse"


def get_model_key(node: Node) -> dg.AssetKey:
    return dg.AssetKey([NAME, node.properties["schema"], node.properties["alias"]])


def attach_tests_to_models(project: ParsedProject) -> dict[str, Any]:
    """Return the manifest with each data test assigned to one model, so that every test becomes a check.

    Otherwise dagster-dbt omits a test of several models, of an ephemeral model or of a source.
    """
    nodes, child_map = dict(project.manifest["nodes"]), dict(project.manifest["child_map"])
    for test in (node for node in project.nodes.values() if node.is_test and not node.is_unit_test):
        model = project.get_model(test.id) or project.nodes[LOADED_MODEL_ID]
        properties = model.properties
        ref = {
            "name": model.name,
            "package": properties["package_name"],
            "version": properties.get("version"),
        }
        config = {**test.properties["config"], "meta": {"dagster": {"ref": ref}}}
        nodes[test.id] = {**test.properties, "config": config}
        child_map[model.id] = sorted({*child_map[model.id], test.id})
    return {**project.manifest, "nodes": nodes, "child_map": child_map}


class WarehouseTranslator(DagsterDbtTranslator):
    """Keys a model `warehouse/<schema>/<table>`, and a dbt source as the asset that writes its files."""

    def __init__(self, owners: list[str]) -> None:
        super().__init__(
            DagsterDbtTranslatorSettings(
                enable_duplicate_source_asset_keys=True,
                enable_source_metadata=False,
            )
        )
        self.owners = owners
        self.source_types = load_source_types()

    def get_asset_key(self, dbt_resource_props: Mapping[str, Any]) -> dg.AssetKey:
        properties = dbt_resource_props
        if properties["resource_type"] != "source":
            return get_model_key(Node(properties["unique_id"], properties))
        for source in self.source_types:
            if properties["schema"] == f"raw_{source.name}":
                asset_names = {asset.table.name: asset.name for asset in source.assets if asset.table}
                # A table with no asset of its own is written with the first table that has one.
                default_name = next(iter(asset_names.values()), source.assets[-1].name)
                asset_names |= {table.name: table.name for table in source.unpartitioned_tables.values()}
                return dg.AssetKey([source.name, asset_names.get(properties["identifier"], default_name)])
        return dg.AssetKey([properties["source_name"], properties["name"]])

    def get_asset_spec(
        self, manifest: Mapping[str, Any], unique_id: str, project: DbtProject | None
    ) -> dg.AssetSpec:
        spec = super().get_asset_spec(manifest, unique_id, project)
        # The loader's own tables, under `cove`, are not assets. Its list of units depends on every source.
        keys = {dependency.asset_key for dependency in spec.deps}
        if dg.AssetKey(["cove", "units"]) in keys:
            keys |= {dg.AssetKey([source.name, source.assets[-1].name]) for source in self.source_types}
        return spec.replace_attributes(deps=sorted(key for key in keys if key.path[0] != "cove"))

    def get_asset_check_spec(
        self,
        asset_spec: dg.AssetSpec,
        manifest: Mapping[str, Any],
        unique_id: str,
        project: DbtProject | None,
    ) -> dg.AssetCheckSpec | None:
        spec = super().get_asset_check_spec(asset_spec, manifest, unique_id, project)
        return spec and spec._replace(
            description=manifest["nodes"][unique_id]["description"] or spec.description
        )

    def get_code_version(self, dbt_resource_props: Mapping[str, Any]) -> str | None:
        code_version = super().get_code_version(dbt_resource_props)
        is_python = dbt_resource_props.get("language") == "python"
        return digest(code_version, hash_python_model_code()) if is_python else code_version

    def get_group_name(self, dbt_resource_props: Mapping[str, Any]) -> str:
        return re.sub(r"\W", "_", f"{NAME}_{dbt_resource_props['schema']}", flags=re.ASCII)

    def get_owners(self, dbt_resource_props: Mapping[str, Any]) -> list[str]:
        return self.owners
