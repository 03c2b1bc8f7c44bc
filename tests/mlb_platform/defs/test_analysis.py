"""The team analysis asset and its schedule."""

import os
import re
from datetime import UTC, date, datetime
from unittest.mock import Mock

import dagster as dg
import pytest

from cove.defs.instance import open_instance
from mlb_platform.definitions import build_definitions
from mlb_platform.defs.analysis import JOB_NAME, OP_NAME
from mlb_platform.tables.schemas import ANALYSES
from platform_core.defs.private.execution import execute_job_in_process
from platform_core.defs.runs import INTERACTIVE_TAG, get_failure_message
from platform_core.errors import TransientError

LAST = date(2025, 5, 11)
TWINS_CONFIG = {"team": "twins", "first_day": "2025-05-06", "last_day": "2025-05-07"}


def run_analysis_job(platform, config, tags=None):
    job = build_definitions(platform.source).resolve_job_def(JOB_NAME)
    with open_instance() as instance:
        ops = {OP_NAME: {"config": config}}
        return list(execute_job_in_process(job, instance, location="mlb", tags=tags, ops=ops))


def get_materializations(events, name):
    materializations = [event.materialization for event in events if event.is_step_materialization]
    return [item for item in materializations if item.asset_key.path[-1] == name]


def test_asset_fetches_missing_days_and_saves_only_valid_analysis(platform, mlb, home):
    config = {"team": "twins", "first_day": "05/06/2025", "last_day": "2025-05-07"}
    events = run_analysis_job(platform, config)
    results = [
        event.event_specific_data for event in events if event.event_type_value == "ASSET_CHECK_EVALUATION"
    ]
    assert [result.check_name for result in results if not result.passed] == ["has_enough_games"]
    assert events[-1].is_job_failure
    assert sorted(day.partition for day in get_materializations(events, "games")) == [
        "2025-05-06",
        "2025-05-07",
    ]
    assert run_analysis_job(platform, config | {"skip_if_too_few": True})[-1].is_job_success

    config["last_day"] = str(LAST)
    game = mlb.league.get_game_ids(LAST)[0]
    mlb.league.corrupt_boxscore(game)
    assert run_analysis_job(platform, config)[-1].is_job_failure
    assert not (home / "store/mlb/analyses").exists()

    mlb.league.restore_boxscore(game)
    for _ in range(2):
        [materialization] = get_materializations(run_analysis_job(platform, config), ANALYSES.name)
    [file] = (home / "store/mlb/analyses").iterdir()
    [row] = ANALYSES.from_parquet(file.read_bytes()).to_pylist()
    assert not any(ANALYSES.rules([row]).values())
    assert row["margin_mean"] == materialization.metadata["summary"].value["margin"]["mean"]
    assert (
        len(re.findall(r"^\| 2025-05", materialization.metadata["report"].value, re.MULTILINE))
        == row["games"]
        >= 5
    )


@pytest.mark.parametrize(
    ("error", "tags", "expected_delays", "expected_message"),
    [
        (TransientError("reset"), {}, [2], "reset"),
        (TransientError("reset"), {INTERACTIVE_TAG: "true"}, [1], "reset"),
        (dg.DagsterExecutionInterruptedError(), {}, [], "The step was interrupted."),
    ],
)
def test_retry_is_shortened_for_a_command_and_omitted_after_cancellation(
    platform, monkeypatch, error, tags, expected_delays, expected_message
):
    monkeypatch.setenv("COVE_RETRIES_STEP__DELAYS", "[2]")
    monkeypatch.setattr("mlb_platform.defs.analysis.find_club", Mock(side_effect=error))
    events = run_analysis_job(platform, TWINS_CONFIG, tags)
    delays = [event.step_retry_data.seconds_to_wait for event in events if event.is_step_up_for_retry]
    assert delays == expected_delays
    assert next(filter(None, map(get_failure_message, events))) == expected_message


def test_schedule_requests_month_to_date_for_each_report_team(platform):
    os.environ["COVE_MLB_REPORT_TEAMS"] = '["Twins", 111]'
    definitions = build_definitions(platform.source)
    schedule = definitions.resolve_schedule_def("mlb_month_to_date")
    tick = datetime(2025, 6, 1, 14, tzinfo=UTC)
    context = dg.build_schedule_context(
        scheduled_execution_time=tick, repository_def=definitions.get_repository_def()
    )
    configs = [
        run.run_config["ops"][OP_NAME]["config"] for run in schedule.evaluate_tick(context).run_requests
    ]
    requested = [(config["team"], config["first_day"], config["last_day"]) for config in configs]
    assert requested == [(team, "2025-05-01", "2025-05-31") for team in ("Twins", "111")]
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
