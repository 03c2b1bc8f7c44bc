"""For any source, published data shrinks only at the user's request."""

from datetime import timedelta

import pytest

from platform_core.ledger import Ledger, State
from platform_core.source import Mode, Request
from platform_core.sync.commits import commit_outcomes
from tests.support.publishing import DAY, NOW, get_entry, read_visible_days, sync_days


@pytest.mark.parametrize(
    ("counts", "problem"),
    [([], "from 2 rows to 0"), ([1], "from 2 rows to 1"), ([1, 2, "more"], "would become provisional")],
)
def test_version_that_loses_data_needs_refresh(make_source, caplog, counts, problem):
    source = make_source()
    source.put_counts(DAY, [1, 2])
    sync_days(source)
    source.put_counts(DAY, counts)
    for _ in range(2):
        assert problem in sync_days(source)[DAY].problem
    assert (get_entry(source).state, list(get_entry(source).failed_checks)) == (State.FAILED, ["landed"])
    assert "--refresh" in get_entry(source).problem
    assert read_visible_days(source) == {DAY: [1, 2]}
    assert len(source.store.list_directories(f"fake/dt={DAY}")) == 1
    assert len(source.store.list_directories(f"quarantine/fake/dt={DAY}")) == 1

    sync_days(source, mode=Mode.REFRESH)
    assert read_visible_days(source) == {DAY: counts}
    assert problem in caplog.text


def test_concurrent_run_cannot_replace_newer_version_with_fewer_rows(make_source):
    source = make_source()
    Ledger(source.store, "fake").create_if_absent()
    source.put_counts(DAY, [])
    later_request = Request([DAY], Mode.UPDATE, NOW + timedelta(seconds=1), source.ledgers())
    empty_outcomes = next(source.plan(later_request)).run()
    source.put_counts(DAY, [1, 2])
    sync_days(source, [DAY])
    commit_outcomes(source, empty_outcomes, later_request)
    assert read_visible_days(source) == {DAY: [1, 2]}


def test_day_recovers_when_the_source_does(make_source):
    source = make_source()
    for counts in ([1, 2], [], [1, 2]):
        source.put_counts(DAY, counts)
        sync_days(source)
    assert (get_entry(source).state, get_entry(source).failed_checks) == (State.COMPLETE, {})
