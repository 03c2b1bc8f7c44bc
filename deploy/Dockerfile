# Build from the checkout's root: docker build --file deploy/Dockerfile --tag cove .
FROM python:3.13-slim

ARG EXTRAS=postgres,dask
RUN pip install --no-cache-dir uv

# Libraries first, so that a change to Cove rebuilds only the last layers.
WORKDIR /opt/cove
COPY pyproject.toml constraints.txt README.md ./
RUN uv pip install --system --no-cache --compile-bytecode --constraint constraints.txt \
        --requirement pyproject.toml $(printf -- '--extra %s ' $(echo "$EXTRAS" | tr , ' '))
COPY . .
RUN uv pip install --system --no-cache --compile-bytecode --no-deps . \
    && find deploy -path 'deploy/plugins/*.whl' \
        -exec uv pip install --system --no-cache --compile-bytecode --constraint constraints.txt {} + \
    && useradd --uid 1000 --create-home cove \
    && install --directory --owner cove /var/lib/cove deploy deploy/ecs

USER cove
WORKDIR /home/cove
ENV COVE_HOME=/var/lib/cove DAGSTER_HOME=/opt/cove/deploy
ENV DAGSTER_DISABLE_TELEMETRY=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false DO_NOT_TRACK=1 PYTHONUNBUFFERED=1
CMD ["cove", "--help"]
