"""`cove sql`: reads the warehouse."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cove.cli.console import stdout
from platform_core.errors import CoveError, UsageError

MAX_TABLE_ROWS = 500


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def run_query(
    query: Annotated[str, typer.Argument(help='DuckDB SQL, such as "from mlb.games" or "show all tables".')],
    output: Annotated[
        OutputFormat,
        typer.Option("--format", case_sensitive=False, help=f"A table shows up to {MAX_TABLE_ROWS} rows."),
    ] = OutputFormat.TABLE,
) -> None:
    """Read the warehouse."""
    import duckdb

    from cove.warehouse import connect
    from cove.warehouse.formats import write_csv, write_json

    with connect() as warehouse, _translate_output_errors():
        warehouse.execute(
            "set TimeZone = 'UTC'; set enable_external_access = false; set lock_configuration = true"
        )
        try:
            result = warehouse.sql(query)
            if result is None:
                raise UsageError('That is not a query. Try: cove sql "from mlb.games"')
            if output == OutputFormat.TABLE:
                # Only a terminal has a width that justifies omitting columns.
                result.show(
                    max_rows=MAX_TABLE_ROWS, max_width=stdout.width if stdout.is_terminal else 100_000
                )
            else:
                (write_csv if output == OutputFormat.CSV else write_json)(result, sys.stdout)
        except duckdb.PermissionException:
            raise UsageError(
                "`cove sql` reads only the warehouse; for other files use cove.warehouse.connect()."
            ) from None
        except duckdb.Error as error:
            cause = str(error).split("\n\nLINE ")[0]
            if "read-only mode" in cause:
                raise UsageError("The warehouse is read-only: it is rebuilt from the store.") from None
            is_invalid_query = isinstance(error, duckdb.ProgrammingError | duckdb.DataError)
            raise (UsageError if is_invalid_query else CoveError)(cause) from None


@contextmanager
def _translate_output_errors() -> Iterator[None]:
    """Flush standard output, and turn a failed write to it into a CoveError."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        destination = "standard output"
        with suppress(OSError):
            destination += f" ({Path(f'/proc/self/fd/{sys.stdout.fileno()}').readlink()})"
        # Python flushes again at exit, and would report the same error a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        remediation = (
            "The reading program exited early; add a LIMIT, or redirect to a file."
            if isinstance(error, BrokenPipeError)
            else "Free some space, or redirect to another disk."
        )
        raise CoveError(f"Cannot write all rows to {destination}: {error.strerror}. {remediation}") from None
