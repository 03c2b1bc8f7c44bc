"""The files of Cove's dbt project and of the user's. Imports neither dbt nor Dagster."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import yaml

from cove.sources import load_source_types
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import format_error
from platform_core.hashing import digest

ROOT = Path(__file__).parents[2]
PROJECT_DIRECTORY = ROOT / "dbt_project"
RESOURCE_DIRECTORIES = ("models", "seeds", "macros", "tests", "snapshots")
DEFAULT_USER_CONFIG = b"""
name: user
config-version: 2
models: {user: {+materialized: table, +persist_docs: {relation: true, columns: true}}}
seeds: {user: {+persist_docs: {relation: true, columns: true}}}
snapshots: {user: {+persist_docs: {relation: true, columns: true}}}
"""


@dataclass(frozen=True)
class ProjectFiles:
    """The content of both projects by relative path. `user_error` says why the user's is unreadable."""

    cove: Mapping[str, bytes]
    user: Mapping[str, bytes]
    user_error: str | None = None

    @classmethod
    def read(cls, settings: WarehouseSettings) -> "ProjectFiles":
        cove_files = _read_files(PROJECT_DIRECTORY, ["dbt_project.yml", "profiles.yml"])
        directory = settings.project_directory
        try:
            # An unmounted directory must not look like a project whose models were all deleted.
            if "project" in settings.model_fields_set and not directory.is_dir():
                return cls(cove_files, {}, "It is not a directory. Create it, or correct warehouse.project.")
            return cls(cove_files, _read_files(directory, ["dbt_project.yml"]))
        except OSError as error:
            return cls(cove_files, {}, format_error(error))

    @cached_property
    def cove_fingerprint(self) -> str:
        versions = [version("dbt-core"), version("dbt-duckdb")]
        return digest(self.cove, _list_raw_tables(), hash_python_model_code(), versions)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.cove_fingerprint, self.user, self.user_error)

    def assemble_project(self, *, include_user: bool) -> dict[str, bytes]:
        """Return the files of one runnable project: Cove's, with the user's as an installed package."""
        files = {**self.cove, "models/_generated_sources.yml": _generate_sources(self.cove)}
        if include_user:
            package = {"dbt_project.yml": DEFAULT_USER_CONFIG, **self.user}
            files |= {f"dbt_packages/user/{path}": content for path, content in package.items()}
        return files


def hash_python_model_code() -> str:
    """Return a hash of the modules that dbt's Python models import, which dbt does not track."""
    paths = [ROOT / "cove/warehouse/heatwave_models.py", *sorted(ROOT.glob("sst_platform/heatwaves/*.py"))]
    return digest([path.read_bytes() for path in paths])


def _read_files(directory: Path, config_names: Iterable[str]) -> dict[str, bytes]:
    paths = [directory / name for name in config_names]
    paths += (path for name in RESOURCE_DIRECTORIES for path in (directory / name).rglob("*"))
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in sorted(paths)
        if path.suffix.lower() in (".sql", ".py", ".yml", ".yaml", ".csv", ".md")
        and not path.name.startswith(".")
        and path.is_file()
    }


def _list_raw_tables() -> dict[str, list[str]]:
    return {
        source.name: [
            *(table.name for table in (*source.tables, *source.unpartitioned_tables.values())),
            "days",
        ]
        for source in load_source_types()
    }


def _generate_sources(files: Mapping[str, bytes]) -> bytes:
    """Declare each raw table that `files` do not, since dbt rejects a second declaration."""
    declared = {
        (source["name"], table["name"])
        for path, content in files.items()
        if path.startswith("models/") and path.endswith((".yml", ".yaml")) and b"sources:" in content
        for source in yaml.safe_load(content).get("sources", ())
        for table in source.get("tables", ())
    }
    sources = [
        {
            "name": name,
            "schema": f"raw_{name}",
            "tables": [{"name": table} for table in tables if (name, table) not in declared],
        }
        for name, tables in _list_raw_tables().items()
    ]
    return yaml.safe_dump({"sources": sources}).encode()
