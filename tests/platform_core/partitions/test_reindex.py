"""A lost ledger is reported as corruption, and rebuilt from commit records."""

import pytest

from platform_core.ledger import Ledger, LedgerError, State
from platform_core.partitions.reindex import reindex_dataset
from tests.support.publishing import DAY, DAYS, get_entry, read_visible_days, sync_days

LEDGER_KEY = "fake/ledger.json.gz"


def test_absent_ledger_is_corruption_and_reindex_keeps_warnings(make_source):
    source = make_source()
    for day in DAYS:
        source.put_counts(day, [1000 + day.day])
    sync_days(source)
    before = source.ledgers()["fake"]
    source.store.delete(LEDGER_KEY)
    with pytest.raises(LedgerError, match=r"is missing.*cove store reindex"):
        sync_days(source, [DAY])
    with pytest.raises(LedgerError):
        Ledger(source.store, "fake").update(lambda _: {DAY: before[DAY]})

    assert reindex_dataset(source.store, "fake") == 3
    assert [get_entry(source, day).folder for day in DAYS] == [before[day].folder for day in DAYS]
    assert get_entry(source).failed_checks == {"small": "1001 is large"}


def test_first_sync_killed_before_its_commit_is_not_corruption(make_source, monkeypatch):
    source = make_source()
    source.put_counts(DAY, [1])

    def interrupt_commit(store, outcomes, request):
        if list(outcomes):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("platform_core.sync.publisher.commit_outcomes", interrupt_commit)
        with pytest.raises(KeyboardInterrupt):
            sync_days(source, [DAY])
    assert source.store.list_directories("fake") == [f"dt={DAY}"]
    assert sync_days(source, [DAY])[DAY].state == State.COMPLETE


@pytest.mark.parametrize("name", ["raw.json", "commit.json"])
def test_reindex_does_not_fall_back_to_older_version(make_source, name):
    source = make_source()
    for counts in ([1], [1, 2]):
        source.put_counts(DAY, counts)
        sync_days(source, [DAY])
    source.store.delete(f"{get_entry(source).folder}/{name}")
    source.store.delete(LEDGER_KEY)
    reindex_dataset(source.store, "fake")
    assert get_entry(source).state == State.FAILED
    assert name in get_entry(source).problem
    sync_days(source, [DAY])
    assert read_visible_days(source) == {DAY: [1, 2]}
