"""Ends the runs whose process was killed. Dagster would leave them STARTED, holding their pool's slot."""

import dagster as dg

from platform_core.defs.private.tags import PROCESS_TAG
from platform_core.processes import has_process_exited

WATCHDOG_INTERVAL_SECONDS = 20

_RUNNING_STATUSES = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """Fail or cancel each run on `instance` whose process has exited.

    A run killed before it started is left to `start_timeout_seconds` in dagster.yaml.
    """
    for record in instance.get_run_records(dg.RunsFilter(statuses=_RUNNING_STATUSES)):
        # Until it starts, a retry still carries the tag of the run that it retries.
        process = record.start_time and record.dagster_run.tags.get(PROCESS_TAG)
        if not process or not has_process_exited(process):
            continue
        run = instance.get_run_by_id(record.dagster_run.run_id)  # it may have just finished and exited
        if run and run.status == dg.DagsterRunStatus.STARTED:
            instance.report_run_failed(run, "The run's process was killed, or its machine restarted.")
        elif run and run.status == dg.DagsterRunStatus.CANCELING:
            instance.report_run_canceled(run)


def get_watchdog_name(location: str) -> str:
    return f"{location}_watchdog"


def build_watchdog_sensor(location: str) -> dg.SensorDefinition:
    """Return the watchdog sensor of `location`.

    Each code location has one, since it may run on its own host. Its ticks also show that the location is
    loaded.
    """

    @dg.sensor(
        name=get_watchdog_name(location),
        description="Fails the runs on this location's host whose process has exited.",
        minimum_interval_seconds=WATCHDOG_INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def check_run_processes(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        fail_dead_runs(context.instance)
        return dg.SkipReason("No orphaned runs remain.")

    return check_run_processes
