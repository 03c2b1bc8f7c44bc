"""The draft: the copy of the warehouse that a build writes, and that replaces it if the build succeeds."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from dagster_duckdb import DuckDBResource

from cove.warehouse.reading import connect, format_sql_identifier
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import BuildMetadata
from platform_core.errors import CoveError, ErrorCode, UsageError
from platform_core.storage.files import fsync_directory, replace_file

logger = logging.getLogger(__name__)


def create_draft_resource(settings: WarehouseSettings) -> DuckDBResource:
    # Without the storage version, the file would not open in DuckDB 1.x.
    config = {"storage_compatibility_version": "v1.0.0", "autoinstall_known_extensions": "false"}
    return DuckDBResource(database=str(settings.draft_file), connection_config=config)


@contextmanager
def open_draft(database: DuckDBResource) -> Iterator[duckdb.DuckDBPyConnection]:
    # Entering `connection` closes it after an error too, which the resource does not.
    with database.get_connection() as connection, connection:
        yield connection


def create_draft(settings: WarehouseSettings) -> None:
    """Copy the warehouse to the draft's path, unless it is absent or corrupt.

    Raises UsageError if the file is a database that Cove did not build.
    """
    shutil.rmtree(settings.draft_file.parent, ignore_errors=True)
    settings.draft_file.parent.mkdir()
    if not settings.file.exists():
        return
    # The copy opens even while another process has the original open for writing.
    shutil.copyfile(settings.file, settings.draft_file)
    if BuildMetadata.read(settings.draft_file) == BuildMetadata():
        if _has_tables(settings.draft_file):
            raise UsageError(f"{settings.file} is not Cove's warehouse. Move it, or change warehouse.path.")
        settings.draft_file.unlink()


def drop_relation(draft: duckdb.DuckDBPyConnection, node_id: str, schema: str, table: str) -> None:
    """Drop the table or view of a deleted node. A snapshot cannot be rebuilt, so it is only marked."""
    name = f"warehouse.{format_sql_identifier(schema)}.{format_sql_identifier(table)}"
    query = "select table_type from information_schema.tables where table_schema = ? and table_name = ?"
    for (table_type,) in draft.execute(query, [schema, table]).fetchall():
        if node_id.startswith("snapshot."):
            draft.execute(f"comment on table {name} is 'No longer updated: its dbt snapshot was deleted.'")
            logger.warning("Keeping the history in %s.%s, whose dbt snapshot was deleted.", schema, table)
        else:
            draft.execute(f"drop {'view' if table_type == 'VIEW' else 'table'} {name}")


def swap_in_draft(settings: WarehouseSettings) -> None:
    """Replace the warehouse with the draft atomically. Raises CoveError if the file cannot be replaced."""
    with settings.draft_file.open("rb+") as draft:
        os.fsync(draft.fileno())
    # A write-ahead log left by a writer of the old file would make the new one unopenable.
    Path(f"{settings.file}.wal").unlink(missing_ok=True)
    try:
        replace_file(settings.draft_file, settings.file)
    except PermissionError as error:
        raise CoveError(
            f"Cannot replace {settings.file}: {error.strerror}. On Windows, close every program that has "
            "it open, then run `cove warehouse build`.",
            code=ErrorCode.WAREHOUSE_BUILD,
        ) from None
    fsync_directory(settings.file.parent)


def _has_tables(file: Path) -> bool:
    with suppress(CoveError), connect(file) as database:
        return bool(database.execute("from duckdb_tables() limit 1").fetchall())
    return False
