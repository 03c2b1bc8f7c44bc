"""Copies the tested marts to MotherDuck or Snowflake. Each table is replaced atomically."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from cove.warehouse.cloud.motherduck import export_to_motherduck
from cove.warehouse.cloud.snowflake import export_to_snowflake
from cove.warehouse.reading import format_sql_literal
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import BuildMetadata, get_writer_lock
from platform_core.hashing import digest


def list_destinations(settings: WarehouseSettings) -> list[str]:
    """Return the display name of each configured cloud destination."""
    snowflake = settings.snowflake and f"Snowflake {settings.snowflake.account}/{settings.snowflake.database}"
    return [name for name in (settings.motherduck, snowflake) if name]


def is_published(settings: WarehouseSettings, metadata: BuildMetadata) -> bool:
    """Return whether the build that `metadata` describes was exported to every destination."""
    receipt = _get_receipt_path(settings)
    return not list_destinations(settings) or (
        receipt.exists() and receipt.read_text() == _compute_export_fingerprint(settings, metadata)
    )


def export_marts(
    settings: WarehouseSettings, session: duckdb.DuckDBPyConnection, marts: Sequence[str]
) -> bool:
    """Copy `marts` through the in-memory `session`. Raises CoveError if a destination fails.

    Returns False, and copies nothing, if one of Cove's models is out of date or untested.
    """
    with get_writer_lock(settings):  # so that an older warehouse cannot overtake a newer one
        metadata = BuildMetadata.read(settings.file)
        if not metadata.cove_inputs:
            return False
        session.execute(f"attach {format_sql_literal(settings.file)} as tested (read_only)")
        if settings.motherduck:
            export_to_motherduck(session, settings.motherduck, marts)
        if settings.snowflake:
            export_to_snowflake(session, settings.snowflake, marts)
        _get_receipt_path(settings).write_text(_compute_export_fingerprint(settings, metadata))
    return True


def _get_receipt_path(settings: WarehouseSettings) -> Path:
    return settings.state_directory / "published"


def _compute_export_fingerprint(settings: WarehouseSettings, metadata: BuildMetadata) -> str:
    return digest(list_destinations(settings), metadata.cove_inputs)
