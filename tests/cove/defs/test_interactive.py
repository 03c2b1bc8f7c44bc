"""Runs that a command executes in process."""

import dagster as dg
import pytest

from cove.defs.instance import open_instance
from cove.defs.interactive import run_interactive_job
from platform_core.defs.private.tags import FAILURE_REASON_TAG, INTERRUPTED_REASON


@pytest.mark.parametrize("retry_policy", [None, dg.RetryPolicy(1)])
def test_interrupted_step_ends_the_run_as_interrupted(retry_policy):
    attempts = []

    @dg.op(retry_policy=retry_policy)
    def raise_interrupt(context):
        attempts.append(context.retry_number)
        raise dg.DagsterExecutionInterruptedError

    @dg.job(executor_def=dg.in_process_executor)
    def interrupted_job():
        raise_interrupt()

    with open_instance() as instance:
        with pytest.raises(KeyboardInterrupt):
            list(run_interactive_job(interrupted_job, instance, location="mlb"))
        [run] = instance.get_runs()
    assert attempts == [0]
    assert run.tags.get(FAILURE_REASON_TAG) == INTERRUPTED_REASON
