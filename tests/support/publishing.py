"""Syncs a FakeSource in process, and reads what it published."""

import json
from datetime import UTC, date, datetime

from platform_core.days import list_days
from platform_core.partitions.reader import read_file, verify_record
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days

NOW = datetime(2024, 6, 1, tzinfo=UTC)
DAYS = list_days(date(2024, 3, 1), date(2024, 3, 3))
DAY = DAYS[0]


def sync_days(source, days=DAYS, mode=Mode.UPDATE, now=NOW):
    return {
        outcome.day: outcome for outcomes in publish_days(source, days, mode, now) for outcome in outcomes
    }


def get_entry(source, day=DAY):
    return source.ledgers()["fake"][day]


def read_visible_days(source):
    """Return each published day's counts, after verifying its checksums."""
    records = {
        day: verify_record(source.store, entry.folder, verify_checksums=True)
        for day, entry in source.ledgers()["fake"].items()
        if entry.folder
    }
    return {day: json.loads(read_file(source.store, record, "raw.json")) for day, record in records.items()}
