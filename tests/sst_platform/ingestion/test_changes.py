"""Change detection for the changes sensor."""

from datetime import UTC, datetime, timedelta

import pytest

from cove.demo.sst.granules import format_granule_name
from sst_platform.source import SstSource
from tests.support.sst_sync import (
    DAY,
    get_due_days,
    rewrite_granule,
    sync_days,
)


@pytest.mark.parametrize("resolution", ["sync", "failed sync", "granule removed"])
def test_changed_granule_is_pending_until_the_ledger_reflects_it(granule_directory, resolution):
    sync_days()
    source = SstSource.from_settings()
    _, cursor = source.archive.find_changes(None, datetime.now(UTC))  # a cursor with no pending days
    path = granule_directory / format_granule_name(DAY)
    rewrite_granule(path.parent, analysed_sst=lambda stored: stored + 100)
    for _ in range(3):  # no run reaches the ledger
        days, cursor = source.changes(cursor, datetime.now(UTC))
        assert days == [DAY]

    if resolution == "granule removed":
        path.unlink()
    elif resolution == "failed sync":
        path.write_text("corrupt")
        _, cursor = source.changes(cursor, datetime.now(UTC))
    sync_days([DAY])
    assert source.changes(cursor, datetime.now(UTC))[0] == []
    assert get_due_days(timedelta(hours=1)) == ([DAY] if resolution == "failed sync" else [])
