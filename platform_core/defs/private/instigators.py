"""Reads the ticks of sensors and schedules."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import dagster as dg
from dagster._core.scheduler.instigation import SensorInstigatorData, TickStatus

from platform_core.defs.private.instance import MAX_CLOCK_SKEW_SECONDS


class InstigatorSummary(NamedTuple):
    """The state and latest finished tick of a sensor or schedule."""

    location: str
    name: str
    is_running: bool
    interval_seconds: int  # 0 for a schedule
    last_tick_timestamp: float
    error: str | None


def iter_instigators(instance: dg.DagsterInstance) -> Iterator[InstigatorSummary]:
    """Yield a summary of each sensor and schedule on `instance`."""
    finished_statuses = [TickStatus.SKIPPED, TickStatus.SUCCESS, TickStatus.FAILURE]
    for state in instance.all_instigator_state():
        sensor = state.instigator_data if isinstance(state.instigator_data, SensorInstigatorData) else None
        # Without this bound, a sensor's week of ticks would be sorted.
        after = sensor.last_tick_timestamp - 1 if sensor and sensor.last_tick_timestamp else None
        ticks = instance.get_ticks(
            state.instigator_origin_id,
            state.selector_id,
            before=time.time() + MAX_CLOCK_SKEW_SECONDS,
            after=after,
            limit=1,
            statuses=finished_statuses,
        )
        error = ticks[0].error if ticks and state.is_running else None
        yield InstigatorSummary(
            state.origin.location_name,
            state.name,
            state.is_running,
            (sensor and sensor.min_interval) or 0,
            ticks[0].timestamp if ticks else 0,
            (error.cause or error).message if error else None,
        )
