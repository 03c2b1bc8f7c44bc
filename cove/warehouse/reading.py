"""Read-only connections to the warehouse."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import CoveError, ErrorCode, format_error

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def list_schemas(marts: Sequence[str]) -> list[str]:
    """Return the schemas of the `schema.table` names in `marts`."""
    return sorted({mart.split(".")[0] for mart in marts})


def connect(path: str | Path | None = None) -> DuckDBPyConnection:
    """Return a read-only connection to the database at `path`, or to the configured warehouse.

    The connection blocks no build, and keeps its snapshot of the data after one.
    Raises CoveError if the file is absent or cannot be opened.
    """
    file = Path(path) if path else WarehouseSettings.load().file
    if not file.is_file():
        raise CoveError(
            f"There is no warehouse at {file} yet; a `sync` or `cove warehouse build` creates it.",
            code=ErrorCode.NOT_STORED,
        )
    # Attached, since opening by path would reuse this process's older connection to a replaced file.
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    try:
        connection.execute(f"attach {format_sql_literal(file)} as warehouse (read_only); use warehouse")
    except duckdb.Error as error:
        connection.close()
        remediation = "Close any program that has it open for writing, or run `cove warehouse build`."
        raise CoveError(
            f"Cannot open the warehouse. {remediation} {format_error(error)}", code=ErrorCode.WAREHOUSE_BUILD
        ) from None
    return connection


def format_sql_literal(text: object) -> str:
    """Return `text` as a SQL string literal, for statements that accept no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def format_sql_identifier(name: str) -> str:
    """Return `name` as a quoted SQL identifier."""
    return '"' + name.replace('"', '""') + '"'
