"""Publishing days from the simulated Earthdata server through `SstSource`."""

import os
from datetime import UTC, datetime

from cove.demo.loopback import ServerResponse
from cove.demo.sst.earthdata import BUCKET, TOKEN
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, format_granule_name, write_granules
from platform_core.ledger import State
from sst_platform.source import SstSource
from tests.support.earthdata import DAYS, read_daily_rows, serve_simulated_granules, sync_days

THREE_DAYS = DAYS[:3]
FIRST_DAY, SECOND_DAY, THIRD_DAY = THREE_DAYS


def pop_requested_days(earthdata_server):
    days = sorted(
        {request.path.rsplit("/")[-1][:8] for request in earthdata_server.get_requests(f"/{BUCKET}")}
    )
    earthdata_server.requests.clear()
    return [datetime.strptime(day, "%Y%m%d").date() for day in days]


def test_preliminary_day_is_reprocessed_only_when_final_granule_arrives(tmp_path, cove):
    command = ("sst", "sync", "--from", FIRST_DAY, "--to", THIRD_DAY, "--no-warehouse")
    with serve_simulated_granules(tmp_path, THREE_DAYS, preliminary_count=1) as earthdata_server:
        now = datetime.now(UTC)
        _, cursor = SstSource.from_settings().changes(None, now)
        cove(*command)
        rows_before = read_daily_rows()
        assert [row["is_final"] for row in rows_before.values()] == [True, True, False]
        assert pop_requested_days(earthdata_server) == THREE_DAYS

        os.utime(
            earthdata_server.directory / format_granule_name(FIRST_DAY)
        )  # a new revision in CMR, with the same checksum
        assert not any(outcome.changed for outcome in sync_days(THREE_DAYS).values())
        assert pop_requested_days(earthdata_server) == []

        write_granules(earthdata_server.directory, [THIRD_DAY], extent=GREAT_LAKES_EXTENT)
        assert SstSource.from_settings().changes(cursor, now)[0] == [THIRD_DAY]
        cove(*command)
        rows_after = read_daily_rows()
        assert pop_requested_days(earthdata_server) == [THIRD_DAY]
        assert (rows_after[FIRST_DAY], rows_after[THIRD_DAY]["is_final"]) == (rows_before[FIRST_DAY], True)
        assert rows_after[THIRD_DAY]["mean_degc"] != rows_before[THIRD_DAY]["mean_degc"]


def test_html_response_fails_only_its_day_and_only_that_day_is_reread(tmp_path):
    with serve_simulated_granules(tmp_path, THREE_DAYS) as earthdata_server:
        earthdata_server.faults = {
            format_granule_name(SECOND_DAY): [ServerResponse(200, b"<html>Sign in</html>")] * 9
        }
        outcomes = sync_days(DAYS[:4])
        states = [outcomes[day].state for day in DAYS[:4]]
        assert states == [State.COMPLETE, State.FAILED, State.COMPLETE, State.WAITING]
        assert list(read_daily_rows()) == [FIRST_DAY, THIRD_DAY]

        earthdata_server.faults, earthdata_server.requests = {}, []
        assert sync_days(THREE_DAYS)[SECOND_DAY].state == State.COMPLETE
        assert pop_requested_days(earthdata_server) == [SECOND_DAY]


def test_granule_that_cmr_counts_but_omits_fails_only_its_unstored_day(tmp_path):
    with serve_simulated_granules(tmp_path, THREE_DAYS) as earthdata_server:
        earthdata_server.omitted_names = {format_granule_name(SECOND_DAY)}
        outcomes = sync_days(THREE_DAYS)
        assert [outcomes[day].state for day in THREE_DAYS] == [State.COMPLETE, State.FAILED, State.COMPLETE]
        assert outcomes[SECOND_DAY].transient
        assert "CMR counts 3 granules but returned 2" in outcomes[SECOND_DAY].problem

        earthdata_server.omitted_names = {format_granule_name(FIRST_DAY)}
        assert [outcome.state for outcome in sync_days(THREE_DAYS).values()] == [State.COMPLETE] * 3


def test_rejected_token_aborts_the_range_and_is_not_stored(tmp_path, home):
    with serve_simulated_granules(tmp_path, DAYS) as earthdata_server:
        os.environ.update(EARTHDATA_TOKEN=f"{TOKEN}-expired", COVE_SST_DAYS_AT_ONCE="2")
        outcomes = sync_days(DAYS)
        assert all("rejected the token" in outcomes[day].problem for day in DAYS)
        assert len(pop_requested_days(earthdata_server)) <= 2
    assert not any(TOKEN.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
