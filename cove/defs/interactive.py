"""Runs a job for a CLI command, in process, on the instance that the UI uses."""

from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from platform_core.defs.private.execution import execute_job_in_process
from platform_core.defs.private.tags import INTERRUPTED_REASON
from platform_core.defs.runs import INTERACTIVE_TAG

INTERRUPT_CLASS_NAMES = (dg.DagsterExecutionInterruptedError.__name__, KeyboardInterrupt.__name__)


def run_interactive_job(
    job: dg.JobDefinition, instance: dg.DagsterInstance, tags: Mapping[str, str] | None = None, **options: Any
) -> Iterator[dg.DagsterEvent]:
    """Run `job` with `execute_job_in_process`, passing `tags` and `options`, and yield its events.

    Raises KeyboardInterrupt after Ctrl-C or a cancellation in the UI, which Dagster would suppress.
    """
    events = execute_job_in_process(job, instance, tags={**(tags or {}), INTERACTIVE_TAG: "true"}, **options)
    for event in events:
        if _is_retry_of_interrupt(event):
            # Closing the generator instead would record a failure by exception, which is an alert.
            events.throw(KeyboardInterrupt)
            raise KeyboardInterrupt
        if event.event_type == dg.DagsterEventType.RUN_CANCELED or _is_interrupt(event):
            raise KeyboardInterrupt
        yield event


def _is_retry_of_interrupt(event: dg.DagsterEvent) -> bool:
    """A RetryPolicy retries an interrupt too."""
    error = event.step_retry_data.error if event.is_step_up_for_retry else None
    return error is not None and (error.cause or error).cls_name in INTERRUPT_CLASS_NAMES


def _is_interrupt(event: dg.DagsterEvent) -> bool:
    reason = event.job_failure_data.failure_reason if event.is_run_failure else None
    return reason is not None and reason.value == INTERRUPTED_REASON
