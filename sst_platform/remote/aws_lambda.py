"""The Lambda function. Its handler is `sst_platform.remote.aws_lambda.handler`."""

import time
from typing import Any

import msgspec
from dagster_pipes import (
    PipesContext,
    PipesDefaultContextLoader,
    PipesDefaultMessageWriter,
    PipesMappingParamsLoader,
)

from sst_platform.remote.worker import run_task


def handler(event: dict[str, Any], lambda_context: Any) -> Any:
    """Run the `RemoteTask` in `event["task"]`, and return its `TaskResult` as JSON-compatible data."""
    # Not open_dagster_pipes: on a warm invocation it returns the first invocation's closed context.
    params_loader = PipesMappingParamsLoader(event)
    with PipesContext(params_loader, PipesDefaultContextLoader(), PipesDefaultMessageWriter()) as pipes:
        started_at = time.monotonic()
        encoded_result = run_task(msgspec.json.encode(event["task"]))
        elapsed_seconds, request_id = time.monotonic() - started_at, lambda_context.aws_request_id
        pipes.log.info(f"{event['day']} took {elapsed_seconds:.1f} s in Lambda request {request_id}")
    return msgspec.json.decode(encoded_result)
