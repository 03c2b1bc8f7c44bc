"""Finds corrupt SQLite files in a Dagster home. Dagster's own errors do not name the file."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from platform_core.errors import CoveError

SHARED_DATABASES = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")


def check_database_schemas(dagster_home: Path) -> None:
    """Raise a CoveError if a file that every run uses is truncated or not a database, in constant time."""
    _check_files((dagster_home / name for name in SHARED_DATABASES), "select 'ok' from sqlite_master limit 1")


def check_database_integrity(dagster_home: Path) -> None:
    """Raise a CoveError if any page of any database is corrupt, each run's event log included."""
    run_logs = dagster_home.glob("history/runs/*.db")
    _check_files(
        sorted({*run_logs, *(dagster_home / name for name in SHARED_DATABASES)}), "pragma quick_check(1)"
    )


def is_corruption_error(error: BaseException | None) -> bool:
    """Return whether `error`, or one of its causes, is SQLite's report of a corrupt file."""
    while error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return True
        error = error.__cause__
    return False


def _check_files(paths: Iterable[Path], query: str) -> None:
    if corrupt := [str(path) for path in paths if path.is_file() and _is_corrupt(path, query)]:
        names = ", ".join(corrupt[:3]) + (f" and {len(corrupt) - 3} more" if corrupt[3:] else "")
        raise CoveError(
            f"Corrupt Dagster database: {names}. Stop Cove, then move each one away with its -wal and -shm "
            "files. Only Dagster's history and sensor state are lost; the store is unaffected."
        )


def _is_corrupt(path: Path, query: str) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            return connection.execute(query).fetchone() not in (None, ("ok",))
    except sqlite3.Error as error:
        if is_corruption_error(error):
            return True
        raise CoveError(
            f"Cannot open {path}: {error}. Check its permissions and the free disk space."
        ) from None
