"""Keeps the files of a rejected version, with the reason."""

from collections.abc import Mapping, Sequence
from datetime import date

import msgspec

from platform_core.checks import CheckResult
from platform_core.ledger import State
from platform_core.partitions.outcome import Outcome
from platform_core.storage.base import Store

REASON_FILE = "reason.json"


def write_quarantine(
    store: Store,
    dataset: str,
    day: date,
    name: str,
    files: Mapping[str, bytes],
    checks: Sequence[CheckResult],
) -> Outcome:
    """Write rejected `files` to the quarantine directory `name`, and return the failed outcome."""
    prefix = f"quarantine/{dataset}/dt={day}/{name}"
    problem = "; ".join(check.problem for check in checks if check.blocking and not check.passed)
    outcome = Outcome(dataset, day, State.FAILED, checks=list(checks), problem=problem, quarantine=prefix)
    quarantined_files = {**files, REASON_FILE: msgspec.json.format(msgspec.json.encode(outcome))}
    store.write({f"{prefix}/{file_name}": content for file_name, content in quarantined_files.items()})
    return outcome
