"""The days that self-repair selects, and its stored start date."""

from datetime import date, timedelta

import pytest

from platform_core.errors import CoveError
from platform_core.ledger import Entry, State
from platform_core.sync.calendar import read_automation_start, start_automation
from platform_core.sync.repair import find_days_to_repair
from tests.support.publishing import DAY, DAYS, NOW, sync_days


def test_clock_set_ahead_does_not_suspend_self_repair(make_source):
    source, wrong_now = make_source(), NOW + timedelta(30)
    sync_days(source, [DAY], now=wrong_now)
    start_automation(source, wrong_now)
    since = start_automation(source, NOW)
    assert since == date(2024, 5, 31)
    assert DAY in find_days_to_repair(source, source.ledgers(), since, NOW)


def test_failed_day_is_repaired_before_outdated_ones(make_source, monkeypatch):
    source = make_source(REPAIR__DAYS_PER_TICK=1)
    monkeypatch.setattr(source, "needs_repair", lambda day, entry: True)
    entries = {day: Entry(State.COMPLETE, NOW - timedelta(90), outdated_definition="old") for day in DAYS[:2]}
    entries[DAYS[2]] = Entry(State.FAILED, NOW - timedelta(1), attempts=1)
    assert find_days_to_repair(source, {"fake": entries}, NOW.date(), NOW) == [DAYS[2]]


def test_corrupt_automation_file_is_named(make_source):
    source = make_source()
    source.store.write({"fake/automation.json": b'{"since": "20'})
    with pytest.raises(CoveError, match=r"fake/automation\.json is corrupt\. Delete it"):
        read_automation_start(source)
