"""Runs tasks on Dask workers: an existing scheduler's, or a Coiled cluster created for one run."""

import os
import time
import uuid
from contextlib import ExitStack
from datetime import date
from importlib.util import find_spec
from typing import Any

from platform_core.errors import (
    CoveError,
    TransientError,
    UnreachableError,
    UsageError,
    build_missing_extra_error,
    format_error,
)
from platform_core.storage.base import Store
from platform_core.transfer_clock import TRANSFER_CLOCK, get_transfer_seconds
from sst_platform.archives.login import EarthdataLogin
from sst_platform.archives.settings import EARTHDATA
from sst_platform.archives.signed import create_http_client
from sst_platform.remote.settings import COILED
from sst_platform.remote.worker import run_task
from sst_platform.settings import SstSettings


def require_usable(settings: SstSettings, store: Store) -> None:
    """Raise `UsageError` if `settings.cut_on` lacks its extra, or cannot access `store` or the source."""
    module, extra = ("coiled", "coiled") if settings.cut_on == COILED else ("distributed", "dask")
    if not find_spec(module):
        raise build_missing_extra_error(f'sst.cut_on = "{settings.cut_on}"', extra)
    is_shared = store.root.startswith("s3://") and settings.source.startswith((EARTHDATA, "s3://"))
    if settings.cut_on == COILED and not is_shared:
        raise UsageError("Coiled cannot access local directories; put the store and sst.source on S3.")


class DaskExecutor:
    def __init__(self, settings: SstSettings) -> None:
        import distributed

        client_class: Any = distributed.Client  # untyped
        self._target, timeouts = settings.cut_on, settings.timeouts
        self._poll_seconds = min(30, timeouts.day / 4)
        with ExitStack() as exit_stack:
            try:
                cluster = _start_coiled(settings, exit_stack) if self._target == COILED else self._target
                self._client = client_class(cluster, timeout=timeouts.connect, set_as_default=False)
                exit_stack.callback(self._client.close)
                self._client.wait_for_workers(1, timeout=timeouts.request)
            except CoveError:
                raise
            except Exception as error:  # Coiled's errors have no common base class
                raise UnreachableError(f"No Dask worker at {self._target}: {format_error(error)}") from None
            self._exit_stack = exit_stack.pop_all()

    def run_task(self, day: date, task: bytes) -> bytes:
        """Run `task` on a worker. The scheduler reassigns it if the worker dies; slicing is idempotent."""
        try:
            return self._wait_for_result(
                self._client.submit(run_task, task, key=f"slice_day-{day}-{uuid.uuid4().hex}")
            )
        except Exception as error:  # `worker.run_task` returns task errors, so this is a cluster error
            raise TransientError(f"{self._target} failed to run the task: {format_error(error)}") from None

    def close(self) -> None:
        self._exit_stack.close()

    def _wait_for_result(self, future: Any) -> bytes:
        """Wait for `future`, recording download progress, since timeouts exclude transfer time."""
        previous_seconds: dict[str, float] = {}
        while True:
            polled_at = time.monotonic()
            try:
                result: bytes = future.result(timeout=self._poll_seconds)
                return result
            except TimeoutError:
                if future.done():
                    return bytes(future.result())  # it just finished, or the task raised TimeoutError
            seconds_by_worker = self._client.run(get_transfer_seconds, on_error="ignore")
            if any(
                seconds > previous_seconds.get(worker, 0) for worker, seconds in seconds_by_worker.items()
            ):
                TRANSFER_CLOCK.record_progress(polled_at)
            previous_seconds = seconds_by_worker


def _start_coiled(settings: SstSettings, exit_stack: ExitStack) -> Any:
    import coiled

    secrets = _build_worker_environment(settings)
    cluster = coiled.Cluster(
        n_workers=settings.coiled.workers,
        region=settings.coiled.region,
        worker_vm_types=[settings.coiled.vm_type],
        shutdown_on_close=True,
    )
    exit_stack.callback(cluster.close)
    # Unlike `environ=`, these are sent directly to the cluster. Coiled forwards the store's AWS keys itself.
    cluster.send_private_envs(secrets, raise_on_error=True)
    return cluster


def _build_worker_environment(settings: SstSettings) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT_URL")}
    if settings.source == EARTHDATA:
        variables["EARTHDATA_TOKEN"] = EarthdataLogin(create_http_client(settings), settings).get_token()
    if settings.s3.access_key_id and settings.s3.secret_access_key:
        variables["COVE_SST_S3__ACCESS_KEY_ID"] = settings.s3.access_key_id
        variables["COVE_SST_S3__SECRET_ACCESS_KEY"] = settings.s3.secret_access_key.get_secret_value()
    return variables
