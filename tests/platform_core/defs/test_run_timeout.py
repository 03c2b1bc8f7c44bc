"""A real run's timeout, with download time added to the transfer clock directly."""

import time
from datetime import date

from cove.defs.instance import open_instance
from platform_core.defs import run_timeout
from platform_core.defs.jobs import GRACE_SECONDS
from platform_core.defs.location import source_definitions
from platform_core.defs.private.execution import execute_job_in_process
from platform_core.defs.runs import build_range_tags
from platform_core.errors import TransientError
from platform_core.transfer_clock import TRANSFER_CLOCK

DAY = date(2024, 3, 1)


def test_download_time_extends_max_runtime_and_retry_deadline(make_source, monkeypatch):
    monkeypatch.setattr(run_timeout, "UPDATE_INTERVAL_SECONDS", 0.05)
    source = make_source(TIMEOUTS__RUN=600)
    source.put_counts(DAY, [1])
    fetch, remaining_seconds = source._fetch_day, []

    def fetch_slowly(day, path):
        run = instance.get_runs()[0]
        remaining_seconds.append(run_timeout.get_run_deadline(instance, run.run_id, 600) - time.monotonic())
        if len(remaining_seconds) > 1:
            return fetch(day, path)
        TRANSFER_CLOCK.seconds += 5000.5
        deadline = time.monotonic() + 60
        while run_timeout.TRANSFER_SECONDS_TAG not in instance.get_runs()[0].tags:
            assert time.monotonic() < deadline, "the tags were not updated while the step ran"
            time.sleep(0.05)
        raise TransientError("connection reset")

    source._fetch_day = fetch_slowly
    with open_instance() as instance:
        job = source_definitions(source).resolve_job_def("fake_days")
        list(execute_job_in_process(job, instance, location="fake", tags=build_range_tags(DAY, DAY)))
        run = instance.get_runs()[0]
    assert run.is_success
    assert run.tags["dagster/max_runtime"] == str(600 + GRACE_SECONDS + 5000)
    assert remaining_seconds[0] <= 600
    assert 5000 < remaining_seconds[1] <= 5600
