"""The `mlb` code location."""

import dagster as dg

from mlb_platform.defs.analysis import build_analysis_asset, build_analysis_job
from mlb_platform.defs.assets import build_daily_assets
from mlb_platform.defs.resources import MlbApiResource, create_source
from mlb_platform.defs.schedules import build_month_to_date_schedule
from mlb_platform.source import MlbSource
from platform_core.defs.location import build_location
from platform_core.defs.resources import StoreResource


def build_definitions(source: MlbSource) -> dg.Definitions:
    """Return the definitions, with resources that default to the settings and store of `source`."""
    settings = source.settings
    daily = build_location(
        source,
        build_daily_assets(source),
        {"store": StoreResource(url=source.store.root), "mlb_api": MlbApiResource.from_settings(settings)},
        lambda resources: create_source(settings, resources.store, resources.mlb_api),
    )
    analysis_asset = build_analysis_asset(settings)
    analysis_job = build_analysis_job(analysis_asset)
    schedule = build_month_to_date_schedule(settings, analysis_job)
    return dg.Definitions.merge(
        daily, dg.Definitions(assets=[analysis_asset], jobs=[analysis_job], schedules=[schedule])
    )


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(MlbSource.from_settings())
