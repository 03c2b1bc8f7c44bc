"""Reads partitioned assets' history."""

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)

from platform_core.defs.private.tags import DATA_VERSION_TAG


def get_check_target(
    instance: dg.DagsterInstance, key: dg.AssetKey, day: str
) -> AssetCheckEvaluationTargetMaterializationData | None:
    """Return the latest materialization of `key` for `day`, or None if there is none.

    Dagster omits a check evaluation from the partition's status unless it targets this.
    """
    records = instance.fetch_materializations(
        dg.AssetRecordsFilter(key, asset_partitions=[day]), limit=1
    ).records
    if not records:
        return None
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=records[0].storage_id, run_id=records[0].run_id, timestamp=records[0].timestamp
    )


def get_materialized_versions(
    instance: dg.DagsterInstance, key: dg.AssetKey, days: list[str], partitions: dg.PartitionsDefinition[str]
) -> dict[str, str]:
    """Return the data version of each of `days` for which `key` has the status MATERIALIZED."""
    statuses = instance.get_status_by_partition(key, days, partitions) or {}
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        key, dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION_TAG], days
    )
    materialized_days = {day for day, status in statuses.items() if status and status.value == "MATERIALIZED"}
    return {day: day_tags[DATA_VERSION_TAG] for day, day_tags in tags.items() if day in materialized_days}
