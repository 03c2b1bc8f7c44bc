"""Change detection with `ArchiveCursor` and `poll_listing`."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sst_platform.archives import Granule, polling
from sst_platform.archives.polling import ArchiveCursor, ListedGranule, poll_listing
from tests.support.earthdata import DAYS

DAY = DAYS[3]


@settings(max_examples=25)
@given(st.sampled_from([3, 300, 3000]), st.lists(st.lists(st.integers(0, 3100), max_size=3), max_size=8))
def test_each_change_is_reported_once_with_bounded_listing_per_tick(granule_count, changes):
    now, files, listed_keys = datetime(2025, 1, 1, tzinfo=UTC), {}, []

    def add_granule(number, arrived_at):
        granule = Granule(date(2002, 6, 1) + timedelta(number), "", f"{number:05}", 1, str(arrived_at))
        files[granule.url] = ListedGranule(granule.url, arrived_at, granule)
        return granule

    def list_after(key):
        for later_key in sorted(name for name in files if name > key):
            listed_keys.append(later_key)
            yield files[later_key]

    for number in range(granule_count):
        add_granule(number, now - timedelta(minutes=number))
    reported, cursor = poll_listing(list_after, ArchiveCursor.decode(None, "archive", now), now)
    expected = {}
    for numbers in [*changes, *[[]] * 30]:
        now += timedelta(hours=1)
        expected |= {number: add_granule(number, now - timedelta(minutes=90)) for number in numbers}
        listed_keys.clear()
        granules, cursor = poll_listing(list_after, ArchiveCursor.decode(cursor, "archive", now), now)
        reported += granules
        assert len(listed_keys) <= polling.NEWEST_FILE_COUNT + polling.FILES_PER_TICK + len(numbers)
    assert set(expected.values()) <= set(reported)
    assert len(reported) == len(set(reported)) <= sum(map(len, changes))
    assert len(cursor) < 400


@given(st.lists(st.tuples(st.sampled_from([0, 0, 2, 720]), st.booleans()), max_size=12))
def test_no_change_is_missed_after_ticks_with_the_clock_ahead(ticks):
    now = datetime(2025, 1, 1, tzinfo=UTC)
    preexisting = ListedGranule("history", now - timedelta(minutes=1), Granule(DAY, "", "history", 1, ""))
    listed_granules, reported = [preexisting], set()
    _, cursor = ArchiveCursor.decode(None, "archive", now).record_listing(listed_granules, now)
    for hours_ahead, has_arrival in [*ticks, (0, False), (0, True)]:
        now += timedelta(minutes=40)
        if has_arrival:
            listed_granules.append(ListedGranule(str(now), now, Granule(DAY, "", str(now), 1, "")))
        clock = now + timedelta(hours=hours_ahead)
        granules, cursor = ArchiveCursor.decode(cursor, "archive", clock).record_listing(
            listed_granules, clock
        )
        reported.update(granules)
    assert reported == {listed.granule for listed in listed_granules[1:]}


@pytest.mark.parametrize("since", ["2024-12-31T22:00:00Z", "2025-01-30T23:00:00Z"])
def test_released_cursor_format_decodes_and_recovers_from_future_times(since):
    now = datetime(2025, 1, 1, tzinfo=UTC)
    cursor = (
        f'{{"archive":"archive","since":"{since}","sweep_began":"2025-01-31T00:00:00Z",'
        '"seen":{},"swept_to":"","newest_after":"","is_first":false}'
    )
    for revision in ("first", "second"):
        granule = Granule(DAY, "", "url", 1, revision)
        granules, cursor = ArchiveCursor.decode(cursor, "archive", now).record_listing(
            [ListedGranule("", now, granule)], now
        )
        assert granules == [granule]
