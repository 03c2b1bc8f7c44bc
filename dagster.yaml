# Read by a plain `dagster dev`, whose history is thrown away; `cove dev` keeps it.
# The settings are those of cove/dagster.yaml, which gives the reasons, with Dagster's default storage.
telemetry:
  enabled: false
nux:
  enabled: false

instance_class:
  module: platform_core.defs.private
  class: WatchedInstance

python_logs:
  python_log_level: INFO

concurrency:
  runs:
    max_concurrent_runs: 4
  pools:
    granularity: run
    default_limit: 1

run_queue:
  dequeue_interval_seconds: 1

run_monitoring:
  enabled: true
  poll_interval_seconds: 15
  start_timeout_seconds: 90
  cancel_timeout_seconds: 90
  max_runtime_seconds: 21600
  free_slots_after_run_end_seconds: 60

run_retries:
  enabled: true
  max_retries: 1
  retry_on_asset_or_op_failure: false

sensors:
  use_threads: true
  num_workers: 4

retention:
  sensor:
    purge_after_days:
      skipped: 7
      failure: 90
