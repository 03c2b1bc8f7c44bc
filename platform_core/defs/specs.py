"""Converts a source's declarations to Dagster's asset and check specs."""

import warnings
from datetime import timedelta
from typing import Any

import dagster as dg

from platform_core.checks import Check
from platform_core.defs import events
from platform_core.defs.partitions import build_daily_partitions
from platform_core.source import AnySource

# Partitioned checks are a preview API, which is why Dagster's version is pinned.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)


def build_asset_spec(source: AnySource, name: str, **attributes: Any) -> dg.AssetSpec:
    """Return the spec of the daily asset `name` of `source`. `attributes` are passed to `AssetSpec`."""
    [asset] = [asset for asset in source.assets if asset.name == name]
    return dg.AssetSpec(
        events.get_asset_key(source, name),
        description=asset.description,
        group_name=source.name,
        kinds=set(asset.kinds),
        owners=source.settings.owners,
        partitions_def=build_daily_partitions(source),
        skippable=True,  # the step reports each partition itself
        metadata={"dagster/column_schema": events.build_column_schema(asset.table)} if asset.table else {},
        **attributes,
    )


def build_check_spec(source: AnySource, check: Check) -> dg.AssetCheckSpec:
    """Return the spec of `check`, which is evaluated for each daily partition of `source`."""
    return dg.AssetCheckSpec(
        check.name,
        asset=events.get_asset_key(source, check.asset),
        description=check.description,
        blocking=check.blocking,
        partitions_def=build_daily_partitions(source),
    )


def build_freshness_policy(source: AnySource) -> dg.FreshnessPolicy:
    """Return a policy that only an outage violates, since an off-season's empty days are materialized too."""
    return dg.FreshnessPolicy.time_window(
        fail_window=timedelta(days=1, hours=source.settings.late_after_hours)
    )
