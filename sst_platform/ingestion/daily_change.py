"""Compares a region's mean with the preceding day's."""

from platform_core.checks import CheckResult
from platform_core.partitions.commit_record import CommitRecord
from sst_platform.ingestion.checks import NO_SUDDEN_JUMP
from sst_platform.ingestion.fingerprints import parse_definition


def evaluate_jump(previous: CommitRecord, record: CommitRecord, limit_degc: float) -> CheckResult | None:
    """Check that the mean changes by at most `limit_degc` from `previous` to `record`.

    Return None if either day has no mean, or if they differ in product or region definition.
    """
    previous_mean, current_mean = previous.details["mean_degc"], record.details["mean_degc"]
    series_keys = {
        (commit.details["product"], parse_definition(commit.fingerprint)) for commit in (previous, record)
    }
    if previous_mean is None or current_mean is None or len(series_keys) > 1:
        return None
    dataset = record.folder.partition("/dt=")[0]
    problem = f"{dataset} went from {previous_mean:.2f} to {current_mean:.2f} °C in a day"
    return NO_SUDDEN_JUMP.result(
        {"within_limit": [problem] if abs(current_mean - previous_mean) > limit_degc else []}
    )
