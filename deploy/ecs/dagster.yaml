# Dagster's settings on ECS. A run is a Fargate task of its own.
storage:
  postgres:
    postgres_db:
      scheme: postgresql+psycopg2 # SQLAlchemy would choose a driver that dagster-postgres does not install
      hostname: { env: POSTGRES_HOST }
      port: { env: POSTGRES_PORT }
      db_name: { env: POSTGRES_DB }
      username: { env: POSTGRES_USER }
      password: { env: POSTGRES_PASSWORD }

# The task copies the daemon's network, roles, secrets, variables and volume, with its code location's image.
run_launcher:
  module: dagster_aws.ecs
  class: EcsRunLauncher
  config:
    task_definition_prefix: cove-run
    secrets_tag: null # otherwise the daemon lists the account's secrets and passes the tagged ones to every run
    run_resources:
      cpu: "2048"
      memory: "4096"

compute_logs:
  module: dagster_aws.s3.compute_log_manager
  class: S3ComputeLogManager
  config:
    bucket: { env: DAGSTER_LOG_BUCKET }
    prefix: cove/dagster-logs
    upload_interval: 30 # so that a killed task leaves its log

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
  start_timeout_seconds: 600 # Fargate pulls the image for each run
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
