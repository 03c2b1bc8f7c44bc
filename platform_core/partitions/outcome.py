"""The result of one attempt to publish a partition."""

from datetime import date

import msgspec

from platform_core.checks import CheckResult
from platform_core.errors import TransientError, format_error, get_error_code
from platform_core.ledger import State
from platform_core.partitions.commit_record import CommitRecord


class Outcome(msgspec.Struct, frozen=True):
    """The result for one dataset and day. `record` is set if and only if `state.is_published`."""

    dataset: str
    day: date
    state: State
    record: CommitRecord | None = None
    fingerprint: str | None = None
    changed: bool = False  # a new version was written
    checks: list[CheckResult] = []
    problem: str | None = None
    transient: bool = False
    quarantine: str | None = None
    error_code: str | None = None

    @classmethod
    def waiting(cls, dataset: str, day: date, reason: str) -> "Outcome":
        """Return the outcome of a `day` that the source has not published, with `reason` as its message."""
        return cls(dataset, day, State.WAITING, problem=reason)

    @classmethod
    def from_error(cls, dataset: str, day: date, error: BaseException) -> "Outcome":
        """Return the failed outcome that `error` caused."""
        transient = isinstance(error, TransientError)
        return cls(
            dataset,
            day,
            State.FAILED,
            problem=format_error(error),
            transient=transient,
            error_code=get_error_code(error),
        )

    @classmethod
    def from_record(
        cls, dataset: str, day: date, record: CommitRecord, fingerprint: str | None, changed: bool
    ) -> "Outcome":
        """Return the outcome of a partition whose current version is `record`."""
        return cls(dataset, day, record.state, record, fingerprint, changed, record.checks)
