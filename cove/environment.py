"""The environment of Dagster, dbt and their child processes."""

import logging
import os
import uuid
from pathlib import Path

from platform_core.config.locations import get_home
from platform_core.errors import UsageError

PACKAGE_DIRECTORY = Path(__file__).parent

NO_TELEMETRY = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
}

# Dagster reads the path of dagster.yaml as a glob pattern, and puts those of its SQLite files in URLs.
UNSUPPORTED_PATH_CHARACTERS = "[*?%"
COVE_CONFIG_MARKER = b"platform_core.defs.private"  # the module of `instance_class` in each dagster.yaml


def resolve_dagster_home() -> Path:
    """Return DAGSTER_HOME if it is Cove's, or else `$COVE_HOME/dagster`. Nothing is written."""
    directory, variable = (get_home() / "dagster").resolve(), "COVE_HOME"
    if (exported := _get_exported_home()) and _is_cove_home(exported):
        directory, variable = exported, "COVE_HOME" if exported == directory else "DAGSTER_HOME"
    if character := next(
        (symbol for symbol in UNSUPPORTED_PATH_CHARACTERS if symbol in str(directory)), None
    ):
        raise UsageError(
            f"Dagster cannot use {directory}, because the path contains {character!r}. Rename the directory, "
            f"or set {variable} to a path with none of {' '.join(UNSUPPORTED_PATH_CHARACTERS)}"
        )
    return directory


def prepare_dagster_home() -> Path:
    """Create and return Cove's Dagster home, with Cove's dagster.yaml if it has none."""
    directory, exported = resolve_dagster_home(), _get_exported_home()
    if exported and exported != directory:
        logging.getLogger(__name__).warning(
            "DAGSTER_HOME (%s) has no dagster.yaml of Cove's, so Cove uses %s.", exported, directory
        )
    directory.mkdir(parents=True, exist_ok=True)
    if not (directory / "dagster.yaml").exists():
        temporary_file = directory / f".{uuid.uuid4().hex}"
        temporary_file.write_bytes((PACKAGE_DIRECTORY / "dagster.yaml").read_bytes())
        temporary_file.replace(directory / "dagster.yaml")
    return directory


def build_dagster_environment(dagster_home: Path) -> dict[str, str]:
    """Return the variables that Dagster and dbt read: `dagster_home`, and the telemetry opt-outs."""
    return {**NO_TELEMETRY, "DAGSTER_HOME": str(dagster_home)}


def _get_exported_home() -> Path | None:
    value = os.environ.get("DAGSTER_HOME")
    return Path(value).expanduser().resolve() if value else None


def _is_cove_home(directory: Path) -> bool:
    """An existing directory may be another project's even if it is empty: Dagster needs no dagster.yaml."""
    config_file = directory / "dagster.yaml"
    if config_file.is_file():
        return COVE_CONFIG_MARKER in config_file.read_bytes()
    return not directory.exists()
