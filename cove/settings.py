"""Validates cove.toml as a complete file, since only this package imports every section."""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path

from cove.alerts.settings import AlertSettings
from cove.environment import resolve_dagster_home
from cove.sources import REJECTED_PLUGINS, SOURCES, list_plugin_names, load_source_types
from cove.warehouse.settings import WarehouseSettings
from platform_core.config.locations import get_home
from platform_core.config.sections import SettingsSection, describe_unknown_key
from platform_core.config.settings_file import get_settings_path, read_settings_file
from platform_core.errors import UsageError
from platform_core.retries import Retries, Timeouts
from platform_core.storage import open_store

_TOP_LEVEL_VARIABLES = ("home", "store", "env_file", "ui_url")


def list_sections() -> list[type[SettingsSection]]:
    return [
        Retries,
        Timeouts,
        *(source_type.settings_type for source_type in load_source_types()),
        WarehouseSettings,
        AlertSettings,
    ]


def check_settings() -> None:
    """Raise a UsageError for the first invalid setting.

    A plug-in's section is validated when the plug-in loads, so that it cannot stop the other sources.
    """
    sections = list_sections()
    valid_names = ["store", *(section.section for section in sections), *SOURCES, *REJECTED_PLUGINS]
    # For a key placed above its table header, the error suggests the qualified name.
    qualified_names = [
        f"{section.section}.{key}" for section in list_sections() for key in section.model_fields
    ]
    for key in read_settings_file(get_settings_path()):
        if key not in valid_names:
            misplaced = [name for name in qualified_names if name.endswith(f".{key}")]
            raise UsageError(describe_unknown_key(key, misplaced or valid_names))
    _reject_misspelt_variables(qualified_names)
    _reject_misplaced_file()
    resolve_dagster_home()
    open_store()
    for section in sections:
        if section.section not in list_plugin_names():
            section.load()
    WarehouseSettings.load().check_build_path()


def _reject_misspelt_variables(settings: Iterable[str]) -> None:
    """Reject only close matches, since other programs may set variables that begin with COVE_."""
    valid_names = {f"COVE_{name.replace('.', '_').upper()}" for name in (*settings, *_TOP_LEVEL_VARIABLES)}
    for name in (name.partition("__")[0] for name in os.environ if name.startswith("COVE_")):
        if name not in valid_names and (
            close_matches := difflib.get_close_matches(name, valid_names, n=1, cutoff=0.85)
        ):
            raise UsageError(f"Unknown variable {name}; did you mean {close_matches[0]}?")


def _reject_misplaced_file() -> None:
    expected_path = get_settings_path()
    for misplaced_path in (Path.cwd() / "cove.toml", get_home() / "cove.toml.txt"):
        if misplaced_path.is_file() and not expected_path.exists():
            raise UsageError(f"{misplaced_path} is not read; move it to {expected_path}.")
