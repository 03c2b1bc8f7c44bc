"""The schedule of month-to-date team reports."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import dagster as dg

from mlb_platform.defs.analysis import OP_NAME, AnalysisConfig
from mlb_platform.settings import MlbSettings


def build_month_to_date_schedule(settings: MlbSettings, job: Any) -> dg.ScheduleDefinition:
    """Return the schedule that runs the analysis `job` for each team in `settings.report_teams`."""
    is_enabled = settings.automatic and settings.report_teams

    @dg.schedule(
        name="mlb_month_to_date",
        job=job,
        cron_schedule=settings.report_cron,
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus["RUNNING" if is_enabled else "STOPPED"],
        description="A report on the month up to yesterday, for each team in mlb.report_teams.",
    )
    def request_month_to_date_reports(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        last_day = settings.get_today(context.scheduled_execution_time) - timedelta(1)
        first_day = max(last_day.replace(day=1), settings.first_day)
        for team in dict.fromkeys(map(str, settings.report_teams)):
            # Every month starts with too few games, which must not trigger an alert.
            config = AnalysisConfig(
                team=team, first_day=str(first_day), last_day=str(last_day), skip_if_too_few=True
            )
            yield dg.RunRequest(run_key=team, run_config=dg.RunConfig(ops={OP_NAME: config}))

    return request_month_to_date_reports
