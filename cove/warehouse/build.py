"""One build: copy the warehouse, load what changed, run dbt on the copy, and swap it in if nothing failed.

The user's nodes get a second such pass after Cove's, so that their failure cannot block Cove's tables.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import duckdb
from dagster_dbt import DbtCliResource
from dagster_duckdb import DuckDBResource

from cove.warehouse.dbt import create_dbt_resource, kill_orphaned_dbt, load_project, run_nodes
from cove.warehouse.draft import create_draft, drop_relation, open_draft, swap_in_draft
from cove.warehouse.inputs import USER_PROJECT_KEY, BuildInputs
from cove.warehouse.loading import load_raw_tables
from cove.warehouse.manifest import ParsedProject, is_user_node
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import (
    BuildMetadata,
    FailedBuild,
    NodeResult,
    get_writer_lock,
    translate_write_errors,
)
from platform_core.errors import CoveError
from platform_core.hashing import digest
from platform_core.source import AnySource
from platform_core.text import format_markdown_table

SAMPLE_ROW_COUNT = 10
USER_PROJECT_ID = "project.user.your dbt project"  # of a result that belongs to no single node


@dataclass
class BuildResult:
    results: list[NodeResult] = field(default_factory=list)  # in execution order
    data_versions: dict[str, str] = field(default_factory=dict)  # of the nodes that were swapped in
    units_read: int = 0

    @property
    def succeeded(self) -> bool:
        return all(result.is_done for result in self.results)

    @property
    def is_user_failure(self) -> bool:
        return {is_user_node(result.id) for result in self.results if result.is_failure} == {True}


def run_build_in_draft(
    settings: WarehouseSettings,
    sources: Sequence[AnySource],
    project: ParsedProject,
    node_ids: Collection[str],
    *,
    dbt: DbtCliResource,
    database: DuckDBResource,
    full_refresh: bool = False,
    retry_failed: bool = False,
) -> BuildResult:
    """Build `node_ids` and their ancestors that were never built. A node's failure is in the result.

    `full_refresh` reloads every day and rebuilds incremental models. `retry_failed` continues in the failed
    draft, and does not rerun its nodes that succeeded and are still up to date.
    Raises CoveError if the store cannot be read, the warehouse cannot be written or dbt crashes.
    """
    with get_writer_lock(settings), translate_write_errors(settings):
        kill_orphaned_dbt(settings)
        inputs = BuildInputs.read(sources, settings)
        if inputs.project_files.fingerprint != project.files.fingerprint:
            project = load_project(settings)
        failed_build = FailedBuild.read(settings) if retry_failed and settings.draft_file.exists() else None
        # Without this file the draft is not resumed, should this build be killed.
        FailedBuild.get_path(settings).unlink(missing_ok=True)
        build = _Build(settings, inputs, project, dbt, database, full_refresh)
        return build.run(project.nodes.keys() & node_ids, failed_build)


@dataclass
class _Build:
    settings: WarehouseSettings
    inputs: BuildInputs
    project: ParsedProject
    dbt: DbtCliResource
    database: DuckDBResource
    full_refresh: bool
    outcome: BuildResult = field(default_factory=BuildResult)

    def run(self, node_ids: set[str], failed_build: FailedBuild | None) -> BuildResult:
        if failed_build and not failed_build.is_user_failure:
            # The draft holds the rows that failed a test, so every unfinished node must run before a swap.
            node_ids |= self.project.nodes.keys() & {r.id for r in failed_build.results if not r.is_done}
        else:
            create_draft(self.settings)
            failed_build = None
        metadata = BuildMetadata.read(self.settings.draft_file)
        fingerprints = self._load_sources(metadata)
        outdated_ids = self.project.find_outdated(metadata, fingerprints)
        node_ids = self.project.add_unbuilt_ancestors(node_ids, metadata)
        is_complete = outdated_ids <= node_ids
        metadata.fingerprints, metadata.outdated_ids = fingerprints, outdated_ids

        earlier_results = failed_build.results if failed_build and not self.full_refresh else []
        reusable = {r.id: r for r in earlier_results if r.is_done and r.id in node_ids - outdated_ids}
        user_ids = set(filter(is_user_node, node_ids))
        if cove_ids := node_ids - user_ids:
            self._run_pass(cove_ids, reusable, metadata, is_user=False)
        if not self.outcome.succeeded:
            self.outcome.results += [NodeResult(node_id, "skipped") for node_id in sorted(user_ids)]
        elif self.project.user_error:
            self.outcome.results.append(NodeResult(USER_PROJECT_ID, "error", message=self.project.user_error))
        elif user_ids:
            if cove_ids:
                create_draft(self.settings)
            self._run_pass(user_ids, reusable, metadata, is_user=True)

        if not self.outcome.succeeded:
            unswapped = [r for r in self.outcome.results if r.id not in self.outcome.data_versions]
            inputs = self.inputs.fingerprint if is_complete else None
            FailedBuild(inputs, unswapped, self.outcome.is_user_failure).write(self.settings)
        return self.outcome

    def _load_sources(self, metadata: BuildMetadata) -> dict[str, str]:
        """Update the draft's raw tables, drop deleted nodes, and return the fingerprints of the inputs."""
        with open_draft(self.database) as draft:
            loaded = load_raw_tables(draft, self.inputs, full_refresh=self.full_refresh)
            self._drop_deleted_nodes(draft, metadata)
        self.outcome.units_read = loaded.units_read
        fingerprints = self.inputs.compute_fingerprints(loaded.versions)
        if self.project.user_error:
            # The user's nodes are unknown, so all of them are outdated once the project is valid again.
            del fingerprints[USER_PROJECT_KEY]
        return fingerprints

    def _drop_deleted_nodes(self, draft: duckdb.DuckDBPyConnection, metadata: BuildMetadata) -> None:
        relations = _get_relations(self.project, self.project.nodes)
        for node_id in list(metadata.data_versions):
            if self.project.user_error and is_user_node(node_id):
                continue
            relation = metadata.relations.get(node_id)
            if relation and relation not in relations.values():
                drop_relation(draft, node_id, *relation)
            if node_id not in self.project.nodes or relation not in (None, relations.get(node_id)):
                for entries in (metadata.data_versions, metadata.relations, metadata.warnings):
                    entries.pop(node_id, None)

    def _run_pass(
        self,
        node_ids: set[str],
        reusable: Mapping[str, NodeResult],
        metadata: BuildMetadata,
        *,
        is_user: bool,
    ) -> None:
        """Run `node_ids` on the draft, update `metadata`, and swap the draft in if none failed."""
        nodes = [self.project.nodes[node_id] for node_id in sorted(node_ids - reusable.keys())]
        dbt = create_dbt_resource(self.settings, include_user=True) if is_user else self.dbt
        try:
            results = run_nodes(self.settings, dbt, nodes, full_refresh=self.full_refresh)
        except CoveError as error:
            if not is_user:
                raise
            results = [NodeResult(USER_PROJECT_ID, "error", message=str(error))]
            results += [NodeResult(node.id, "skipped") for node in nodes]
        self._update_metadata(metadata, {node.id for node in nodes}, results)
        with open_draft(self.database) as draft:
            metadata.write(draft)
            for result in results:
                self._add_sample(draft, result)
        self.outcome.results += [*(result for result in reusable.values() if result.id in node_ids), *results]
        if self.outcome.succeeded:
            swap_in_draft(self.settings)
            self.outcome.data_versions |= {
                node_id: metadata.data_versions[node_id]
                for node_id in node_ids & metadata.data_versions.keys()
            }

    def _update_metadata(
        self, metadata: BuildMetadata, node_ids: set[str], results: list[NodeResult]
    ) -> None:
        done_ids = self.project.default_ids & {result.id for result in results if result.is_done}
        # A node that was built on an outdated parent stays outdated.
        metadata.outdated_ids = self.project.add_descendants((metadata.outdated_ids | node_ids) - done_ids)
        metadata.data_versions |= {node_id: digest(node_id, metadata.fingerprints) for node_id in done_ids}
        metadata.relations |= _get_relations(self.project, done_ids)
        metadata.warnings = {key: count for key, count in metadata.warnings.items() if key not in node_ids}
        metadata.warnings |= {r.id: r.failures or 0 for r in results if r.status == "warn"}
        is_cove_current = all(map(is_user_node, metadata.outdated_ids))
        is_current = not metadata.outdated_ids and not self.project.user_error
        metadata.cove_inputs = self.inputs.cove_fingerprint if is_cove_current else None
        metadata.all_inputs = self.inputs.fingerprint if is_current else None

    def _add_sample(self, draft: duckdb.DuckDBPyConnection, result: NodeResult) -> None:
        node = self.project.nodes.get(result.id)
        # A user's SQL may depend on dbt's session, such as on a temporary macro from a hook.
        with suppress(duckdb.ProgrammingError, duckdb.DataError, duckdb.IOException):
            if node and result.query and result.failures:
                result.sample = _format_sample(draft.sql(result.query))
            elif node and not node.is_test and result.is_done:
                rows = draft.sql(f"from {node.properties['relation_name']}")
                [(result.row_count,)] = rows.count("*").fetchall()
                result.sample = _format_sample(rows) if node.is_mart else None


def _get_relations(project: ParsedProject, node_ids: Collection[str]) -> dict[str, tuple[str, str]]:
    nodes = (project.nodes[node_id] for node_id in node_ids)
    return {
        node.id: (node.properties["schema"], node.properties["alias"]) for node in nodes if not node.is_test
    }


def _format_sample(rows: duckdb.DuckDBPyRelation) -> str:
    return format_markdown_table(rows.columns, rows.limit(SAMPLE_ROW_COUNT).fetchall())
