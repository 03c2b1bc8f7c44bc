"""The `warehouse` code location: the dbt project, and alerts for every location."""

import logging

import dagster as dg

from cove.alerts.settings import WAREHOUSE
from cove.defs.alerts.sensor import build_alerts_sensor
from platform_core.defs.watchdog import build_watchdog_sensor
from platform_core.errors import format_error


@dg.definitions
def defs() -> dg.Definitions:
    try:
        from cove.defs.warehouse.location import load_warehouse_definitions

        warehouse, load_error = load_warehouse_definitions(), None
    except Exception as error:
        # An invalid setting or dbt model must not disable the alerts, which report `load_error`.
        warehouse, load_error = dg.Definitions(), format_error(error)
        logging.getLogger(__name__).error("The warehouse's assets are not loaded: %s", load_error)
    monitoring = dg.Definitions(sensors=[build_alerts_sensor(load_error), build_watchdog_sensor(WAREHOUSE)])
    return dg.Definitions.merge(warehouse, monitoring)
