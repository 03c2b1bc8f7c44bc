"""Keeps download time out of a run's timeout, for Dagster's run monitor and for the step's retries."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from platform_core.transfer_clock import get_transfer_seconds

MAX_RUNTIME_TAG = "dagster/max_runtime"
TRANSFER_SECONDS_TAG = "cove/transfer_seconds"
UPDATE_INTERVAL_SECONDS = 15  # well within the grace period that `MAX_RUNTIME_TAG` includes


def get_run_deadline(instance: dg.DagsterInstance, run_id: str, timeout_seconds: float) -> float:
    """Return the monotonic time at which `run_id` exceeds `timeout_seconds`, given its downloads so far."""
    record = instance.get_run_record_by_id(run_id)
    if record and record.start_time:
        transfer_seconds = int(record.dagster_run.tags.get(TRANSFER_SECONDS_TAG, 0))
        timeout_seconds += transfer_seconds - (time.time() - record.start_time)
    return time.monotonic() + timeout_seconds


@contextmanager
def extend_run_timeout(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Add the block's download time to the run's tags as it accrues. The monitor polls them."""
    finished = threading.Event()

    def update_tags(recorded_seconds: float) -> None:
        is_finished = False
        while not is_finished:
            is_finished = finished.wait(UPDATE_INTERVAL_SECONDS)
            added_seconds = int(get_transfer_seconds() - recorded_seconds)
            if added_seconds and (run := instance.get_run_by_id(run_id)):
                tags = {TRANSFER_SECONDS_TAG: str(int(run.tags.get(TRANSFER_SECONDS_TAG, 0)) + added_seconds)}
                if max_runtime := float(run.tags.get(MAX_RUNTIME_TAG, 0)):  # 0 is no limit
                    tags[MAX_RUNTIME_TAG] = str(round(max_runtime + added_seconds))
                instance.add_run_tags(run_id, tags)
                recorded_seconds += added_seconds

    updater = threading.Thread(target=update_tags, args=(get_transfer_seconds(),), daemon=True)
    updater.start()
    try:
        yield
    finally:
        finished.set()
        updater.join()
