"""Runs dbt through dagster-dbt, on copies of the projects in the state directory."""

import json
import shutil
import sysconfig
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
from dagster_dbt import DbtCliResource
from filelock import Timeout
from packaging.version import Version

from cove.warehouse.manifest import Node, ParsedProject
from cove.warehouse.project import ProjectFiles
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import NodeResult, get_writer_lock, translate_write_errors
from platform_core.errors import CoveError, ErrorCode
from platform_core.text import redact_secrets

# Explicit, so that DBT_ variables meant for another project do not apply.
COMMON_FLAGS = ["--write-json", "--no-use-colors", "--log-level=error"]
LOG_FILE_FLAGS = ["--log-level-file=info", "--log-format-file=text"]
KNOWN_STATUSES = ("success", "pass", "warn", "fail", "skipped")


class DbtResource(DbtCliResource):
    """The dbt of Cove's Python environment, on a copy of the project in the warehouse's state directory."""

    @cached_property
    def _cli_version(self) -> Version:
        # The base class runs `dbt --version`, which takes seconds and queries the package index.
        return Version(version("dbt-core"))

    def _initialize_dbt_core_adapter(self, args: Sequence[str]) -> Any:
        # Only `fetch_row_counts` and `fetch_column_metadata` need an adapter in this process.
        return None


def create_dbt_resource(settings: WarehouseSettings, *, include_user: bool = False) -> DbtResource:
    """Return the resource for Cove's project alone or, with `include_user`, for both projects."""
    directory = _get_project_directory(settings, include_user)
    return DbtResource(
        project_dir=str(directory),
        profiles_dir=str(directory),
        profile="cove",
        target="draft",
        # The environment's scripts are not on PATH unless it is activated.
        dbt_executable=shutil.which("dbt", path=sysconfig.get_path("scripts")) or "dbt",
    )


def load_project(settings: WarehouseSettings) -> ParsedProject:
    """Return the parsed projects. dbt parses one only if its files changed.

    If the user's project is invalid, the result has Cove's nodes alone and a `user_error`.
    Raises CoveError if Cove's project is invalid.
    """
    files = ProjectFiles.read(settings)
    cove_manifest = _parse_project(settings, files, include_user=False)
    manifest, user_error = cove_manifest, files.user_error
    if files.user:
        try:
            manifest = _parse_project(settings, files, include_user=True)
            _reject_raw_schemas(manifest, cove_manifest)
            _reject_cycles(manifest)
        except CoveError as error:
            manifest, user_error = cove_manifest, str(error)
    directory = _get_project_directory(settings, include_user=False)
    return ParsedProject(directory, files, manifest, cove_manifest, user_error)


def run_nodes(
    settings: WarehouseSettings, dbt: DbtCliResource, nodes: Collection[Node], *, full_refresh: bool
) -> list[NodeResult]:
    """Run exactly `nodes` on the draft, and return the results in execution order.

    Raises CoveError if dbt fails without attributing the failure to a node.
    """
    # `--no-empty` overrides DBT_EMPTY, which would build every table with no rows.
    arguments = ["build", "--no-empty", "--exclude-resource-type", "unit_test"]
    arguments += ["--full-refresh"] * full_refresh
    results = _run_command(settings, dbt, arguments, [node for node in nodes if not node.is_unit_test])
    unit_tests = [node for node in nodes if node.is_unit_test]
    if any(result.is_failure for result in results):
        return results + [NodeResult(node.id, "skipped") for node in unit_tests]
    # `dbt build` runs a unit test only together with its model.
    return results + _run_command(settings, dbt, ["test"], unit_tests)


def _run_command(
    settings: WarehouseSettings, dbt: DbtCliResource, arguments: list[str], nodes: Collection[Node]
) -> list[NodeResult]:
    if not nodes:
        return []
    selection = ["--indirect-selection", "empty", "--select", " ".join(node.selector for node in nodes)]
    results_file = Path(dbt.project_dir, "target", "run_results.json")
    results_file.unlink(missing_ok=True)
    error = _invoke_dbt(settings, dbt, [*arguments, *selection])
    results = [
        NodeResult(
            id=result["unique_id"],
            status=result["status"] if result["status"] in KNOWN_STATUSES else "error",
            seconds=round(result["execution_time"], 3),
            message=redact_secrets(result["message"] or ""),
            failures=result["failures"] if result["unique_id"].startswith("test.") else None,
            query=result["compiled_code"] if result["failures"] else None,
        )
        for result in (json.loads(results_file.read_bytes())["results"] if results_file.exists() else ())
    ]
    if any(result.is_failure for result in results):
        return results
    if error:
        raise error
    # Otherwise a draft would be swapped in without one of its models, or untested.
    omitted_ids = sorted({node.id for node in nodes} - {result.id for result in results})
    message = "dbt did not run it. Unset any DBT_ environment variable that narrows the selection."
    return results + [NodeResult(node_id, "error", message=message) for node_id in omitted_ids]


def kill_orphaned_dbt(settings: WarehouseSettings) -> None:
    """Kill the dbt process that a killed build left, which would otherwise write to the next draft.

    The caller must hold the writer lock.
    """
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        pid, create_time = json.loads(_get_pid_file(settings).read_bytes())
        if (process := psutil.Process(pid)).create_time() == create_time:
            process.kill()


def _reject_raw_schemas(manifest: dict[str, Any], cove_manifest: dict[str, Any]) -> None:
    """A model in a raw schema could replace a loaded table, and with it the rows of unreadable days."""
    raw_schemas = {source["schema"] for source in cove_manifest["sources"].values()}
    for node in manifest["nodes"].values():
        if node["schema"].lower() in raw_schemas:
            raise CoveError(
                f"{node['original_file_path']} is in the schema {node['schema']}, which Cove loads. Move it.",
                code=ErrorCode.WAREHOUSE_BUILD,
            )


def _reject_cycles(manifest: dict[str, Any]) -> None:
    """`dbt parse` accepts a cycle, on which dagster-dbt recurses without end."""
    try:
        TopologicalSorter(manifest["parent_map"]).prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise CoveError(f"Its models form a cycle: {cycle}", code=ErrorCode.WAREHOUSE_BUILD) from None


def _get_pid_file(settings: WarehouseSettings) -> Path:
    return settings.state_directory / "dbt.pid"


def _get_project_directory(settings: WarehouseSettings, include_user: bool) -> Path:
    return settings.state_directory / "dbt" / ("user" if include_user else "cove")


def _parse_project(settings: WarehouseSettings, files: ProjectFiles, *, include_user: bool) -> dict[str, Any]:
    directory = _get_project_directory(settings, include_user)
    manifest_file = (
        directory / f"manifest-{files.fingerprint if include_user else files.cove_fingerprint}.json"
    )
    with translate_write_errors(settings):
        while not manifest_file.exists():
            # A running build reads `directory`. It may parse the project long before it releases the lock.
            with suppress(Timeout), get_writer_lock(settings).acquire(timeout=1):
                if not manifest_file.exists():
                    kill_orphaned_dbt(settings)
                    _write_project(directory, files.assemble_project(include_user=include_user))
                    dbt = create_dbt_resource(settings, include_user=include_user)
                    if error := _invoke_dbt(settings, dbt, ["parse"]):
                        raise error
                    (directory / "target" / "manifest.json").replace(manifest_file)
        manifest: dict[str, Any] = json.loads(manifest_file.read_bytes())
    return manifest


def _write_project(directory: Path, files: dict[str, bytes]) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    for path, content in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(content)


def _invoke_dbt(settings: WarehouseSettings, dbt: DbtCliResource, arguments: list[str]) -> CoveError | None:
    """Run a dbt command to completion, and return its error, or None if it succeeded."""
    invocation = dbt.cli(
        [*arguments, *COMMON_FLAGS, *LOG_FILE_FLAGS, "--log-path", str(settings.state_directory / "dbt")],
        target_path=Path(dbt.project_dir, "target"),
    )
    process = invocation.process
    try:
        _get_pid_file(settings).write_text(
            json.dumps([process.pid, psutil.Process(process.pid).create_time()])
        )
        if invocation.is_successful():
            return None
    finally:
        process.kill()
        process.wait()
        _get_pid_file(settings).unlink(missing_ok=True)
    # The first message is the cause; a traceback may follow it.
    cause = next(iter(invocation._error_messages), f"it exited with status {process.returncode}")
    cause = " ".join(cause.removeprefix("Encountered an error:").split())
    return CoveError(
        f"dbt could not {arguments[0]} the project: {redact_secrets(cause)}", code=ErrorCode.WAREHOUSE_BUILD
    )
