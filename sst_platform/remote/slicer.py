"""Sends a day's subset request to a remote worker, and validates the result."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from datetime import date
from functools import partial
from typing import Protocol

import msgspec

from platform_core.errors import CoveError, ErrorCode
from platform_core.partitions.outcome import Outcome
from platform_core.storage.base import Store
from sst_platform.ingestion.fingerprints import compute_fingerprint
from sst_platform.ingestion.subset_request import SubsetRequest
from sst_platform.remote.settings import LAMBDA
from sst_platform.remote.worker import ERROR_TYPES, FORWARDED_SETTINGS, RemoteTask, TaskResult
from sst_platform.settings import SstSettings
from sst_platform.tables.schemas import get_dataset_name


class RemoteExecutor(Protocol):
    def run_task(self, day: date, task: bytes) -> bytes:
        """Return the result of `worker.run_task(task)` on a remote worker. Thread-safe."""

    def close(self) -> None: ...


class RemoteSlicer:
    """Connects lazily, so that a run with no day to slice starts no cluster."""

    def __init__(self, settings: SstSettings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._executor: RemoteExecutor | CoveError | None = None
        self._lock = threading.Lock()

    def create_task(self, request: SubsetRequest) -> Callable[[], list[Outcome]]:
        """Return a callable that runs `request` remotely. Raises `UsageError` if `cut_on` is unusable."""
        if not self._settings.cut_on.startswith(LAMBDA):
            from sst_platform.remote.clusters import require_usable

            require_usable(self._settings, self._store)
        # Pipes needs the running step, which Dagster keeps in a context variable that threads do not inherit.
        return partial(copy_context().run, self._slice_day, request)

    def close(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor and not isinstance(executor, CoveError):
            executor.close()

    def _slice_day(self, request: SubsetRequest) -> list[Outcome]:
        task = RemoteTask(
            request, self._store.root, self._settings.model_dump_json(include=FORWARDED_SETTINGS)
        )
        encoded_result = self._get_executor().run_task(request.granule.day, msgspec.json.encode(task))
        target = self._settings.cut_on
        mismatch_error = CoveError(
            f"{target} returned an unexpected result; install this version of Cove there",
            code=ErrorCode.REMOTE_WORKER,
        )
        try:
            result = msgspec.json.decode(encoded_result, type=TaskResult)
        except (msgspec.DecodeError, TypeError):
            raise mismatch_error from None
        if result.error:
            error_name, message = result.error
            raise ERROR_TYPES.get(error_name, CoveError)(f"On {target}: {message}", code=result.error_code)
        # The publisher verifies that the files exist; this verifies that they match the request.
        expected_fingerprints = {
            get_dataset_name(region.name): compute_fingerprint(request.granule, region, request.ice_threshold)
            for region in request.regions
        }
        if any(
            outcome.record and outcome.fingerprint != expected_fingerprints.get(outcome.dataset)
            for outcome in result.outcomes
        ):
            raise mismatch_error
        return result.outcomes

    def _get_executor(self) -> RemoteExecutor:
        with self._lock:
            if self._executor is None:
                try:
                    self._executor = self._create_executor()
                except CoveError as error:
                    self._executor = error  # cached, so that waiting threads do not each time out
            if isinstance(self._executor, CoveError):
                raise self._executor
            return self._executor

    def _create_executor(self) -> RemoteExecutor:
        if self._settings.cut_on.startswith(LAMBDA):
            from sst_platform.defs.pipes import LambdaExecutor

            return LambdaExecutor(self._settings)
        from sst_platform.remote.clusters import DaskExecutor

        return DaskExecutor(self._settings)
