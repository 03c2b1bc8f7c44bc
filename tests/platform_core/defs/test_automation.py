"""Schedules, self-repair and lateness."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove.cli.sync import update_days
from cove.defs.instance import open_instance
from cove.status import list_dataset_statuses
from platform_core.days import list_days
from platform_core.defs.location import source_definitions
from platform_core.errors import CoveError
from platform_core.source import Mode
from platform_core.source_settings import ScheduleSettings
from platform_core.sync.audit import select_audit_days
from platform_core.sync.calendar import find_late_days, read_automation_start, start_automation
from platform_core.sync.publisher import publish_days
from platform_core.sync.repair import find_days_to_repair

NOW = datetime(2024, 6, 10, 13, tzinfo=UTC)
OLD_DAY = date(2024, 3, 1)


def evaluate_sensor(source, name, instance, cursor=None):
    definitions = source_definitions(source)
    context = dg.build_sensor_context(
        instance, cursor, definitions=definitions, resources=definitions.resources
    )
    return definitions.resolve_sensor_def(name).evaluate_tick(context)


def test_schedule_requests_yesterday_in_source_timezone(make_source):
    definitions = source_definitions(make_source(TIMEZONE="America/New_York", SCHEDULE__CRON="0 23 * * *"))
    tick_time = datetime(2024, 6, 10, 23, tzinfo=ZoneInfo("America/New_York"))
    context = dg.build_schedule_context(
        scheduled_execution_time=tick_time, repository_def=definitions.get_repository_def()
    )
    [request] = definitions.resolve_schedule_def("fake_daily").evaluate_tick(context).run_requests
    assert request.partition_key == "2024-06-09"


@pytest.mark.parametrize(
    ("schedule", "hours"),
    [
        (ScheduleSettings(every_hours=10), [10, 20, 6, 16]),
        (ScheduleSettings(rrule="FREQ=DAILY;BYHOUR=6,18"), [6, 18, 6, 18]),
    ],
)
def test_interval_or_rrule_is_due_once_per_occurrence(schedule, hours):
    anchor = datetime(2024, 6, 1, tzinfo=ZoneInfo("America/New_York"))
    tick_times = [anchor + timedelta(hours=hour) for hour in range(1, 48)]
    assert [
        tick_time.hour
        for tick_time in tick_times
        if schedule.is_due_between(tick_time - timedelta(hours=1), tick_time, anchor)
    ] == hours


def test_overdue_rule_sensor_requests_one_run(make_source):
    source = make_source(SCHEDULE__EVERY_HOURS=6)
    with open_instance() as instance:
        assert not evaluate_sensor(source, "fake_daily", instance).run_requests
        overdue = evaluate_sensor(
            source, "fake_daily", instance, '["2024-06-01", "2024-06-01T00:00:00+00:00"]'
        )
        assert len(overdue.run_requests) == 1
        assert not evaluate_sensor(source, "fake_daily", instance, overdue.cursor).run_requests


def test_repair_backs_off_and_covers_only_requested_days(make_source):
    source = make_source()
    since = start_automation(source, NOW - timedelta(2))
    assert start_automation(source, NOW) == since == date(2024, 6, 7)
    recent_days = list_days(since, date(2024, 6, 9))

    def find_due_days(seconds):
        return find_days_to_repair(source, source.ledgers(), since, NOW + timedelta(seconds=seconds))

    assert find_due_days(0) == recent_days
    source.put_counts(OLD_DAY, [1, "more"])
    for delay_seconds in (300, 600, 1200):
        list(publish_days(source, [OLD_DAY, *recent_days], Mode.UPDATE, NOW))
        assert (find_due_days(delay_seconds - 1), find_due_days(delay_seconds)) == (
            [],
            [OLD_DAY, *recent_days],
        )
    source.put_counts(OLD_DAY, [1])
    list(publish_days(source, [OLD_DAY], Mode.UPDATE, NOW))
    assert find_due_days(1200) == recent_days
    assert len(find_days_to_repair(source, source.ledgers(), since, NOW + timedelta(300))) == 31


def test_day_is_late_only_after_threshold_and_in_season(make_source, monkeypatch):
    source = make_source(LATE_AFTER_HOURS=48)
    assert find_late_days(source, source.ledgers(), NOW) == []
    start_automation(source, NOW - timedelta(3))
    assert find_late_days(source, source.ledgers(), NOW) == [date(2024, 6, 6), date(2024, 6, 7)]
    monkeypatch.setattr(source, "expects_data", lambda day: day.day != 6)
    assert find_late_days(source, source.ledgers(), NOW) == [date(2024, 6, 7)]


def test_sensors_only_read_and_the_requested_run_stores_the_automation_start(make_source):
    source, since = make_source(), datetime.now(UTC).date() - timedelta(3)
    source.put_counts(since, [1])
    with open_instance() as instance:
        first_tick = evaluate_sensor(source, "fake_repair", instance, "2024-03-01")  # a cursor of 0.1.0
        assert first_tick.cursor == f"since {since + timedelta(2)}"
        assert not evaluate_sensor(source, "fake_changes", instance).run_requests
        [request] = evaluate_sensor(source, "fake_repair", instance, f"since {since}").run_requests
        assert not source.store.list_sizes("fake")
        job = source_definitions(source).resolve_job_def("fake_days")
        assert job.execute_in_process(instance=instance, tags=request.tags).success
    assert read_automation_start(source) == since
    assert source.ledgers()["fake"][since].state == "complete"


@given(st.sets(st.dates(date(2020, 1, 1), date(2021, 1, 1))), st.dates(date(2021, 1, 1), date(2030, 1, 1)))
def test_daily_audits_cover_every_day_within_the_period(days, start):
    batches = [select_audit_days(sorted(days), start + timedelta(offset), 2, 7) for offset in range(7)]
    assert set().union(*batches) == days


def test_audit_job_fails_corrupt_partition_and_repair_requests_it(make_source):
    source = make_source(REPAIR__FIRST_WAIT=0)
    source.put_counts(OLD_DAY, [1])
    update_days(source, [OLD_DAY])
    source.store.write({f"{source.ledgers()['fake'][OLD_DAY].folder}/raw.json": b"[7]"})
    job = source_definitions(source).resolve_schedule_def("fake_audit_daily").job
    with open_instance() as instance:
        assert (
            source_definitions(source).resolve_job_def(job.name).execute_in_process(instance=instance).success
        )
        key = dg.AssetCheckKey(dg.AssetKey(["fake", "raw"]), "landed")
        evaluation = instance.get_latest_asset_check_evaluation_record(key).evaluation
        result = evaluate_sensor(source, "fake_repair", instance)
    assert (evaluation.check_name, evaluation.partition, evaluation.passed) == ("landed", str(OLD_DAY), False)
    assert str(OLD_DAY) in [request.partition_key for request in result.run_requests]

    gap = list_dataset_statuses(source, NOW)[0].gaps[0]
    assert (gap.state, gap.command) == ("failed", f"cove fake sync --from {OLD_DAY} --to {OLD_DAY}")
    assert update_days(source, [OLD_DAY])
    assert source.store.read(f"{source.ledgers()['fake'][OLD_DAY].folder}/raw.json") == b"[1]"


def test_changes_error_fails_tick_unless_source_is_down(make_source, monkeypatch):
    def raise_not_found(cursor, now):
        raise CoveError("changes returned 404")

    source = make_source()
    monkeypatch.setattr(source, "changes", raise_not_found)
    with open_instance() as instance:
        with pytest.raises(CoveError, match="404"):
            evaluate_sensor(source, "fake_changes", instance)
        source.settings.directory.rmdir()
        assert evaluate_sensor(source, "fake_changes", instance).skip_message == "Cannot reach the fake"
