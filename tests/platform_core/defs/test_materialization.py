"""Real Dagster runs of a partition range, checked against the instance that the UI reads."""

import shutil
from datetime import date

import dagster as dg
import pytest

from cove.cli.sync import update_days
from cove.defs.instance import open_instance
from platform_core.days import list_days
from platform_core.defs.location import source_definitions
from platform_core.defs.partitions import build_daily_partitions
from platform_core.defs.private.execution import execute_job_in_process
from platform_core.defs.runs import build_range_tags, get_failure_message
from tests.support.fake_source import make_transient_error

DAYS = list_days(date(2024, 3, 1), date(2024, 3, 4))
RAW, COUNTS = dg.AssetKey(["fake", "raw"]), dg.AssetKey(["fake", "counts"])


@pytest.fixture
def instance():
    with open_instance() as dagster_instance:
        yield dagster_instance


def populate_source(source):
    for day in DAYS:
        source.put_counts(day, [day.day])
    return source


def run_job(source, instance, selection=None):
    job = source_definitions(source).resolve_job_def("fake_days")
    job = job.get_subset(asset_selection=selection) if selection else job
    return list(
        execute_job_in_process(job, instance, location="fake", tags=build_range_tags(DAYS[0], DAYS[-1]))
    )


def get_partition_statuses(source, instance, key=COUNTS):
    statuses = instance.get_status_by_partition(
        key, [str(day) for day in DAYS], build_daily_partitions(source)
    )
    return [status and status.value for status in statuses.values()]


def get_check_statuses(instance, check, key=COUNTS):
    """Return the latest status of `check` for each partition, as the UI reads it."""
    infos = instance.event_log_storage.get_asset_check_partition_info([dg.AssetCheckKey(key, check)])
    for info in infos:
        if info.latest_execution_status.value == "SUCCEEDED":
            assert info.latest_target_materialization_storage_id == info.latest_materialization_storage_id
    return [info.latest_execution_status.value for info in sorted(infos, key=lambda info: info.partition_key)]


def filter_events(events, event_type):
    return [event for event in events if event.event_type_value == event_type]


def test_failed_partition_does_not_fail_the_others(make_source, instance):
    source = populate_source(make_source())
    source.put_counts(DAYS[1], [-1])
    source.put_counts(DAYS[2], [5000])
    events = run_job(source, instance)

    assert get_partition_statuses(source, instance) == [
        "MATERIALIZED",
        "FAILED",
        "MATERIALIZED",
        "MATERIALIZED",
    ]
    assert get_partition_statuses(source, instance, RAW) == get_partition_statuses(source, instance)
    assert get_check_statuses(instance, "valid") == ["SUCCEEDED", "FAILED", "SUCCEEDED", "SUCCEEDED"]
    assert get_check_statuses(instance, "small") == ["SUCCEEDED", "SUCCEEDED", "FAILED", "SUCCEEDED"]
    [failure] = filter_events(events, "STEP_FAILURE")
    assert "2024-03-02: counts row n=-1" in failure.step_failure_data.user_failure_data.description
    assert not filter_events(events, "STEP_UP_FOR_RETRY")

    metadata_by_day = {
        event.partition: event.materialization.metadata for event in events if event.is_step_materialization
    }
    assert [day for day, metadata in metadata_by_day.items() if "preview" in metadata] == ["2024-03-04"]
    assert metadata_by_day["2024-03-04"]["preview"].value.endswith("| 4 |")
    assert metadata_by_day["2024-03-01"]["dagster/partition_row_count"].value == 1
    assert "fake/dt=2024-03-01/" in metadata_by_day["2024-03-01"]["path"].value


def test_step_retry_refetches_only_transient_failures(make_source, instance):
    source = populate_source(make_source())
    source.put_counts(DAYS[0], [-1])
    source.faults = {DAYS[1]: [make_transient_error(), make_transient_error()], DAYS[2]: [KeyError("a bug")]}
    events = run_job(source, instance)

    assert [source.fetch_counts[day] for day in DAYS] == [1, 3, 1, 1]
    assert len(filter_events(events, "STEP_UP_FOR_RETRY")) == 2
    assert get_partition_statuses(source, instance) == ["FAILED", "MATERIALIZED", "FAILED", "MATERIALIZED"]


def test_retries_are_bounded(make_source, instance):
    source = populate_source(make_source(RETRIES__STEP__DELAYS="[0]"))
    source.faults = {DAYS[1]: [make_transient_error() for _ in range(9)]}
    run_job(source, instance)
    assert source.fetch_counts[DAYS[1]] == 2
    assert get_check_statuses(instance, "landed", RAW) == ["SUCCEEDED", "FAILED", "SUCCEEDED", "SUCCEEDED"]


def test_timed_out_run_is_not_retried(make_source, instance):
    source = populate_source(make_source(TIMEOUTS__RUN=0.001))
    source.faults = {day: [30] for day in DAYS}
    events = run_job(source, instance)
    assert not filter_events(events, "STEP_UP_FOR_RETRY")
    assert (
        "timed out"
        in filter_events(events, "STEP_FAILURE")[0].step_failure_data.user_failure_data.description
    )
    assert instance.get_runs()[0].is_failure


def test_downstream_assets_are_rebuilt_offline(make_source, instance):
    source = populate_source(make_source())
    run_job(source, instance)
    (source.store.delete(f"{source.ledgers()['fake'][DAYS[0]].folder}/counts.parquet"))
    shutil.rmtree(source.settings.directory)
    events = run_job(source, instance, {COUNTS})
    assert not filter_events(events, "STEP_FAILURE")
    assert {event.asset_key for event in events if event.is_step_materialization} == {COUNTS}
    assert source.store.read(f"{source.ledgers()['fake'][DAYS[0]].folder}/counts.parquet")


def test_rebuild_reports_unfetched_days_and_leaves_them_missing(make_source, instance):
    source = populate_source(make_source())
    assert update_days(source, DAYS[:2])
    [failure] = filter_events(run_job(source, instance, {COUNTS}), "STEP_FAILURE")
    assert "2024-03-03 to 2024-03-04; materialize fake/raw" in get_failure_message(failure)
    assert sorted(source.ledgers()["fake"]) == DAYS[:2]


def test_long_range_is_split_into_runs_without_refetching(make_source, instance, monkeypatch):
    monkeypatch.setattr("cove.cli.sync.DAYS_PER_RUN", 3)
    source = populate_source(make_source())
    source.faults = {DAYS[1]: [make_transient_error()]}
    assert update_days(source, DAYS)
    assert [source.fetch_counts[day] for day in DAYS] == [1, 2, 1, 1]
    assert (instance.get_runs_count(), get_partition_statuses(source, instance)) == (2, ["MATERIALIZED"] * 4)


def test_selecting_raw_asset_reports_all_assets_and_checks(make_source, instance):
    source = populate_source(make_source())
    run_job(source, instance, {RAW})
    assert get_partition_statuses(source, instance) == ["MATERIALIZED"] * 4
    assert get_check_statuses(instance, "valid") == ["SUCCEEDED"] * 4


def test_waiting_partition_is_neither_materialized_nor_failed(make_source, instance):
    source = make_source()
    source.put_counts(DAYS[0], [])
    assert not filter_events(run_job(source, instance), "STEP_FAILURE")
    assert get_partition_statuses(source, instance) == ["MATERIALIZED", None, None, None]


def test_sync_runs_only_partitions_missing_from_store_or_instance(make_source, instance):
    source = populate_source(make_source())
    assert update_days(source, DAYS)
    assert update_days(source, DAYS)
    assert instance.get_runs_count() == 1

    source.put_counts(DAYS[2], [7])
    assert update_days(source, DAYS)
    assert instance.get_runs()[0].tags["dagster/partition"] == "2024-03-03"

    instance.wipe_assets([RAW, COUNTS])
    assert update_days(source, DAYS)
    assert get_partition_statuses(source, instance) == ["MATERIALIZED"] * 4
    assert sum(source.fetch_counts.values()) == 5
