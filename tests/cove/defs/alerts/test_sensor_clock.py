"""The daemon's sensor state after a tick with the clock ahead."""

from datetime import UTC, datetime, timedelta

import pytest
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    SensorInstigatorData,
)
from dagster._daemon.sensor import get_elapsed

MONTH = timedelta(days=30)


@pytest.mark.parametrize(("offset", "is_due"), [(MONTH, True), (timedelta(0), False)])
def test_daemon_ignores_a_sensor_tick_in_the_future(instance, offset, is_due):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("warehouse"), "__repository__")
    timestamp = (datetime.now(UTC) + offset).timestamp()
    data = SensorInstigatorData(timestamp, cursor="kept", last_tick_start_timestamp=timestamp)
    origin = RemoteInstigatorOrigin(repository, "alerts")
    stored = InstigatorState(origin, InstigatorType.SENSOR, InstigatorStatus.RUNNING, data)
    instance.add_instigator_state(stored)
    for state in (
        *instance.all_instigator_state(),
        instance.get_instigator_state(origin.get_id(), stored.selector_id),
    ):
        assert (get_elapsed(state) is None) == is_due
        assert state.instigator_data.cursor == "kept"
