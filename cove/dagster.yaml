# Dagster's settings for one machine. Cove copies this file into a new instance, where it may be edited.
telemetry:
  enabled: false
nux:
  enabled: false

# Lets the watchdog sensors find a killed run, and keeps a timed-out run from being retried.
instance_class:
  module: platform_core.defs.private
  class: WatchedInstance

event_log_storage:
  module: platform_core.defs.private
  class: PooledSqliteEventLog
  config:
    base_dir:
      env: DAGSTER_HOME

# Each event would also be printed, and obscure the alerts. The UI still has them all.
python_logs:
  python_log_level: INFO

concurrency:
  runs:
    max_concurrent_runs: 4
  # Each source is a pool, so a backfill's runs are serialized and its request limit is enforced.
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

# Steps have their own retry policy, so a run is retried only after a crash.
run_retries:
  enabled: true
  max_retries: 1
  retry_on_asset_or_op_failure: false

# A sensor that waits on a slow source must not block alerts.
sensors:
  use_threads: true
  num_workers: 4

retention:
  sensor:
    purge_after_days:
      skipped: 7
      failure: 90
