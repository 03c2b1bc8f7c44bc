"""A partition is published atomically. tests/integration/servers repeats these tests on a real S3 server."""

import errno
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from platform_core.days import list_days
from platform_core.errors import CoveError, UnreachableError, UsageError
from platform_core.ledger import Ledger, State
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reindex import reindex_dataset
from platform_core.source import Job, Mode, Request
from platform_core.storage import open_store
from platform_core.sync.commits import commit_outcomes
from tests.support.fake_source import make_transient_error
from tests.support.publishing import DAY, DAYS, NOW, get_entry, read_visible_days, sync_days


def read_all_objects(store):
    return {key: store.read(f"fake/{key}") for key in store.list_sizes("fake")}


def test_second_sync_fetches_and_writes_nothing(make_source):
    source = make_source()
    for day in DAYS:
        source.put_counts(day, [day.day])
    sync_days(source)
    before = read_all_objects(source.store)
    assert not any(outcome.changed for outcome in sync_days(source, now=NOW + timedelta(1)).values())
    assert sum(source.fetch_counts.values()) == 3
    sync_days(source, mode=Mode.REFRESH, now=NOW + timedelta(2))
    assert sum(source.fetch_counts.values()) == 6
    assert read_all_objects(source.store) == before


def test_failed_check_quarantines_files_and_keeps_previous_version(make_source):
    source = make_source()
    source.put_counts(DAY, [1])
    sync_days(source)
    first = get_entry(source).folder
    source.put_counts(DAY, [2, 2])
    sync_days(source)
    assert (get_entry(source).state, list(get_entry(source).failed_checks)) == (State.FAILED, ["valid"])
    assert source.store.read(f"{get_entry(source).quarantine}/raw.json") == b"[2, 2]"
    assert b"appears 2 times" in source.store.read(f"{get_entry(source).quarantine}/reason.json")
    assert read_visible_days(source) == {DAY: [1]}

    source.put_counts(DAY, [3])
    assert sync_days(source)[DAY].record.replaces == first
    assert (read_visible_days(source), get_entry(source).problem) == ({DAY: [3]}, None)
    assert source.store.read(f"{first}/raw.json") == b"[1]"


@pytest.mark.parametrize("name", ["raw.json", "commit.json"])
@pytest.mark.parametrize("corruption", ["deleted", "truncated"])
def test_corrupt_partition_is_refetched(make_source, name, corruption):
    source = make_source()
    source.put_counts(DAY, [1])
    sync_days(source)
    key = f"{get_entry(source).folder}/{name}"
    source.store.delete(key) if corruption == "deleted" else source.store.write({key: b"["})
    assert sync_days(source)[DAY].changed
    assert read_visible_days(source) == {DAY: [1]}


@pytest.mark.parametrize("defect", ["no files", "another day's", "no outcome"])
def test_publish_verifies_files_reported_by_task(make_source, monkeypatch, defect):
    source = make_source()
    source.put_counts(DAY, [1])
    actual = sync_days(source, [DAY])[DAY]
    reported = replace(actual, day=DAYS[1])
    if defect == "no files":
        reported = replace(reported, record=replace(actual.record, folder=f"fake/dt={DAYS[1]}/x"))
    job = Job(DAYS[1], ["fake"], "", lambda: [] if defect == "no outcome" else [reported])
    monkeypatch.setattr(source, "plan", lambda request: [job])
    assert "verification failed" in sync_days(source, [DAYS[1]])[DAYS[1]].problem
    assert read_visible_days(source) == {DAY: [1]}


def test_timed_out_partition_fails_alone_and_is_never_committed(make_source):
    source = make_source(TIMEOUTS__DAY=3, DAYS_AT_ONCE=1)
    for day in DAYS:
        source.put_counts(day, [1])
    source.faults = {DAY: [4], DAYS[1]: [1], DAYS[2]: [1]}  # the first wakes while the others still run
    assert "exceeded timeouts.day (3 s)" in sync_days(source)[DAY].problem
    assert set(read_visible_days(source)) == set(DAYS[1:])


def test_unreachable_source_fails_pending_jobs(make_source):
    source = make_source(DAYS_AT_ONCE=1)
    for day in DAYS:
        source.put_counts(day, [1])
    source.faults[DAY] = [UnreachableError("Cannot reach the source")]
    assert {outcome.problem for outcome in sync_days(source).values()} == {"Cannot reach the source"}
    assert sum(source.fetch_counts.values()) == 1

    source.faults[DAY] = [make_transient_error()]  # one day's 503, while the source answers its probe
    assert [outcome.state for outcome in sync_days(source).values()].count(State.COMPLETE) == 2


def test_full_disk_publishes_no_partial_partition(make_source, monkeypatch):
    source = make_source()
    for day in DAYS:
        source.put_counts(day, [day.day])
    write = source.store._write_objects

    def write_until_full(objects, **options):
        if any(f"dt={DAYS[1]}" in key for key in objects):
            write(dict(list(objects.items())[:1]))
            raise OSError(errno.ENOSPC, "No space left on device")
        write(objects, **options)

    with monkeypatch.context() as patch:
        patch.setattr(source.store, "_write_objects", write_until_full)
        assert "No space left" in sync_days(source)[DAYS[1]].problem
    assert set(read_visible_days(source)) == {DAYS[0], DAYS[2]}
    assert not source.store.list_sizes(f"fake/dt={DAYS[1]}")
    sync_days(source)
    assert read_visible_days(source) == {day: [day.day] for day in DAYS}


def test_earlier_run_does_not_overwrite_later_commit(make_source):
    source = make_source()
    source.put_counts(DAY, [1])
    Ledger(source.store, "fake").create_if_absent()
    slow_request = Request([DAY], Mode.UPDATE, NOW, source.ledgers())
    stale_outcomes = next(source.plan(slow_request)).run()
    source.put_counts(DAY, [2])
    sync_days(source, [DAY], now=NOW + timedelta(seconds=1))
    for late_outcomes in (stale_outcomes, [Outcome.from_error("fake", DAY, make_transient_error())]):
        commit_outcomes(source, late_outcomes, slow_request)
        assert (read_visible_days(source), get_entry(source).state) == ({DAY: [2]}, State.COMPLETE)


def test_concurrent_updates_are_all_applied(make_source):
    store = make_source().store

    def increment(_):
        open_store(store.root).update("n", lambda old: str(int(old or 0) + 1).encode())

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(increment, range(24)))
    assert store.read("n") == b"24"


SYNC_SCRIPT = """
from datetime import *
from platform_core.sync import task_pool
from platform_core.days import list_days
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from tests.support.fake_source import FakeSource
task_pool.BATCH_SECONDS = 0.005
days = list_days(date(2024, 1, 1), date(2024, 2, 29))
for outcomes in publish_days(FakeSource.from_settings(), days, Mode.UPDATE, datetime.now(UTC)):
    print(outcomes[0].changed, flush=True)
"""


def test_killed_and_concurrent_syncs_converge(make_source):
    source, rng = make_source(DAYS_AT_ONCE=2), random.Random(1)
    days = list_days(date(2024, 1, 1), date(2024, 2, 29))

    def start_sync():
        return subprocess.Popen(
            [sys.executable, "-c", SYNC_SCRIPT], stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]
        )

    for revision in range(3):
        for day in days:
            source.put_counts(day, [revision, 10 + day.day])
        with start_sync() as killed_process:
            next(line for line in killed_process.stdout if line.startswith(b"True"))
            time.sleep(rng.uniform(0, 0.05))
            killed_process.kill()
        assert all(counts[1] == 10 + day.day for day, counts in read_visible_days(source).items())
    for process in [start_sync(), start_sync()]:
        process.communicate()
        assert process.returncode == 0
    assert read_visible_days(source) == {day: [2, 10 + day.day] for day in days}


EDITS = st.lists(st.tuples(st.sampled_from(DAYS), st.lists(st.integers(-1, 3), max_size=2)), max_size=6)


@settings(max_examples=12)
@given(edits=EDITS)
def test_readers_always_see_last_valid_input(make_source, edits):
    source, expected = make_source(), {}
    source.store.delete("fake")
    shutil.rmtree(source.settings.directory)
    source.settings.directory.mkdir()
    for day, counts in edits:
        source.put_counts(day, counts)
        is_valid = len(set(counts)) == len(counts) and min(counts, default=0) >= 0
        if is_valid and len(counts) >= len(expected.get(day, [])):
            expected[day] = counts
        sync_days(source)
        assert read_visible_days(source) == expected


def test_corrupt_ledger_is_reported_and_reindexed(make_source):
    source = make_source()
    for counts in ([1], [2]):
        source.put_counts(DAY, counts)
        sync_days(source)
    source.store.write({Ledger(source.store, "fake").key: b"\x1f\x8b"})
    with pytest.raises(CoveError, match="cove store reindex"):
        sync_days(source)
    assert reindex_dataset(source.store, "fake") == 1
    assert read_visible_days(source) == {DAY: [2]}


def test_newer_store_format_is_rejected(make_source):
    source = make_source()
    source.store.write({"format.json": b'{"format": 2}'})
    with pytest.raises(UsageError, match="store format 2"):
        sync_days(make_source())
