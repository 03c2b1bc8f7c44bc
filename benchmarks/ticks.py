"""Prints, as JSON, the seconds to load each code location and for each sensor's tick in COVE_HOME."""

import importlib
import json
import time

import dagster as dg

from benchmarks.timing import measure_median_seconds
from cove.defs.instance import open_instance

LOCATIONS = {"mlb": "mlb_platform", "sst": "sst_platform", "warehouse": "cove"}

seconds = {}
with open_instance() as instance:
    for location, package in LOCATIONS.items():
        start_time = time.perf_counter()
        definitions = importlib.import_module(f"{package}.definitions").defs()
        repository = definitions.get_repository_def()
        repository.load_all_definitions()
        seconds[f"Loading location `{location}`, after Dagster"] = time.perf_counter() - start_time
        for sensor in repository.sensor_defs:
            cursors = [None]

            def evaluate_tick(
                sensor=sensor, repository=repository, cursors=cursors, resources=definitions.resources
            ) -> None:
                context = dg.build_sensor_context(
                    instance, cursors[-1], repository_def=repository, resources=resources
                )
                cursors.append(sensor.evaluate_tick(context).cursor or cursors[-1])

            seconds[f"An idle tick of `{sensor.name}`"] = measure_median_seconds(evaluate_tick)
print(json.dumps(seconds))
