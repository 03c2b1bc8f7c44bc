"""The daily assets of a source that defines none of its own."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from platform_core.defs.materialization import DaysConfig, materialize_days
from platform_core.defs.partitions import BACKFILL_POLICY
from platform_core.defs.resources import StoreResource
from platform_core.defs.specs import build_asset_spec, build_check_spec, build_freshness_policy
from platform_core.source import AnySource


def bind_store(source: AnySource, store: StoreResource) -> AnySource:
    """Return `source`, or a new instance of its class if `store` is not its own."""
    return source if store.url == source.store.root else type(source)(source.settings, store.create_store())


def build_default_assets(source: AnySource) -> dg.AssetsDefinition:
    """Return one multi-asset for all of `source.assets`, in which the others depend on the first."""
    first, *others = (asset.name for asset in source.assets)
    raw = build_asset_spec(source, first, freshness_policy=build_freshness_policy(source))

    @dg.multi_asset(
        name=f"publish_{source.name}",
        specs=[raw, *(build_asset_spec(source, name, deps=[raw]) for name in others)],
        check_specs=[build_check_spec(source, check) for check in source.all_checks],
        can_subset=True,
        backfill_policy=BACKFILL_POLICY,
        pool=source.name,
    )
    def publish_source(
        context: dg.AssetExecutionContext, config: DaysConfig, store: StoreResource
    ) -> Iterator[Any]:
        yield from materialize_days(context, config, bind_store(source, store), source.settings.retries.step)

    return publish_source
