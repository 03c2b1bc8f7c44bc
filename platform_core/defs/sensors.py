"""A source's sensors: for changes at the source, and for self-repair. They only read, and request runs."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

import dagster as dg

from platform_core.days import format_days
from platform_core.defs.resources import SourceFactory
from platform_core.defs.runs import AUTOMATION_START_TAG, build_run_requests, has_active_run
from platform_core.errors import CoveError, format_error
from platform_core.source import AnySource
from platform_core.sync.calendar import read_automation_start
from platform_core.sync.repair import find_days_to_repair

START_CURSOR_PREFIX = "since "
SKIP_WHILE_BUSY = dg.SkipReason("A run of this source is in progress, and may cover the same partitions.")


def build_changes_sensor(
    declared_source: AnySource, job: Any, create_source: SourceFactory, resource_keys: set[str]
) -> dg.SensorDefinition:
    """Return the sensor that runs `job` for the days that `Source.changes` reports."""
    description = "Requests partitions that are new or changed at the source."

    @define_sensor(declared_source, job, "changes", description, resource_keys=resource_keys)
    def request_changed_days(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        source = create_source(context.resources)
        if has_active_run(context.instance, source.name):
            return SKIP_WHILE_BUSY
        try:
            days, cursor = source.changes(context.cursor, datetime.now(UTC))
        except CoveError:
            try:
                source.probe()
            except CoveError as error:
                # The cursor is unchanged, so no change is missed. Failed partitions report the outage.
                return dg.SkipReason(format_error(error))
            # The source is up, so no partition fails: only a failed tick reports that changes are missed.
            days, cursor = source.changes(context.cursor, datetime.now(UTC))
        requests = build_valid_run_requests(source, days)
        return dg.SensorResult(requests, None if requests else "No changes at the source.", cursor)

    return request_changed_days


def build_repair_sensor(
    declared_source: AnySource, job: Any, create_source: SourceFactory, resource_keys: set[str]
) -> dg.SensorDefinition:
    """Return the sensor that runs `job` for the partitions that are missing, failed or not final."""
    description = "Retries the partitions that are missing, failed or not final."

    @define_sensor(declared_source, job, "repair", description, resource_keys=resource_keys)
    def request_repairs(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        source = create_source(context.resources)
        if has_active_run(context.instance, source.name):
            return SKIP_WHILE_BUSY
        now = datetime.now(UTC)
        since = _get_automation_start(source, context.cursor, now)
        if days := find_days_to_repair(source, source.ledgers(), since, now):
            context.log.info(f"Requesting {format_days(days)}")
        requests = build_valid_run_requests(source, days, since)
        skip_message = None if requests else "No partition is due for a retry."
        return dg.SensorResult(requests, skip_message, cursor=f"{START_CURSOR_PREFIX}{since}")

    return request_repairs


def define_sensor(
    source: AnySource,
    job: Any,
    name: str,
    description: str,
    *,
    interval_seconds: int | None = None,
    resource_keys: set[str] | None = None,
) -> Callable[[Any], dg.SensorDefinition]:
    """Return the decorator of `<source>_<name>`. `interval_seconds` defaults to `repair.every`."""
    return dg.sensor(
        name=f"{source.name}_{name}",
        job=job,
        description=description,
        minimum_interval_seconds=interval_seconds or source.settings.repair.every,
        default_status=dg.DefaultSensorStatus["RUNNING" if source.settings.automatic else "STOPPED"],
        required_resource_keys=resource_keys,
    )


def build_valid_run_requests(
    source: AnySource, days: Iterable[date], automation_start: date | None = None
) -> list[dg.RunRequest]:
    """Return run requests for those of `days` that are between `first_day` and today.

    Each run stores `automation_start`, or yesterday if that is None, unless an earlier day is stored.
    """
    today = source.settings.get_today(datetime.now(UTC))
    tags = {AUTOMATION_START_TAG: str(automation_start or today - timedelta(1))}
    return build_run_requests((day for day in days if source.settings.first_day <= day <= today), tags)


def _get_automation_start(source: AnySource, cursor: str | None, now: datetime) -> date:
    """Return the earliest of yesterday, the stored start and the start in `cursor`."""
    candidates = [source.settings.get_today(now) - timedelta(1), read_automation_start(source)]
    if cursor and cursor.startswith(START_CURSOR_PREFIX):
        candidates.append(date.fromisoformat(cursor.removeprefix(START_CURSOR_PREFIX)))
    return min(filter(None, candidates))
