# Cove, always on. Settings and secrets go in deploy/.env: see docs/deployment.md.
name: cove

x-database: &database
  POSTGRES_DB: dagster
  POSTGRES_USER: dagster
  POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in deploy/.env}

# Each service builds an image of its own from the same layers, so one can be deployed alone.
x-cove: &cove
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: ${EXTRAS:-postgres,dask}
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    <<: *database
    POSTGRES_HOST: postgres
    POSTGRES_PORT: 5432
    COVE_HOME: /var/lib/cove
    COVE_UI_URL: ${COVE_UI_URL:-http://127.0.0.1:${UI_PORT:-3000}}
    DAGSTER_LOG_FOLDER: /var/lib/cove/logs
    DAGSTER_GRPC_PROXY_HEARTBEAT_TTL_SECONDS: 300 # by default, 30 s of a busy host unloads a location
  volumes:
    - cove:/var/lib/cove
  depends_on:
    migrate: { condition: service_completed_successfully }
  logging: &logging
    driver: local # which rotates its files

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment: *database
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, since on first start the image accepts Unix socket connections before initialization ends.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dagster]
      interval: 5s
      retries: 24
    logging: *logging

  # Creates or upgrades Dagster's tables once, so that the other services do not race to do it.
  migrate:
    <<: *cove
    command: dagster instance migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  webserver:
    <<: *cove
    command: dagster-webserver --host 0.0.0.0 --port 3000 --workspace /opt/cove/deploy/workspace.yaml
    ports:
      - 127.0.0.1:${UI_PORT:-3000}:3000 # the UI has no login

  daemon:
    <<: *cove
    command: dagster-daemon run --workspace /opt/cove/deploy/workspace.yaml

  # A fixed hostname lets a new container's watchdog fail the runs of the previous container: it
  # finds their locks on the shared volume released.
  mlb:
    <<: *cove
    hostname: mlb
    command: dagster code-server start --host 0.0.0.0 --port 4000 --module-name mlb_platform.definitions

  sst:
    <<: *cove
    hostname: sst
    command: dagster code-server start --host 0.0.0.0 --port 4000 --module-name sst_platform.definitions

  warehouse:
    <<: *cove
    hostname: warehouse
    command: dagster code-server start --host 0.0.0.0 --port 4000 --module-name cove.definitions

volumes:
  cove:
  postgres:
