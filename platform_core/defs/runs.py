"""Run tags, run requests and queries, and the codes and messages of run failures."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date

import dagster as dg

from platform_core.days import DAYS_PER_RUN, group_date_ranges
from platform_core.defs.private.tags import RANGE_END_TAG, RANGE_START_TAG
from platform_core.errors import CoveError, ErrorCode, TransientError, format_error, get_error_code
from platform_core.retries import RetryPolicy

SOURCE_TAG = "cove/source"
INTERACTIVE_TAG = "cove/attended"  # started by a command, whose user is waiting
AUTOMATION_START_TAG = "cove/automation_start"  # the first day that automation covers, for the run to store
ERROR_CODE_KEY = "error_code"  # in a step failure's metadata
INTERACTIVE_RETRY_SECONDS = 1  # a user is waiting for the command
MAX_GAP_DAYS = 7  # reporting this many unchanged days again costs less than another run

ACTIVE_STATUSES = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def build_range_tags(first: date, last: date) -> dict[str, str]:
    """Return the run tags that select the partitions from `first` to `last`."""
    if first == last:
        return {"dagster/partition": str(first)}
    return {RANGE_START_TAG: str(first), RANGE_END_TAG: str(last)}


def build_run_requests(days: Iterable[date], tags: Mapping[str, str]) -> list[dg.RunRequest]:
    """Return run requests for exactly `days`, with `tags`. Consecutive days share a run."""
    return [
        dg.RunRequest(partition_key=str(first), tags=tags)
        if first == last
        else dg.RunRequest(tags={**tags, **build_range_tags(first, last)})
        for first, last in group_date_ranges(days, max_days=DAYS_PER_RUN)
    ]


def has_active_run(instance: dg.DagsterInstance, source: str) -> bool:
    """Return whether the source named `source` has a queued or active run."""
    return bool(
        instance.get_run_ids(dg.RunsFilter(statuses=ACTIVE_STATUSES, tags={SOURCE_TAG: source}), limit=1)
    )


@contextmanager
def wrap_step(
    source: str, context: dg.AssetExecutionContext | dg.OpExecutionContext, *, retry_transient: bool = False
) -> Iterator[None]:
    """Tag the run with `source`, and convert a CoveError in the block to a Failure with its code.

    A step with a RetryPolicy passes `retry_transient`: a TransientError is then retried, after a short delay
    in an interactive run, while another CoveError or a cancellation is not.
    """
    # Runs launched from the asset graph belong to no job of ours, and so lack the job's tags.
    context.instance.add_run_tags(context.run.run_id, {SOURCE_TAG: source})
    is_interactive = INTERACTIVE_TAG in context.run.tags
    try:
        yield
    except dg.DagsterExecutionInterruptedError:
        if is_interactive or not retry_transient:
            raise  # a command stops its run itself
        # The in-process executor would retry a cancellation or a timeout.
        raise dg.Failure("The step was interrupted.", allow_retries=False) from None
    except CoveError as error:
        allow_retries = retry_transient and isinstance(error, TransientError)
        policy = context.op_def.retry_policy
        if allow_retries and is_interactive and policy and context.retry_number < policy.max_retries:
            raise dg.RetryRequested(policy.max_retries, INTERACTIVE_RETRY_SECONDS) from error
        metadata = {ERROR_CODE_KEY: get_error_code(error)}
        raise dg.Failure(format_error(error), metadata, allow_retries=allow_retries) from None


def build_retry_policy(policy: RetryPolicy) -> dg.RetryPolicy:
    """Return Dagster's nearest equivalent of `policy`, for a step that is short and idempotent.

    Under the in-process executor it also retries an interrupt, unless the step uses `wrap_step`.
    """
    backoff = dg.Backoff.EXPONENTIAL if policy.backoff > 1 and not policy.delays else None
    return dg.RetryPolicy(policy.retries, policy.delays[0] if policy.delays else policy.delay, backoff)


def get_failure_code(event: dg.DagsterEvent) -> str:
    """Return the error code of a step failure `event`."""
    failure = event.step_failure_data
    if failure.user_failure_data and ERROR_CODE_KEY in failure.user_failure_data.metadata:
        return str(failure.user_failure_data.metadata[ERROR_CODE_KEY].value)
    error = failure.error and (failure.error.cause or failure.error)
    return f"{ErrorCode.INTERNAL}/{error.cls_name}" if error else ErrorCode.UNSPECIFIED


def get_failure_message(event: dg.DagsterEvent) -> str | None:
    """Return the message of a step or run failure `event`, or None for any other event.

    A run's first such message is its root cause.
    """
    if not (event.is_step_failure or event.is_run_failure):
        return None
    if (
        event.is_step_failure
        and (failure_data := event.step_failure_data.user_failure_data)
        and failure_data.description
    ):
        return failure_data.description
    error = (event.step_failure_data if event.is_step_failure else event.job_failure_data).error
    return (error.cause or error).message.strip() if error else event.message or "The run failed."
