"""Builds the `Definitions` of a source's code location."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import dagster as dg

from platform_core.defs import schedules, sensors
from platform_core.defs.assets import bind_store, build_default_assets
from platform_core.defs.jobs import build_audit_job, build_daily_job
from platform_core.defs.resources import SourceFactory, StoreResource
from platform_core.defs.watchdog import build_watchdog_sensor
from platform_core.source import AnySource


def build_location(
    source: AnySource,
    assets: dg.AssetsDefinition,
    resources: Mapping[str, dg.ConfigurableResource[Any]],
    create_source: SourceFactory,
) -> dg.Definitions:
    """Return `assets` and `resources` with the jobs, schedules and sensors that every source has.

    Args:
        source: Supplies the names, settings and checks. Definitions use neither its store nor the network.
        assets: The source's daily multi-asset.
        resources: The resources that `assets` and `create_source` require, by key.
        create_source: Creates the source on which a sensor tick or an audit works.
    """
    job = build_daily_job(source, assets)
    audit_job = build_audit_job(source, create_source, set(resources))
    uses_rule_sensor = source.settings.schedule.every_hours or source.settings.schedule.rrule
    return dg.Definitions(
        assets=[assets],
        jobs=[job, audit_job],
        schedules=[
            *([] if uses_rule_sensor else [schedules.build_cron_schedule(source, job)]),
            schedules.build_audit_schedule(source, audit_job),
        ],
        sensors=[
            sensors.build_changes_sensor(source, job, create_source, set(resources)),
            sensors.build_repair_sensor(source, job, create_source, set(resources)),
            build_watchdog_sensor(source.name),
            *([schedules.build_rule_sensor(source, job)] if uses_rule_sensor else []),
        ],
        resources=resources,
        executor=dg.in_process_executor,  # a process for the one step would only add seconds
    )


def source_definitions(source: AnySource) -> dg.Definitions:
    """Return the code location of `source`: its own if it names a `definitions_factory`, else the default."""
    if source.definitions_factory:
        definitions: dg.Definitions = resolve_name(source.definitions_factory)(source)
        return definitions
    return build_location(
        source,
        build_default_assets(source),
        {"store": StoreResource(url=source.store.root)},
        lambda resources: bind_store(source, resources.store),
    )
