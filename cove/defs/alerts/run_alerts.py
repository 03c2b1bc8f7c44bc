"""Builds alerts from a Dagster run's source, partitions and tags."""

from datetime import date

import dagster as dg

from cove.alerts.messages import format_sync_commands, sanitize_text
from cove.alerts.settings import WAREHOUSE, AlertEvent
from cove.alerts.state import Alert, RunLink
from cove.sources import SOURCES
from platform_core.days import list_days
from platform_core.defs.private.tags import (
    RANGE_END_TAG,
    RANGE_START_TAG,
)
from platform_core.defs.runs import (
    SOURCE_TAG,
)


def get_run_source(run: dg.DagsterRun) -> str:
    """Return the name of the source that `run` belongs to, or WAREHOUSE."""
    origin = run.remote_job_origin
    name = run.tags.get(SOURCE_TAG) or (origin.location_name if origin else "")
    return name if name in SOURCES else WAREHOUSE


def get_run_days(run: dg.DagsterRun) -> tuple[date, ...]:
    """Return the partition dates of `run`; empty if it is not partitioned by day."""
    partition_key = run.tags.get("dagster/partition", "")
    try:
        first, last = (
            date.fromisoformat(run.tags.get(tag, partition_key)) for tag in (RANGE_START_TAG, RANGE_END_TAG)
        )
    except ValueError:
        return ()
    return tuple(list_days(first, last))


def build_run_link(run: dg.DagsterRun) -> RunLink:
    """Return the id of `run` and its tags, without Dagster's hidden ones."""
    return RunLink(run.run_id, {key: value for key, value in run.tags.items() if not key.startswith(".")})


def build_run_alert(
    run: dg.DagsterRun, event: AlertEvent, headline: str, cause: str = "", remediation: str = ""
) -> Alert:
    """Return an alert for `event` with the source, days and link of `run`; `cause` is sanitized."""
    return Alert(
        get_run_source(run),
        (event,),
        headline,
        sanitize_text(cause),
        get_run_days(run),
        remediation=remediation,
        run=build_run_link(run),
    )


def get_remediation(run: dg.DagsterRun) -> str:
    """Return the command or UI action that repeats the work of `run`."""
    if get_run_source(run) == WAREHOUSE:
        return "cove warehouse build"
    return (
        format_sync_commands(get_run_source(run), get_run_days(run), {})
        or "open the run, and choose Re-execute."
    )


def get_job_label(run: dg.DagsterRun) -> str:
    """Return the job name of `run`, or "assets" for Dagster's implicit asset job."""
    return "assets" if run.job_name.startswith("__") else run.job_name
