"""Granule reads through a throttling or disconnecting relay, with proportionally reduced timeouts."""

import os
import random
import time
from datetime import UTC, datetime

import pytest

from platform_core.errors import TransientError
from platform_core.ledger import State
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from sst_platform.archives import FileChangedError
from sst_platform.source import SstSource
from tests.support.earthdata import (
    DAYS,
    FaultyEarthdata,
    get_granule_name,
    open_test_archive,
    serve_simulated_granules,
)
from tests.support.throttling_relay import relay_downloads

DAY = DAYS[0]


@pytest.fixture
def earthdata_server(tmp_path):
    (tmp_path / "granules").mkdir()
    (tmp_path / "granules" / get_granule_name(DAY)).write_bytes(random.Random(0).randbytes(200_000))
    with FaultyEarthdata(tmp_path / "granules") as server:
        os.environ.update(server.environment)
        yield server


def read_granule(**variables):
    archive = open_test_archive(**variables)
    return archive.open(archive.find_granules([DAY])[DAY]).read(0, 10**9)


def test_slow_range_outlasts_the_request_timeout_in_one_request(earthdata_server):
    with relay_downloads(earthdata_server, bytes_per_second=80_000):
        assert (
            read_granule(COVE_TIMEOUTS_REQUEST="1")
            == (earthdata_server.directory / get_granule_name(DAY)).read_bytes()
        )
    assert len(earthdata_server.get_requests("/s3/")) == 1


def test_truncated_range_resumes_without_consuming_retries(earthdata_server):
    with relay_downloads(earthdata_server, bytes_per_connection=10_000) as relay:
        assert read_granule() == (earthdata_server.directory / get_granule_name(DAY)).read_bytes()
    assert len(earthdata_server.get_requests("/s3/")) > 20
    assert relay.sent_bytes < 220_000


def test_resumed_range_rejects_a_replaced_file(earthdata_server):
    with (
        relay_downloads(earthdata_server, bytes_per_connection=150_000) as relay,
        pytest.raises(FileChangedError),
    ):
        relay.on_disconnect = lambda: (earthdata_server.directory / get_granule_name(DAY)).write_bytes(
            bytes(200_000)
        )
        read_granule()


def test_range_without_progress_exhausts_retries(earthdata_server):
    with (
        relay_downloads(earthdata_server, bytes_per_connection=1000),
        pytest.raises(TransientError, match="was interrupted"),
    ):
        read_granule()
    assert len(earthdata_server.get_requests("/s3/")) == 3


def test_eight_days_on_a_slow_link_outlast_the_day_and_run_timeouts(tmp_path):
    import sst_platform.ingestion.drafts  # noqa: F401  # import time would count against the timeouts

    days = DAYS[:8]
    with serve_simulated_granules(tmp_path, days) as earthdata_server:
        os.environ.update(COVE_TIMEOUTS_REQUEST="3", COVE_TIMEOUTS_DAY="7")
        total_bytes = sum(path.stat().st_size for path in earthdata_server.directory.iterdir())
        with relay_downloads(earthdata_server, bytes_per_second=total_bytes / 10) as relay:
            run_deadline = time.monotonic() + 7
            published = publish_days(
                SstSource.from_settings(), days, Mode.UPDATE, datetime.now(UTC), run_deadline
            )
            outcomes = [outcome for day_outcomes in published for outcome in day_outcomes]
    assert [(outcome.state, outcome.problem) for outcome in outcomes] == [(State.COMPLETE, None)] * 8
    assert relay.sent_bytes / relay.bytes_per_second > 7
