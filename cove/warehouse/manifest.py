"""A typed view of dbt's manifest, and selections on it, which dbt's own selector evaluates."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dagster_dbt import DbtProject
from dagster_dbt.utils import select_unique_ids

from cove.warehouse.inputs import COVE_PROJECT_KEY, USER_PROJECT_KEY
from cove.warehouse.project import ProjectFiles
from cove.warehouse.state import BuildMetadata

COVE_PACKAGE = "cove"
# Depends on every source. A test that belongs to no model, such as a source's, is a check on it.
LOADED_MODEL_ID = "model.cove.loaded"


def is_user_node(node_id: str) -> bool:
    return node_id.split(".")[1] != COVE_PACKAGE


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot, data test or unit test. `properties` is its entry in the manifest."""

    id: str
    properties: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.properties["name"])

    @property
    def selector(self) -> str:
        # A selector has no escape syntax: a space or comma in a directory's name would be an operator.
        return "fqn:" + re.sub(r"[^\w.-]", "?", ".".join(self.properties["fqn"]))

    @property
    def parent_ids(self) -> list[str]:
        return list(self.properties["depends_on"].get("nodes", ()))

    @property
    def is_unit_test(self) -> bool:
        return self.id.startswith("unit_test.")

    @property
    def is_test(self) -> bool:
        return self.is_unit_test or self.id.startswith("test.")

    @property
    def relation(self) -> str:
        """`schema.table`, for a node that is not a test."""
        return f"{self.properties['schema']}.{self.properties['alias']}"

    @property
    def is_mart(self) -> bool:
        return not self.is_test and self.properties["schema"] not in ("staging", "intermediate")


@dataclass(frozen=True)
class ParsedProject:
    """Cove's dbt project with the user's, or without it if `user_error` says why that is invalid."""

    directory: Path
    files: ProjectFiles
    manifest: Mapping[str, Any]
    cove_manifest: Mapping[str, Any]
    user_error: str | None = None

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """The nodes that `dbt build` executes, by id. An ephemeral model is not executed."""
        return {
            node_id: Node(node_id, properties)
            for node_id, properties in (self.manifest["nodes"] | self.manifest["unit_tests"]).items()
            if properties["resource_type"] in ("model", "seed", "snapshot", "test", "unit_test")
            and properties["config"].get("materialized") != "ephemeral"
        }

    @cached_property
    def default_ids(self) -> set[str]:
        """The ids of a complete build, which omits unit tests."""
        return {node.id for node in self.nodes.values() if not node.is_unit_test}

    @property
    def marts(self) -> list[Node]:
        """Cove's own marts."""
        return [node for node in self.nodes.values() if node.is_mart and not is_user_node(node.id)]

    def exclude_user_project(self, error: str) -> "ParsedProject":
        return replace(self, manifest=self.cove_manifest, user_error=error)

    def get_model(self, node_id: str) -> Node | None:
        """Return the node itself, or the model that it tests; None for a unit test or a source's test."""
        node = self.nodes[node_id]
        if not node.is_test:
            return node
        candidate_ids = [] if node.is_unit_test else [node.properties.get("attached_node"), *node.parent_ids]
        return next((self.nodes[candidate] for candidate in candidate_ids if candidate in self.nodes), None)

    def get_model_ids(self, node_ids: Iterable[str]) -> set[str]:
        """Return the models whose assets a run must select in order to execute `node_ids`."""
        return {model.id if (model := self.get_model(node_id)) else LOADED_MODEL_ID for node_id in node_ids}

    def select_ids(self, selectors: Iterable[str]) -> set[str]:
        """Return the ids that the union of dbt `selectors` matches, with the tests of the matched models."""
        if not (selection := " ".join(selectors)):
            return set()
        node_ids = select_unique_ids(selection, "", "", DbtProject(self.directory), self.manifest)
        return self.nodes.keys() & node_ids

    def add_descendants(self, node_ids: Collection[str]) -> set[str]:
        selectors = (
            f"{self.nodes[node_id].selector}+" for node_id in node_ids if not self.nodes[node_id].is_test
        )
        return {*node_ids, *self.select_ids(selectors)} & self.default_ids

    def add_unbuilt_ancestors(self, node_ids: Collection[str], metadata: BuildMetadata) -> set[str]:
        """Return `node_ids`, their ancestors that were never built, and the tests on those ancestors."""
        unbuilt_ids = self.default_ids - metadata.data_versions.keys() - {*node_ids}
        if not unbuilt_ids:
            return {*node_ids}
        candidate_ids = unbuilt_ids & self.select_ids(
            f"+{self.nodes[node_id].selector}" for node_id in node_ids
        )
        model_ids = {node_id for node_id in candidate_ids if not self.nodes[node_id].is_test}
        test_ids = {node_id for node_id in candidate_ids if {*self.nodes[node_id].parent_ids} <= model_ids}
        return {*node_ids, *model_ids, *test_ids}

    def find_outdated(self, metadata: BuildMetadata, fingerprints: Mapping[str, str]) -> set[str]:
        """Return the nodes that are out of date or untested, given the inputs' current `fingerprints`."""
        changed_keys = {key for key, value in fingerprints.items() if metadata.fingerprints.get(key) != value}
        source_selectors = (
            f"source:{source['package_name']}.{source['source_name']}.{source['name']}+"
            for source in self.manifest["sources"].values()
            if f"{source['schema']}.{source['identifier']}" in changed_keys
        )
        modified_ids = [
            node_id
            for node_id in self.default_ids
            if (USER_PROJECT_KEY if is_user_node(node_id) else COVE_PROJECT_KEY) in changed_keys
            or node_id in metadata.outdated_ids
            or node_id not in metadata.data_versions
        ]
        return (self.select_ids(source_selectors) & self.default_ids) | self.add_descendants(modified_ids)
