"""CMR searches and change detection, against the simulated Earthdata server."""

import copy
import gzip
import json
from datetime import UTC, date, datetime, timedelta

import pytest

from cove.demo.loopback import ServerResponse
from platform_core.days import list_days
from platform_core.errors import CoveError, TransientError, UsageError
from tests.support.earthdata import (
    DAYS,
    open_test_archive,
    write_fake_granule,
)

DAY = DAYS[3]


def test_pagination_follows_short_pages_and_retries_only_the_failed_page(earthdata_server):
    earthdata_server.page_size, earthdata_server.faults = 4, {"search": [..., ServerResponse(503), None]}
    assert sorted(open_test_archive().find_granules(DAYS)) == DAYS
    search_after_values = [
        request.headers.get("CMR-Search-After", "")[:8] for request in earthdata_server.requests
    ]
    assert search_after_values == ["", "20240104", "20240104", "20240104", "20240108"]


def test_unreturned_granules_fail_only_the_absent_days(earthdata_server):
    earthdata_server.page_size, earthdata_server.faults = (
        4,
        {"search": [..., ServerResponse(200, b'{"hits": 10, "items": []}')]},
    )
    archive = open_test_archive()
    granules = archive.find_granules(DAYS)
    assert [granules[day].is_placeholder for day in DAYS] == [False] * 4 + [True] * 6
    with pytest.raises(TransientError, match="counts 10 granules but returned 4"):
        archive.open(granules[DAYS[4]])


def test_sensor_reports_a_granule_that_cmr_returns_late(earthdata_server):
    archive, now = open_test_archive(), datetime.now(UTC)
    _, cursor = archive.find_changes(None, now)
    write_fake_granule(earthdata_server.directory, DAY, "replaced")
    earthdata_server.faults = {"search": [ServerResponse(200, b'{"hits": 1, "items": []}')] * 3}
    reported = []
    for hours in (2, 4, 6, 8):
        granules, cursor = archive.find_changes(cursor, now + timedelta(hours=hours))
        reported.append([granule.day for granule in granules])
    assert reported == [[], [], [], [DAY]]


def test_adjacent_day_returned_by_cmr_is_excluded(earthdata_server):
    assert list(open_test_archive().find_granules([DAY])) == [DAY]
    assert json.loads(earthdata_server.handle_request(earthdata_server.requests[0]).body)["hits"] == 2
    assert open_test_archive().find_granules([DAYS[0] - timedelta(1)]) == {}


def test_unknown_collection_raises_usage_error(earthdata_server):
    with pytest.raises(UsageError, match=r"MUR-TYPO; check sst\.earthdata\.collection"):
        open_test_archive(COVE_SST_EARTHDATA__COLLECTION="MUR-TYPO").find_granules([DAY])


def test_latest_record_is_selected_and_unusable_record_fails_only_its_day(earthdata_server):
    def add_stale_record_and_remove_urls(records):
        stale = copy.deepcopy(records[0])
        stale["meta"] = {"concept-id": "G1-OLD", "revision-date": "2020-01-01T00:00:00Z"}
        stale["umm"]["RelatedUrls"] = records[1]["umm"]["RelatedUrls"] = []
        return [*records, stale]

    earthdata_server.edit_records, archive = add_stale_record_and_remove_urls, open_test_archive()
    granules = archive.find_granules(DAYS[:2])
    assert archive.open(granules[DAYS[0]]).read(0, 10) == b"2024-01-01"
    with pytest.raises(CoveError, match="has no URL or size"):
        archive.open(granules[DAYS[1]])


def test_recorded_cmr_records_are_parsed(earthdata_server, recordings):
    directory = recordings / "sst/catalogue"
    records = json.loads(gzip.decompress((directory / "mur41_umm_items_2002-2005.json.gz").read_bytes()))[
        "items"
    ]
    records += json.loads((directory / "gamssa_granule_search_20241011.json").read_text())["body"]["items"]
    earthdata_server.edit_records, earthdata_server.page_size = lambda _: records, 300

    days = list_days(date(2002, 6, 1), date(2005, 2, 24))
    granules = open_test_archive(COVE_SST_EARTHDATA__COLLECTION="MUR-JPL-L4-GLOB-v4.1").find_granules(days)
    assert sorted(granules) == days
    assert len({granule.revision for granule in granules.values()}) == 1000
    assert min(granule.size for granule in granules.values()) == 320_900_977
    first_granule = granules[days[0]]
    key = f"podaac-ops-cumulus-protected/MUR-JPL-L4-GLOB-v4.1/{first_granule.name}"
    assert (first_granule.size, first_granule.revision) == (348_504_457, "2d8a33dfbfd3ed3c6885d0ac0f0df82b")
    assert first_granule.url == f"https://archive.podaac.earthdata.nasa.gov/{key}"
    assert (
        open_test_archive(COVE_SST_EARTHDATA__ACCESS="s3").find_granules(days[:1])[days[0]].url
        == f"s3://{key}"
    )

    day = date(2024, 10, 11)
    gamssa = open_test_archive(COVE_SST_EARTHDATA__COLLECTION="GAMSSA_28km-ABOM-L4-GLOB-v01").find_granules(
        [day]
    )[day]
    assert gamssa.size == (recordings / "sst/granules/gamssa" / gamssa.name).stat().st_size
    assert gamssa.url.startswith("s3://podaac-ops-cumulus-protected/GAMSSA")


def test_find_changes_reports_new_content_once_and_ignores_metadata_edits(earthdata_server):
    archive, now = open_test_archive(), datetime.now(UTC)

    def poll_changed_days(cursor, elapsed=timedelta(0)):
        granules, cursor = archive.find_changes(cursor, now + elapsed)
        return [granule.day for granule in granules], cursor

    days, cursor = poll_changed_days(None)
    assert days == []
    write_fake_granule(earthdata_server.directory, DAY, "replaced")
    write_fake_granule(earthdata_server.directory, date(2024, 1, 11))
    days, cursor = poll_changed_days(cursor)
    assert days == [DAY, date(2024, 1, 11)]
    for hours in (2, 3, 4):
        days, cursor = poll_changed_days(cursor, timedelta(hours=hours))
        assert days == []
    assert json.loads(earthdata_server.handle_request(earthdata_server.requests[-1]).body)["hits"] == 0

    def update_revision_dates(records):
        for record in records:
            record["meta"]["revision-date"] = (now + timedelta(days=90)).isoformat()
        return records

    earthdata_server.edit_records = update_revision_dates
    assert poll_changed_days(cursor, timedelta(days=90))[0] == []
