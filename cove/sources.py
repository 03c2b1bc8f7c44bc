"""The source registry: the built-in sources, and plug-ins from the `cove.sources` entry point group.

Importing this module reads package metadata only, so that `cove --help` imports no source.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from platform_core.errors import UsageError, format_error

if TYPE_CHECKING:
    from platform_core.source import AnySource

ENTRY_POINT_GROUP = "cove.sources"
# A source's name is also a command, a settings section, a variable prefix, a store prefix and a SQL schema.
NAME_PATTERN = re.compile(r"[a-z][a-z0-9_]*")
RESERVED_NAMES = frozenset(
    {"alerts", "check", "demo", "dev", "doctor", "report", "sql", "status", "store", "warehouse"}
    | {"cove", "env", "quarantine", "retries", "timeouts", "ui"}
)


class PluginError(UsageError):
    """The plug-in `name` cannot be used, because of `cause`."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"Plug-in source {name!r} is not loaded: {cause}")
        self.name = name


@dataclass(frozen=True)
class Registration:
    """A source that is not imported yet. `conflict` is set if several packages register its name."""

    entry_point: EntryPoint
    description: str
    conflict: str | None = None


BUILT_IN_SOURCES = {
    name: Registration(EntryPoint(name, value, ENTRY_POINT_GROUP), description)
    for name, value, description in (
        ("mlb", "mlb_platform.source:MlbSource", "MLB boxscores."),
        ("sst", "sst_platform.source:SstSource", "Sea and lake surface temperature."),
    )
}


def register_plugins(candidates: Iterable[EntryPoint]) -> tuple[dict[str, Registration], dict[str, str]]:
    """Return the registrations of `candidates` by name, and the reason for each name that is rejected."""
    candidates_by_name = defaultdict(list)
    for entry_point in candidates:
        candidates_by_name[entry_point.name].append(entry_point)
    registrations, rejections = {}, {}
    for name, (first, *duplicates) in sorted(candidates_by_name.items()):
        origins = " and ".join(sorted(map(_describe_origin, (first, *duplicates))))
        if name in RESERVED_NAMES or name in BUILT_IN_SOURCES:
            rejections[name] = f"Cove uses that name. Rename the entry point of {origins}."
        elif not NAME_PATTERN.fullmatch(name):
            rejections[name] = f"names match {NAME_PATTERN.pattern}. Rename the entry point of {origins}."
        else:
            # No duplicate takes precedence, since it could overwrite the partitions of the other.
            conflict = f"{origins} register the same name. Uninstall all but one." if duplicates else None
            summary = first.dist.metadata.json.get("summary") if first.dist else None
            registrations[name] = Registration(first, str(summary or "A plug-in source."), conflict)
    return registrations, rejections


def _describe_origin(entry_point: EntryPoint) -> str:
    return f"{entry_point.dist.name} ({entry_point.value})" if entry_point.dist else entry_point.value


_plugins, REJECTED_PLUGINS = register_plugins(entry_points(group=ENTRY_POINT_GROUP))
SOURCES = BUILT_IN_SOURCES | _plugins  # includes plug-ins that fail to load, so that alerts report them


def list_plugin_names() -> list[str]:
    """Return the names in SOURCES that are not built in."""
    return [name for name in SOURCES if name not in BUILT_IN_SOURCES]


def load_source_type(name: str) -> type[AnySource]:
    """Import the class of the source `name`. Raises PluginError for a plug-in that cannot be used."""
    registration = SOURCES[name]
    if registration.conflict:
        raise PluginError(name, registration.conflict)
    with _translate_plugin_errors(name):
        source_type: type[AnySource] = registration.entry_point.load()
        _validate_source_type(name, source_type)
    return source_type


def load_source(name: str) -> AnySource:
    """Return the source `name`, configured from the settings.

    Raises UsageError if they are invalid; for a plug-in, any failure is a PluginError.
    """
    source_type = load_source_type(name)
    with _translate_plugin_errors(name):
        return source_type.from_settings()


def load_source_types() -> list[type[AnySource]]:
    """Return the class of each source, omitting plug-ins that fail to import or are invalid."""
    source_types = []
    for name in SOURCES:
        with suppress(PluginError):
            source_types.append(load_source_type(name))
    return source_types


def load_sources() -> list[AnySource]:
    """Return each source, omitting the plug-ins that `find_plugin_errors` reports."""
    sources = []
    for name in SOURCES:
        with suppress(PluginError):
            sources.append(load_source(name))
    return sources


def find_plugin_errors() -> list[PluginError]:
    """Return an error for each installed plug-in that is rejected or fails to load."""
    errors = [PluginError(name, cause) for name, cause in REJECTED_PLUGINS.items()]
    for name in list_plugin_names():
        try:
            load_source(name)
        except PluginError as error:
            errors.append(error)
    return errors


@contextmanager
def _translate_plugin_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:  # a plug-in's module may call sys.exit
        if name in BUILT_IN_SOURCES:
            raise
        cause = format_error(error)
        if not isinstance(error, UsageError):
            cause = f"{cause.rstrip('.')}. Fix or uninstall {_describe_origin(SOURCES[name].entry_point)}."
        raise PluginError(name, cause) from error


def _validate_source_type(name: str, source_type: object) -> None:
    """Raise TypeError or ValueError for a class that would fail in code that all sources share."""
    from platform_core.source import Source
    from platform_core.source_settings import SourceSettings

    if not (isinstance(source_type, type) and issubclass(source_type, Source)):
        raise TypeError("the entry point must refer to a subclass of platform_core.source.Source")
    for attribute in ("name", "title", "settings_type", "assets", "checks", "tables"):
        if not hasattr(source_type, attribute):
            raise TypeError(f"{source_type.__name__} does not define `{attribute}`")
    if not issubclass(source_type.settings_type, SourceSettings):
        raise TypeError("`settings_type` must be a subclass of SourceSettings")
    if {source_type.name, source_type.settings_type.section} != {name}:
        raise ValueError(f"`name` and the settings' `section` must equal the entry point's name, {name!r}")
    if not source_type.assets:
        raise ValueError("`assets` is empty")
    table_names = [
        table.name.lower() for table in (*source_type.tables, *source_type.unpartitioned_tables.values())
    ]
    if "days" in table_names or len(set(table_names)) < len(table_names):
        raise ValueError(f"table names must be unique, and `days` is the warehouse's view: {table_names}")
