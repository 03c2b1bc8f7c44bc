"""Runs the team analysis for `cove mlb report`."""

import msgspec

from cove.defs.instance import open_instance
from cove.defs.interactive import run_interactive_job
from mlb_platform.analysis.team import Analysis
from mlb_platform.definitions import build_definitions
from mlb_platform.defs.analysis import JOB_NAME, OP_NAME, RESULT_KEY
from mlb_platform.source import MlbSource
from platform_core.defs.runs import get_failure_message
from platform_core.errors import CoveError


def run_analysis(source: MlbSource, config: dict[str, str]) -> Analysis:
    """Run the analysis job of `source` with the op `config`, and return its result.

    Raises CoveError if the run fails.
    """
    job = build_definitions(source).resolve_job_def(JOB_NAME)
    with open_instance() as instance:
        events = list(
            run_interactive_job(job, instance, location=source.name, ops={OP_NAME: {"config": config}})
        )
    if failure := next(filter(None, map(get_failure_message, events)), None):
        raise CoveError(failure)
    # Days that the run had to fetch are materialized before the analysis.
    *_, metadata = (event.materialization.metadata for event in events if event.is_step_materialization)
    return msgspec.convert(metadata[RESULT_KEY].value, Analysis)
