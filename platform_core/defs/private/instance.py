"""The `instance_class` of Cove's dagster.yaml."""

import time
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from dagster._core.scheduler.instigation import InstigatorState, SensorInstigatorData

from platform_core.defs.private.tags import (
    MAX_RETRIES_TAG,
    PROCESS_TAG,
)
from platform_core.processes import identify_process

MAX_CLOCK_SKEW_SECONDS = 120


class WatchedInstance(dg.DagsterInstance):
    """Tags each run with its process for the watchdog, and keeps a run that exceeded `max_runtime` failed."""

    # Dagster requires these two attributes of an `instance_class`.
    config_schema = staticmethod(dict[str, object])
    config_defaults = staticmethod(InstanceRef.config_defaults)

    def handle_new_event(self, event: dg.EventLogEntry, **options: Any) -> None:
        event_type = event.dagster_event_type
        if event_type == dg.DagsterEventType.RUN_START:  # logged by the process that executes the run
            self.add_run_tags(event.run_id, {PROCESS_TAG: identify_process()})
        elif (
            event_type == dg.DagsterEventType.RUN_CANCELING
        ):  # Dagster would retry a timeout as it does a crash
            self.add_run_tags(event.run_id, {MAX_RETRIES_TAG: "0"})
        elif event_type in (dg.DagsterEventType.RUN_SUCCESS, dg.DagsterEventType.RUN_CANCELED):
            run = self.get_run_by_id(event.run_id)
            if run and run.is_failure:  # its process outlived the timeout
                return
        super().handle_new_event(event, **options)

    # After one tick with the clock ahead, the daemon would skip that sensor until the clock caught up.
    def all_instigator_state(self, *args: Any, **kwargs: Any) -> list[InstigatorState]:
        return [_drop_future_tick_times(state) for state in super().all_instigator_state(*args, **kwargs)]

    def get_instigator_state(self, origin_id: str, selector_id: str) -> InstigatorState | None:
        state = super().get_instigator_state(origin_id, selector_id)
        return state and _drop_future_tick_times(state)


def _drop_future_tick_times(state: InstigatorState) -> InstigatorState:
    data = state.instigator_data
    if not isinstance(data, SensorInstigatorData):
        return state
    latest = max(data.last_tick_timestamp or 0, data.last_tick_start_timestamp or 0)
    if latest <= time.time() + MAX_CLOCK_SKEW_SECONDS:
        return state
    return state.with_data(data._replace(last_tick_timestamp=None, last_tick_start_timestamp=None))
