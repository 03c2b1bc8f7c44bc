"""A source's schedules: the daily sync, and the checksum audit."""

import json
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg

from platform_core.defs.sensors import (
    build_valid_run_requests,
    define_sensor,
)
from platform_core.source import AnySource
from platform_core.source_settings import DEFAULT_CRON

SCHEDULE_POLL_SECONDS = 30
AUDIT_CRON = "0 4 * * *"


def build_cron_schedule(source: AnySource, job: Any) -> dg.ScheduleDefinition:
    """Return the schedule that runs `job` for yesterday's partition of `source`."""
    settings = source.settings

    @dg.schedule(
        name=f"{source.name}_daily",
        job=job,
        cron_schedule=settings.schedule.cron or DEFAULT_CRON,
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus["RUNNING" if settings.automatic else "STOPPED"],
        description=f"Syncs yesterday ({settings.timezone}).",
    )
    def request_yesterday(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest]:
        return build_valid_run_requests(source, [_get_yesterday(source, context.scheduled_execution_time)])

    return request_yesterday


def build_rule_sensor(source: AnySource, job: Any) -> dg.SensorDefinition:
    """Return a sensor that runs `job` on an interval or RRULE, since Dagster schedules accept only cron."""
    zone = ZoneInfo(source.settings.timezone)

    @define_sensor(
        source,
        job,
        "daily",
        f"Syncs yesterday ({zone}) on an interval or RRULE.",
        interval_seconds=SCHEDULE_POLL_SECONDS,
    )
    def request_yesterday(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        now = datetime.now(zone)
        start_date, last_tick_time = (
            json.loads(context.cursor) if context.cursor else (str(now.date()), now.isoformat())
        )
        anchor = datetime.combine(date.fromisoformat(start_date), time(), zone)
        is_due = source.settings.schedule.is_due_between(datetime.fromisoformat(last_tick_time), now, anchor)
        days = [_get_yesterday(source, now)] if is_due else []
        return dg.SensorResult(
            build_valid_run_requests(source, days), cursor=json.dumps([start_date, now.isoformat()])
        )

    return request_yesterday


def build_audit_schedule(source: AnySource, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    """Return the schedule that runs the audit `job` of `source` once a day."""
    settings = source.settings
    return dg.ScheduleDefinition(
        name=f"{source.name}_audit_daily",
        job=job,
        cron_schedule=AUDIT_CRON,
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus["RUNNING" if settings.automatic else "STOPPED"],
        description=f"Audits each stored day at least every {settings.repair.audit_period_days} days.",
    )


def _get_yesterday(source: AnySource, now: datetime) -> date:
    return source.settings.get_today(now) - timedelta(1)
