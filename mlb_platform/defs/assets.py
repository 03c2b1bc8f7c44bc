"""The daily MLB assets. They share one step, since a day is published atomically."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from mlb_platform.defs.resources import MlbApiResource, create_source
from mlb_platform.ingestion.checks import FIGURES_AGREE, FIGURES_ARE_PLAUSIBLE, HAS_EVERY_BOXSCORE
from mlb_platform.ingestion.drafts import SCHEMA_VERSION
from mlb_platform.source import MlbSource
from platform_core.defs.materialization import DaysConfig, materialize_days
from platform_core.defs.partitions import BACKFILL_POLICY
from platform_core.defs.resources import StoreResource
from platform_core.defs.specs import build_asset_spec, build_check_spec, build_freshness_policy


def build_daily_assets(source: MlbSource) -> dg.AssetsDefinition:
    """Return `mlb/raw` and its tables, partitioned by day as the settings of `source` define."""
    settings = source.settings
    raw = build_asset_spec(source, "raw", code_version="1", freshness_policy=build_freshness_policy(source))

    @dg.multi_asset(
        specs=[
            raw,
            build_asset_spec(source, "games", deps=[raw], code_version=str(SCHEMA_VERSION)),
            build_asset_spec(source, "batting", deps=[raw], code_version=str(SCHEMA_VERSION)),
            build_asset_spec(source, "pitching", deps=[raw], code_version=str(SCHEMA_VERSION)),
        ],
        check_specs=[
            build_check_spec(source, HAS_EVERY_BOXSCORE),
            build_check_spec(source, FIGURES_AGREE),
            build_check_spec(source, FIGURES_ARE_PLAUSIBLE),
            build_check_spec(source, source.landing_check),
        ],
        can_subset=True,  # the tables alone are rebuilt from the stored raw objects
        backfill_policy=BACKFILL_POLICY,
        pool="mlb",
    )
    def publish_mlb(
        context: dg.AssetExecutionContext, config: DaysConfig, store: StoreResource, mlb_api: MlbApiResource
    ) -> Iterator[Any]:
        # Only the partitions that failed with a transient error are retried.
        yield from materialize_days(
            context, config, create_source(settings, store, mlb_api), retry_policy=settings.retries.step
        )

    return publish_mlb
