"""Invokes the Lambda function through Dagster Pipes, so that its messages appear in the run's log."""

import base64
import json
from datetime import date
from functools import partial
from typing import Any

import boto3
import dagster as dg
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.exceptions import ConnectionError as BotoConnectionError
from dagster_aws.pipes import PipesLambdaClient, PipesLambdaLogsMessageReader

from platform_core.defs.private.execution import PipesContextProxy
from platform_core.errors import (
    CoveError,
    ErrorCode,
    LoginError,
    TransientError,
    UnreachableError,
    format_error,
)
from platform_core.retries import call_with_retries
from sst_platform.remote.settings import LAMBDA
from sst_platform.settings import SstSettings


class _PayloadReader(PipesLambdaLogsMessageReader):
    """Captures the response payload, which Pipes discards. Its 4 kB log channel is too small for results."""

    payload = b""

    def consume_lambda_logs(self, response: Any) -> None:
        self.payload = response["Payload"].read()
        # Pipes would print non-protocol lines to the command's stdout. They remain in CloudWatch.
        lines = base64.b64decode(response.get("LogResult", "")).splitlines()
        messages = b"\n".join(line for line in lines if line.startswith(b'{"__dagster_pipes_version"'))
        super().consume_lambda_logs({"LogResult": base64.b64encode(messages)})
        if "FunctionError" in response:
            raise _FunctionCrashError(json.loads(self.payload).get("errorMessage"))


class _FunctionCrashError(Exception):
    """The function timed out, ran out of memory or could not start."""


class LambdaExecutor:
    """A `RemoteExecutor` for the function in `settings.cut_on`. Usable only inside a Dagster run."""

    def __init__(self, settings: SstSettings) -> None:
        self._target, self._retry_policy = settings.cut_on, settings.retries.request
        self._function_name = settings.cut_on.removeprefix(LAMBDA)
        region = self._function_name.split(":")[3] if self._function_name.startswith("arn:") else None
        config = Config(
            connect_timeout=settings.timeouts.connect,
            read_timeout=settings.timeouts.day,
            retries={"total_max_attempts": 1},
            max_pool_connections=settings.days_at_once,
            tcp_keepalive=True,
        )
        try:
            self._context: Any = PipesContextProxy(dg.AssetExecutionContext.get())
            self._client = boto3.Session().client("lambda", region, config=config)
        except dg.DagsterInvariantViolationError:
            raise CoveError(
                f"{self._target} can be called only from a Dagster run", code=ErrorCode.USAGE
            ) from None
        except BotoCoreError as error:
            raise self._translate_error(error) from None

    def run_task(self, day: date, task: bytes) -> bytes:
        event = {"day": str(day), "task": json.loads(task)}
        try:
            return call_with_retries(self._retry_policy, partial(self._invoke_function, event))
        except _FunctionCrashError as error:
            # Only the step retries this: each request-level retry would bill another function timeout.
            raise TransientError(f"{self._target} crashed: {error}") from None

    def close(self) -> None:
        self._client.close()

    def _invoke_function(self, event: dict[str, Any]) -> bytes:
        reader = _PayloadReader()  # stores one invocation's state, so threads cannot share it
        pipes = PipesLambdaClient(self._client, message_reader=reader)
        try:
            pipes.run(function_name=self._function_name, event=event, context=self._context)
        except (BotoCoreError, ClientError) as error:
            raise self._translate_error(error) from None
        return reader.payload

    def _translate_error(self, error: Exception) -> CoveError:
        message = f"Cannot call {self._target}: {format_error(error)}"
        if isinstance(error, ClientError):
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            error_types: dict[int, type[CoveError]] = {
                403: LoginError,
                404: UnreachableError,
                429: TransientError,
            }
            return TransientError(message) if status >= 500 else error_types.get(status, CoveError)(message)
        if isinstance(error, BotoConnectionError):
            return UnreachableError(message)
        # The remaining causes are a broken connection, or missing credentials or region.
        return TransientError(message) if isinstance(error, HTTPClientError) else LoginError(message)
