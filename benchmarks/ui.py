"""Benchmarks a season's backfill and one day's materialization, launched through `cove dev`."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

import requests

from benchmarks.mlb import SEASON, build_range_options
from benchmarks.replay_mlb import serve_recording
from benchmarks.timing import format_row, run_module
from cove.demo.mlb.league import League
from platform_core.days import list_days

BACKFILL_MUTATION = (
    "mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) { __typename } }"
)
LAUNCH_MUTATION = "mutation($p: ExecutionParams!) { launchRun(executionParams: $p) { __typename } }"
RUNS_QUERY = "{ runsOrError { ... on Runs { results { status startTime endTime } } } }"
REPOSITORIES_QUERY = "{ repositoriesOrError { ... on RepositoryConnection { nodes { name } } } }"

QueryExecutor = Callable[..., Any]


def run_benchmarks(work_directory: Path) -> Iterator[str]:
    extra_day = date(2025, 9, 29)
    League().write_directory(work_directory / "api", SEASON[0], extra_day)
    with serve_recording(work_directory / "api") as origin:
        api = {"COVE_MLB_API": f"{origin}/api"}
        command = run_module(
            "cove",
            "mlb",
            "sync",
            *build_range_options(SEASON),
            "--no-warehouse",
            COVE_HOME=work_directory / "cli",
            **api,
        )
        automation_disabled = {
            f"COVE_{section}_AUTOMATIC": "false" for section in ("MLB", "SST", "WAREHOUSE")
        }
        start_time = time.perf_counter()
        with _run_dev_server(
            {"COVE_HOME": str(work_directory / "ui"), **api, **automation_disabled}
        ) as execute_query:
            yield format_row(
                "`cove dev`, until its three locations are loaded", time.perf_counter() - start_time
            )
            time.sleep(20)  # for the daemon to finish starting

            assets = [{"path": ["mlb", name]} for name in ("raw", "games", "batting", "pitching")]
            days = [str(day) for day in list_days(*SEASON)]
            queued_seconds, run_seconds = _measure_run(
                execute_query, BACKFILL_MUTATION, {"assetSelection": assets, "partitionNames": days}
            )
            yield format_row(
                "UI backfill of that season, once started", run_seconds, "the command", command.seconds, 2
            )
            yield format_row("Dagster's wait before it starts", queued_seconds)

            job = {"repositoryLocationName": "mlb", "repositoryName": "__repository__", "jobName": "mlb_days"}
            tags = {"tags": [{"key": "dagster/partition", "value": str(extra_day)}]}
            queued_seconds, run_seconds = _measure_run(
                execute_query, LAUNCH_MUTATION, {"selector": job, "executionMetadata": tags}
            )
            yield format_row("UI materialization of one day, from the click", queued_seconds + run_seconds)


@contextmanager
def _run_dev_server(variables: dict[str, str]) -> Iterator[QueryExecutor]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def execute_query(query: str, **values: object) -> Any:
        body = {"query": query, "variables": values}
        return requests.post(f"http://127.0.0.1:{port}/graphql", json=body, timeout=60).json()["data"]

    command = [sys.executable, "-m", "cove", "dev", "--port", str(port)]
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | variables, **output) as server:
        try:
            _wait_until(lambda: len(execute_query(REPOSITORIES_QUERY)["repositoriesOrError"]["nodes"]) == 3)
            yield execute_query
        finally:
            server.terminate()


def _measure_run(
    execute_query: QueryExecutor, mutation: str, parameters: dict[str, Any]
) -> tuple[float, float]:
    """Launch a run with `mutation`, and return the seconds until its start and its duration."""
    requested_at = time.time()
    execute_query(mutation, p=parameters)

    def list_finished_runs() -> list[dict[str, Any]]:
        return [
            run
            for run in execute_query(RUNS_QUERY)["runsOrError"]["results"]
            if (run["endTime"] or 0) > requested_at
        ]

    [finished_run] = _wait_until(list_finished_runs)
    assert finished_run["status"] == "SUCCESS"
    return finished_run["startTime"] - requested_at, finished_run["endTime"] - finished_run["startTime"]


def _wait_until(condition: Callable[[], Any]) -> Any:
    for _ in range(600):
        with suppress(requests.ConnectionError):
            if result := condition():
                return result
        time.sleep(0.5)
    raise TimeoutError("Dagster did not reach the expected state within 300 s")
