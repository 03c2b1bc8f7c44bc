"""The daily SST assets. They share one step, since a region's day is published atomically."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from platform_core.defs.materialization import DaysConfig, materialize_days
from platform_core.defs.partitions import BACKFILL_POLICY
from platform_core.defs.resources import StoreResource
from platform_core.defs.specs import build_asset_spec, build_check_spec, build_freshness_policy
from sst_platform.defs.resources import ArchiveResource, create_source
from sst_platform.ingestion.checks import NO_SUDDEN_JUMP, SLICE_IS_SOUND
from sst_platform.source import SstSource
from sst_platform.tables.schemas import DAILY_SCHEMA_VERSION, SLICE, SLICE_SCHEMA_VERSION, STATISTICS


def build_daily_assets(source: SstSource) -> dg.AssetsDefinition:
    """Return `sst/slice` and `sst/statistics`, partitioned by day as the settings of `source` define."""
    settings = source.settings
    slice_spec = build_asset_spec(
        source, SLICE, code_version=str(SLICE_SCHEMA_VERSION), freshness_policy=build_freshness_policy(source)
    )
    statistics_spec = build_asset_spec(
        source, STATISTICS, deps=[slice_spec], code_version=str(DAILY_SCHEMA_VERSION)
    )

    @dg.multi_asset(
        specs=[slice_spec, statistics_spec],
        check_specs=[
            build_check_spec(source, SLICE_IS_SOUND),
            build_check_spec(source, NO_SUDDEN_JUMP),
            build_check_spec(source, source.landing_check),
        ],
        can_subset=True,  # the statistics alone are recomputed from the stored slices
        backfill_policy=BACKFILL_POLICY,
        pool="sst",
    )
    def publish_sst(
        context: dg.AssetExecutionContext, config: DaysConfig, store: StoreResource, archive: ArchiveResource
    ) -> Iterator[Any]:
        # Only the partitions that failed with a transient error are retried.
        yield from materialize_days(
            context, config, create_source(settings, store, archive), retry_policy=settings.retries.step
        )

    return publish_sst
