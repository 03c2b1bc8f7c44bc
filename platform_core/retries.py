"""Retry policies, timeouts and the request retry loop."""

import logging
import random
from collections.abc import Callable
from typing import Annotated, ClassVar, TypeVar

import tenacity
from pydantic import Field

from platform_core.config.sections import SettingsSection, SettingsTable
from platform_core.errors import TransientError, UnreachableError, format_error

Result = TypeVar("Result")
Seconds = Annotated[float, Field(ge=0, le=86_400)]

UNREACHABLE_RETRIES = 1  # so that a wrong URL is reported within seconds
MAX_RETRY_AFTER_SECONDS = 120  # a longer wait is left to the step's retry and to self-repair
LOGGED_WAIT_SECONDS = 5

logger = logging.getLogger(__name__)


class RetryPolicy(SettingsTable):
    """A count and a delay. `backoff = 1` makes the delay fixed, and `delays` replaces the formula."""

    count: int = Field(8, ge=0, le=20, description="Retries after the first attempt.")
    delay: Seconds = Field(0.1, description="Seconds before the first retry.")
    backoff: float = Field(2, ge=1, le=10, description="Multiplier applied to each successive delay.")
    max_delay: Seconds = Field(5, description="Maximum delay, in seconds.")
    jitter: float = Field(0.25, ge=0, le=1, description="Fraction of a backoff delay that is randomized.")
    delays: list[Seconds] | None = Field(
        None, max_length=20, description="Seconds before each retry, in place of all the above."
    )

    @property
    def retries(self) -> int:
        return self.count if self.delays is None else len(self.delays)

    def get_delay(self, retry_index: int) -> float:
        """Return the delay in seconds before the retry with the zero-based `retry_index`."""
        if self.delays:
            return self.delays[min(retry_index, len(self.delays) - 1)]
        if self.backoff == 1:
            return self.delay
        capped_delay = min(self.delay * self.backoff**retry_index, max(self.max_delay, self.delay))
        return capped_delay * (1 - self.jitter * random.random())


class StepRetryPolicy(RetryPolicy):
    count: int = Field(2, ge=0, le=20, description="Retries after the first attempt.")
    delay: Seconds = Field(30, description="Seconds before the first retry.")
    max_delay: Seconds = Field(600, description="Maximum delay, in seconds.")


class Retries(SettingsSection):
    section: ClassVar[str] = "retries"

    request: RetryPolicy = Field(default_factory=RetryPolicy, description="For one request.")
    step: StepRetryPolicy = Field(
        default_factory=StepRetryPolicy,
        description="For a run's partitions that failed with a transient error.",
    )


class Timeouts(SettingsSection):
    section: ClassVar[str] = "timeouts"

    connect: float = Field(
        4, gt=0, description="Seconds to open a connection; `request` applies while downloads use the link."
    )
    request: float = Field(
        60, gt=0, description="Seconds for a response's headers, and then for each 4 KiB of its body."
    )
    day: float = Field(
        900, gt=0, description="Seconds to process one partition, not counting time spent downloading."
    )
    run: float = Field(
        14_400,
        gt=0,
        description="Seconds for one run of at most 366 days, not counting time spent downloading.",
    )


def call_with_retries(policy: RetryPolicy, operation: Callable[[], Result]) -> Result:
    """Return `operation()`, retrying on TransientError.

    The last error is raised once `policy` is exhausted.
    """

    def get_error(state: tenacity.RetryCallState) -> TransientError:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientError)
        return error

    def should_stop(state: tenacity.RetryCallState) -> bool:
        error = get_error(state)
        if isinstance(error, UnreachableError) and state.attempt_number > UNREACHABLE_RETRIES:
            return True
        return state.attempt_number > policy.retries or error.retry_after > MAX_RETRY_AFTER_SECONDS

    def log_long_wait(state: tenacity.RetryCallState) -> None:
        error, seconds = get_error(state), state.upcoming_sleep
        if error.retry_after >= 1 or seconds > LOGGED_WAIT_SECONDS:
            reason = "Retry-After" if seconds == error.retry_after else "retries.request"
            logger.warning("%s; waiting %.0f s to retry (%s)", format_error(error), seconds, reason)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=should_stop,
        wait=lambda state: max(policy.get_delay(state.attempt_number - 1), get_error(state).retry_after),
        before_sleep=log_long_wait,
        reraise=True,
    )(operation)
