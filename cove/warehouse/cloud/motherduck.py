"""Copies the marts to MotherDuck, or to another DuckDB file."""

import os
import re
from collections.abc import Sequence

import duckdb

from cove.warehouse.reading import format_sql_identifier, format_sql_literal, list_schemas
from platform_core.config.locations import resolve_location
from platform_core.errors import CoveError, ErrorCode, TransientError, UsageError, format_error

MOTHERDUCK_VERSIONS_URL = "https://motherduck.com/docs/duckdb-versions.json"
# The extension rejects the version, or has no build for it.
_UNSUPPORTED_VERSION = re.compile(
    r"not yet supported by MotherDuck|(unsupported|older) version of DuckDB"
    r"|extension \W*motherduck.*HTTP 40[34]",
    re.DOTALL,
)


def export_to_motherduck(session: duckdb.DuckDBPyConnection, database: str, marts: Sequence[str]) -> None:
    """Replace `marts` in `database` from `session`'s `tested` catalog, in one transaction."""
    is_file = not database.startswith("md:")
    if not is_file and not (os.environ.get("MOTHERDUCK_TOKEN") or os.environ.get("motherduck_token")):  # noqa: SIM112
        # Without one, MotherDuck's extension would open a browser and wait.
        raise UsageError("Publishing to MotherDuck needs an access token in MOTHERDUCK_TOKEN.")
    location = resolve_location(database, "COVE_WAREHOUSE_MOTHERDUCK") if is_file else database
    try:
        existing_databases = set(session.execute("show databases").fetchall())
        # MotherDuck does not accept an alias for every database.
        session.execute(f"attach {format_sql_literal(location)}")
        [(name,)] = set(session.execute("show databases").fetchall()) - existing_databases
        target = format_sql_identifier(name)
        session.begin()
        for schema in list_schemas(marts):
            session.execute(f"create schema if not exists {target}.{schema}")
        for mart in marts:
            session.execute(f"create or replace table {target}.{mart} as from tested.{mart}")
        session.commit()
    except duckdb.Error as error:
        is_transient = isinstance(error, duckdb.OperationalError) and not _UNSUPPORTED_VERSION.search(
            str(error)
        )
        raise (TransientError if is_transient and not is_file else CoveError)(
            f"Cannot publish to {database}: {_describe_motherduck_error(error)}", code=ErrorCode.CLOUD_EXPORT
        ) from None


def _describe_motherduck_error(error: duckdb.Error) -> str:
    """MotherDuck's list of versions changes, so its own rejection is translated; no list is kept here."""
    if not _UNSUPPORTED_VERSION.search(str(error)):
        return format_error(error)
    return (
        f"MotherDuck does not support DuckDB {duckdb.__version__}. In Cove's checkout, run: "
        f'pip install ".[motherduck]", or install a version listed at {MOTHERDUCK_VERSIONS_URL}. '
        f"{format_error(error)}"
    )
