"""The `sst` code location."""

import dagster as dg

from platform_core.defs.location import build_location
from platform_core.defs.resources import StoreResource
from sst_platform.defs.assets import build_daily_assets
from sst_platform.defs.resources import ArchiveResource, create_source
from sst_platform.source import SstSource


def build_definitions(source: SstSource) -> dg.Definitions:
    """Return the definitions, with resources that default to the settings and store of `source`."""
    return build_location(
        source,
        build_daily_assets(source),
        {
            "store": StoreResource(url=source.store.root),
            "archive": ArchiveResource.from_settings(source.settings),
        },
        lambda resources: create_source(source.settings, resources.store, resources.archive),
    )


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(SstSource.from_settings())
