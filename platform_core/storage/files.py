"""Durable, atomic changes to local files."""

import os
import sys
from pathlib import Path

import tenacity

REPLACE_TIMEOUT_SECONDS = 10


def replace_file(source: Path, destination: Path) -> None:
    """Rename `source` over `destination`.

    Windows denies this while a reader or a virus scanner has either file open, so there it is retried.
    """
    tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        stop=tenacity.stop_after_delay(REPLACE_TIMEOUT_SECONDS if sys.platform == "win32" else 0),
        wait=tenacity.wait_fixed(0.05),
        reraise=True,
    )(source.replace, destination)


def fsync_directory(directory: Path) -> None:
    """Make the names in `directory` survive a power failure. Windows cannot open a directory to do so."""
    if sys.platform != "win32":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
