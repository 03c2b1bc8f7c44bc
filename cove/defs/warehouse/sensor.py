"""Updates the warehouse once after the store has changed."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import dagster as dg
import msgspec

from cove.defs.warehouse.translator import NAME
from cove.sources import load_source_types, load_sources
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import is_being_built
from cove.warehouse.status import WarehouseStatus
from platform_core.defs.runs import ACTIVE_STATUSES, SOURCE_TAG

# Waiting for other runs is bounded, since a killed one looks active until Dagster's monitor ends it.
MAX_WAIT = timedelta(minutes=30)
# After a build that failed for a reason other than a model or test, such as a crash or a full disk.
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (2, 15, 60, 360)]


class UpdateCursor(msgspec.Struct):
    since: datetime  # when the last run was requested or, before that, when the warehouse fell behind
    inputs: str | None = None
    attempts: int = 0


def build_update_sensor(
    settings: WarehouseSettings,
    job: Any,
    select_assets: Callable[[WarehouseStatus], list[dg.AssetKey] | None],
) -> dg.SensorDefinition:
    @dg.sensor(
        name="warehouse_update",
        job=job,
        description="Rebuilds the models that new or changed days affect, once the sources' runs have ended.",
        default_status=dg.DefaultSensorStatus.RUNNING
        if settings.automatic
        else dg.DefaultSensorStatus.STOPPED,
        minimum_interval_seconds=15,
    )
    def warehouse_update(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if is_being_built(settings):
            return dg.SkipReason("A build is in progress.")
        status = WarehouseStatus.read(settings, load_sources())
        if status.is_current:
            context.update_cursor(None)
            return dg.SkipReason("The warehouse is up to date.")
        now = datetime.now(UTC)
        cursor = (
            msgspec.json.decode(context.cursor, type=UpdateCursor) if context.cursor else UpdateCursor(now)
        )
        inputs = status.inputs.fingerprint
        if reason := _get_stop_reason(status, cursor):
            cursor.since = now  # so that the wait for the next change's runs restarts
        elif not (reason := _get_wait_reason(context.instance, inputs, cursor, now)):
            cursor = UpdateCursor(now, inputs, cursor.attempts + 1 if cursor.inputs == inputs else 1)
        context.update_cursor(msgspec.json.encode(cursor).decode())
        return dg.SkipReason(reason) if reason else dg.RunRequest(asset_selection=select_assets(status))

    return warehouse_update


def _get_stop_reason(status: WarehouseStatus, cursor: UpdateCursor) -> str | None:
    remediation = "It is tried again when the data changes, or by `cove warehouse build`."
    # After a failure in the user's project, Cove's own tables are still exported.
    if status.has_failed_build and not status.is_export_pending:
        return f"A model or test failed on this data. {remediation}"
    if cursor.inputs == status.inputs.fingerprint and cursor.attempts > len(RETRY_AFTER):
        return f"{cursor.attempts} runs on this data did not finish. {remediation}"
    return None


def _get_wait_reason(
    instance: dg.DagsterInstance, inputs: str, cursor: UpdateCursor, now: datetime
) -> str | None:
    if cursor.inputs == inputs and now < (due := cursor.since + RETRY_AFTER[cursor.attempts - 1]):
        return f"A run was requested. If it does not finish, the next is at {due:%H:%M} UTC."
    # A queued build will do the update, so this wait has no timeout.
    if _has_run(instance, [NAME], [dg.DagsterRunStatus.QUEUED]):
        return "A build is queued."
    names = [NAME, *(source.name for source in load_source_types())]
    if now - cursor.since < MAX_WAIT and _has_run(instance, names, ACTIVE_STATUSES):
        return "Waiting for the runs in progress to end."
    return None


def _has_run(instance: dg.DagsterInstance, names: list[str], statuses: list[dg.DagsterRunStatus]) -> bool:
    return bool(instance.get_run_ids(dg.RunsFilter(statuses=statuses, tags={SOURCE_TAG: names}), limit=1))
