# Dagster's settings under Compose. A run is a process in its code location's container.
storage:
  postgres:
    postgres_db:
      scheme: postgresql+psycopg2 # SQLAlchemy would choose a driver that dagster-postgres does not install
      hostname: { env: POSTGRES_HOST }
      port: { env: POSTGRES_PORT }
      db_name: { env: POSTGRES_DB }
      username: { env: POSTGRES_USER }
      password: { env: POSTGRES_PASSWORD }

# On the shared volume, where the webserver can read a run's stdout and stderr.
compute_logs:
  module: dagster._core.storage.local_compute_log_manager
  class: LocalComputeLogManager
  config:
    base_dir: { env: DAGSTER_LOG_FOLDER }

# The rest is as in cove/dagster.yaml, which gives the reasons.
telemetry:
  enabled: false
nux:
  enabled: false

instance_class:
  module: platform_core.defs.private
  class: WatchedInstance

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
