"""The remote worker's entry point: decodes a JSON task, calls `slice_day` and encodes the result.

Each task names the source and the store. Secrets come only from the worker's environment.
"""

import logging
from functools import lru_cache
from typing import Any

import msgspec

from platform_core.errors import (
    CoveError,
    LoginError,
    TransientError,
    UnreachableError,
    format_error,
    get_error_code,
)
from platform_core.partitions.outcome import Outcome
from platform_core.storage import open_store
from platform_core.storage.base import Store
from sst_platform.archives import Archive, open_archive
from sst_platform.ingestion.subset_request import SubsetRequest
from sst_platform.settings import SstSettings

# The error type decides whether a day is retried and whether its range continues. Subclasses come first.
ERROR_TYPES = {cls.__name__: cls for cls in (UnreachableError, TransientError, LoginError, CoveError)}
FORWARDED_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("source", "earthdata", "retries", "timeouts", "days_at_once"), True),
    "s3": {"endpoint_url", "region", "anonymous"},
}

logger = logging.getLogger(__name__)


class RemoteTask(msgspec.Struct, frozen=True):
    request: SubsetRequest = msgspec.field(name="order")
    store: str
    settings: str  # FORWARDED_SETTINGS, as JSON


class TaskResult(msgspec.Struct, frozen=True):
    outcomes: list[Outcome] = []
    error: tuple[str, str] | None = None  # a key of ERROR_TYPES, and the message
    error_code: str | None = None


def run_task(encoded_task: bytes) -> bytes:
    """Run the JSON `RemoteTask` in `encoded_task`. Return a JSON `TaskResult`, which includes any error."""
    # Imported lazily: the orchestrator imports this module, but does not need HDF5.
    from sst_platform.ingestion.drafts import slice_day

    try:
        task = msgspec.json.decode(encoded_task, type=RemoteTask)
        result = TaskResult(slice_day(task.request, *_open_archive_and_store(task.settings, task.store)))
    except Exception as error:
        if not isinstance(error, CoveError):
            logger.exception("Unexpected error")
        error_name = next(
            (name for name, error_type in ERROR_TYPES.items() if isinstance(error, error_type)),
            CoveError.__name__,
        )
        result = TaskResult(error=(error_name, format_error(error)), error_code=get_error_code(error))
    return msgspec.json.encode(result)


@lru_cache(maxsize=4)
def _open_archive_and_store(settings: str, store: str) -> tuple[Archive, Store]:
    """Cached, so that tasks reuse connections and the Earthdata token."""
    values = msgspec.json.decode(settings)
    values["s3"] = SstSettings.get_explicit_values().get("s3", {}) | values["s3"]
    return open_archive(SstSettings.model_validate(values)), open_store(store)
