"""Tags and names that Dagster does not export."""

RANGE_START_TAG = "dagster/asset_partition_range_start"
RANGE_END_TAG = "dagster/asset_partition_range_end"
DATA_VERSION_TAG = "dagster/data_version"
MAX_RETRIES_TAG = "dagster/max_retries"
FAILURE_REASON_TAG = "dagster/failure_reason"
INTERRUPTED_REASON = "UNEXPECTED_TERMINATION"  # one of those reasons
BACKFILL_TAG = "dagster/backfill"
PROCESS_TAG = ".dagster/cove_process"  # the prefix hides it in the UI
