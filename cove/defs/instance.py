"""The Dagster instance that the UI and the commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock

from cove.dagster_storage import check_database_integrity, check_database_schemas, is_corruption_error
from cove.environment import build_dagster_environment, prepare_dagster_home
from platform_core.defs.private.execution import open_terminal_instance
from platform_core.defs.watchdog import fail_dead_runs


@contextmanager
def open_instance() -> Iterator[dg.DagsterInstance]:
    """Yield the instance. A corrupt SQLite file, on opening or within the block, raises a CoveError."""
    dagster_home = prepare_dagster_home()
    # dagster.yaml refers to DAGSTER_HOME, and dbt inherits this process's environment.
    os.environ.update(build_dagster_environment(dagster_home))
    try:
        # Two processes that create Dagster's SQLite schemas at the same time fail.
        with FileLock(dagster_home / ".create.lock"):
            check_database_schemas(dagster_home)
            instance = open_terminal_instance(str(dagster_home))
        with instance:
            fail_dead_runs(instance)  # there may be no daemon to clean up after a killed command
            yield instance
    except Exception as error:
        if is_corruption_error(error):
            check_database_integrity(dagster_home)
        raise
