"""Runs a job, or a Pipes call, in the current process."""

from collections.abc import Generator, Iterable, Mapping
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run_iterator
from dagster._core.instance.ref import InstanceRef
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

from platform_core.defs.private.tags import MAX_RETRIES_TAG

REPOSITORY_NAME = "__repository__"  # Dagster's name for a location's `Definitions`


def open_terminal_instance(home: str) -> dg.DagsterInstance:
    """Open the instance at `home` with compute log capture disabled, so output stays on the terminal."""
    noop_log_manager = {"module": NoOpComputeLogManager.__module__, "class": NoOpComputeLogManager.__name__}
    return dg.DagsterInstance.from_ref(
        InstanceRef.from_dir(home, overrides={"compute_logs": noop_log_manager})
    )


def execute_job_in_process(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    *,
    location: str,
    tags: Mapping[str, str] | None = None,
    ops: Mapping[str, Any] | None = None,
    assets: Iterable[dg.AssetKey] = (),
) -> Generator[dg.DagsterEvent, None, None]:
    """Execute `job` in this process with console logging off, and yield its events.

    Unlike `execute_in_process`, this records the code `location`, so the UI can re-execute the run.
    `ops` is the op config, and `assets` the selection (all assets if empty).
    """
    origin = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), REPOSITORY_NAME)
    run = instance.create_run_for_job(
        job,
        run_config={"ops": ops or {}, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        # The daemon must not retry a run that the user interrupted.
        tags={**job.run_tags, MAX_RETRIES_TAG: "0", **(tags or {})},
        remote_job_origin=RemoteJobOrigin(origin, job.name),
        asset_selection=frozenset(assets) or None,
    )
    yield from execute_run_iterator(InMemoryJob(job), run, instance)


class PipesContextProxy:
    """A step's context for Pipes, which would otherwise make the step give one result for all its days."""

    def __init__(self, context: dg.AssetExecutionContext) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def set_requires_typed_event_stream(self, *, error_message: str | None = None) -> None:
        """Do nothing, so that the step can still yield per-partition events."""
