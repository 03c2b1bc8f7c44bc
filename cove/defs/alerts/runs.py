"""Evaluates recent Dagster runs for alerts: failures, crashes, dbt tests, delays and opt-in notices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import dropwhile

import dagster as dg

from cove.alerts.incidents import AlertCondition, IncidentManager
from cove.alerts.messages import sanitize_text
from cove.alerts.settings import WAREHOUSE, AlertEvent, AlertSettings
from cove.alerts.state import Alert, RunLink
from cove.dagster_storage import is_corruption_error
from cove.defs.alerts.run_alerts import (
    build_run_alert,
    build_run_link,
    get_job_label,
    get_remediation,
    get_run_days,
    get_run_source,
)
from cove.sources import SOURCES
from platform_core.defs.jobs import AUDIT_TAG
from platform_core.defs.materialization import FAILED_DAYS_KEY
from platform_core.defs.private.tags import (
    BACKFILL_TAG,
    FAILURE_REASON_TAG,
    INTERRUPTED_REASON,
)
from platform_core.defs.runs import (
    ACTIVE_STATUSES,
    INTERACTIVE_TAG,
    SOURCE_TAG,
    get_failure_code,
    get_failure_message,
)

EventType, RunStatus = dg.DagsterEventType, dg.DagsterRunStatus

FINISHED_STATUSES = [RunStatus.SUCCESS, RunStatus.FAILURE, RunStatus.CANCELED]
INITIAL_LOOKBACK = timedelta(hours=1)
# Hosts' clocks differ, so runs are not stored in order of end time.
WATERMARK_OVERLAP = timedelta(minutes=2)
RETAINED_RUN_COUNT = 50  # processed runs kept in the alert state, from which a watermark can be recomputed
MAX_SEARCHED_RUNS = 50  # when searching for the latest run that covers an incident's days


def find_related_run(instance: dg.DagsterInstance, alert: Alert) -> RunLink | None:
    """Return the latest finished run that covers a day of `alert`, or None if no recent run does."""
    if not alert.days:
        return None
    days = set(alert.days)
    finished = dg.RunsFilter(statuses=FINISHED_STATUSES, tags={SOURCE_TAG: alert.source})
    runs = instance.get_runs(finished, limit=MAX_SEARCHED_RUNS)
    return next((build_run_link(run) for run in runs if days.intersection(get_run_days(run))), None)


class RunEvaluator:
    """Evaluates active runs and those that finished since the last evaluation. Older runs are never read."""

    def __init__(
        self, instance: dg.DagsterInstance, settings: AlertSettings, manager: IncidentManager
    ) -> None:
        self.instance, self.settings, self.manager = instance, settings, manager
        self.subscribed_events = {event for route in settings.routes.values() for event in route.events}
        self.active_sources: set[str] = set()
        self.sources_with_failed_days: set[str] = set()  # sources whose run has just exhausted its retries

    def evaluate_runs(self) -> None:
        """Update the incidents, the run watermark, `active_sources` and `sources_with_failed_days`."""
        state = self.manager.state
        watermark = self._get_watermark()
        # In this order, a run that ends between the two queries is in both, not in neither.
        active = self.instance.get_run_records(dg.RunsFilter(statuses=ACTIVE_STATUSES), ascending=True)
        updated = self.instance.get_run_records(
            dg.RunsFilter(statuses=FINISHED_STATUSES, updated_after=watermark - WATERMARK_OVERLAP)
        )
        finished = sorted(
            (record for record in updated if _get_end_time(record) > watermark - WATERMARK_OVERLAP),
            key=_get_end_time,
        )
        milestones_by_run = {}
        for record in (*finished, *active):
            run_id = record.dagster_run.run_id
            milestones_by_run[run_id] = state.run_milestones.setdefault(run_id, [])
            try:
                self._process_run(record, milestones_by_run[run_id])
            except Exception as error:
                if not is_corruption_error(error):
                    raise
                self._report_corrupt_log(record.dagster_run, milestones_by_run[run_id])
        earlier = [
            (run_id, milestones)
            for run_id, milestones in state.run_milestones.items()
            if run_id not in milestones_by_run
        ]
        state.run_milestones = dict(earlier[-RETAINED_RUN_COUNT:]) | milestones_by_run
        state.run_watermark = max([watermark, *self._get_past_end_times(finished)])
        self.active_sources = {get_run_source(record.dagster_run) for record in active}
        for source in (*SOURCES, WAREHOUSE):
            source_records = (
                record for record in reversed(active) if get_run_source(record.dagster_run) == source
            )
            self.manager.reconcile_incidents(
                f"{source}/delay/",
                dict(item for record in source_records for item in self._find_delays(record)),
            )

    def _get_watermark(self) -> datetime:
        """Return the time up to which finished runs were processed, ignoring a stored future time."""
        state, now = self.manager.state, self.manager.now
        if state.run_watermark and state.run_watermark <= now + WATERMARK_OVERLAP:
            return state.run_watermark
        run_ids = [run_id for run_id, milestones in state.run_milestones.items() if "ended" in milestones]
        processed = self.instance.get_run_records(dg.RunsFilter(run_ids=run_ids)) if run_ids else []
        return max(self._get_past_end_times(processed), default=now - INITIAL_LOOKBACK)

    def _get_past_end_times(self, records: Iterable[dg.RunRecord]) -> list[datetime]:
        return [end for end in map(_get_end_time, records) if end <= self.manager.now + WATERMARK_OVERLAP]

    def _report_corrupt_log(self, run: dg.DagsterRun, milestones: list[str]) -> None:
        if "corrupt" not in milestones:
            milestones.append("corrupt")
            cause = f"Its status is {run.status.value}, and its events cannot be read."
            self.manager.send_notice(
                build_run_alert(run, AlertEvent.BROKEN, "a run's event log is corrupt", cause, "cove doctor")
            )

    def _process_run(self, record: dg.RunRecord, milestones: list[str]) -> None:
        if "ended" in milestones:
            return
        for milestone, alert in self._iter_progress_alerts(record):
            if milestone not in milestones:
                milestones.append(milestone)
                self.manager.send_notice(alert)
        if record.dagster_run.is_finished:
            milestones.append("ended")
            self._handle_finished_run(record.dagster_run)

    def _iter_progress_alerts(self, record: dg.RunRecord) -> Iterator[tuple[str, Alert]]:
        run = record.dagster_run
        if AlertEvent.QUEUED in self.subscribed_events and self._get_events(run, EventType.RUN_ENQUEUED):
            yield (
                "queued",
                build_run_alert(run, AlertEvent.QUEUED, f"a run of {get_job_label(run)} is queued"),
            )
        if AlertEvent.STARTED in self.subscribed_events and record.start_time:
            yield (
                "started",
                build_run_alert(run, AlertEvent.STARTED, f"a run of {get_job_label(run)} started"),
            )
        retries = (
            self._get_events(run, EventType.STEP_UP_FOR_RETRY)
            if AlertEvent.RETRIED in self.subscribed_events
            else []
        )
        for index, retry in enumerate(retries):
            error = retry.step_retry_data.error
            cause = (error.cause or error).message if error else ""
            yield (
                f"retry {index}",
                build_run_alert(run, AlertEvent.RETRIED, f"step {retry.step_key} is retried", cause),
            )

    def _handle_finished_run(self, run: dg.DagsterRun) -> None:
        source = get_run_source(run)
        if AlertEvent.MATERIALIZED in self.subscribed_events:
            self._report_materializations(run)
        if run.is_failure and INTERACTIVE_TAG in run.tags and source != WAREHOUSE and not get_run_days(run):
            return  # a failed ad hoc job, such as a team report; the command printed the error
        tests_failed = self._handle_test_results(run)
        if run.is_success:
            self.manager.send_notice(
                build_run_alert(run, AlertEvent.SUCCEEDED, f"a run of {get_job_label(run)} succeeded")
            )
            covered_days = set(get_run_days(run))
            close_incidents = partial(
                self.manager.close_incidents,
                run=build_run_link(run),
                is_unresolved=lambda day: day not in covered_days,
            )
            if AUDIT_TAG not in run.tags:  # an audit repeats none of a crashed run's work
                close_incidents(f"{source}/run/")
            for success in self._get_events(run, EventType.STEP_SUCCESS):
                close_incidents(f"{source}/step/{success.step_key}/")
        elif run.tags.get(FAILURE_REASON_TAG) == "STEP_FAILURE":
            for failure in self._get_events(run, EventType.STEP_FAILURE):
                self._handle_step_failure(run, failure, tests_failed)
        else:
            self._handle_aborted_run(run)

    def _handle_step_failure(self, run: dg.DagsterRun, failure: dg.DagsterEvent, tests_failed: bool) -> None:
        failure_data = failure.step_failure_data.user_failure_data
        if failure_data and FAILED_DAYS_KEY in failure_data.metadata:
            # Failed days are reported from the ledgers, grouped by cause.
            self.sources_with_failed_days.add(get_run_source(run))
        elif not tests_failed:
            cause = get_failure_message(failure) or ""
            alert = build_run_alert(
                run, AlertEvent.FAILED, f"step {failure.step_key} failed", cause, get_remediation(run)
            )
            self.manager.open_incident(
                f"{alert.source}/step/{failure.step_key}/{get_failure_code(failure)}", alert
            )

    def _handle_aborted_run(self, run: dg.DagsterRun) -> None:
        terminal_events = self._get_events(run, EventType.RUN_CANCELING, EventType.RUN_FAILURE)
        # Dagster gives a run that exceeded `max_runtime` no failure reason, only this text.
        timeout = next(
            (event for event in terminal_events if "maximum runtime" in (event.message or "")), None
        )
        interrupted = run.tags.get(FAILURE_REASON_TAG) == INTERRUPTED_REASON
        if timeout:
            alert = build_run_alert(
                run, AlertEvent.TIMED_OUT, "a run timed out", timeout.message or "", get_remediation(run)
            )
        elif run.status == RunStatus.CANCELED or (interrupted and INTERACTIVE_TAG in run.tags):  # or Ctrl-C
            self.manager.send_notice(
                build_run_alert(run, AlertEvent.CANCELLED, f"a run of {get_job_label(run)} was cancelled")
            )
            return
        else:
            remediation = get_remediation(run)
            if run.tags.get("dagster/will_retry") == "true":
                remediation = (
                    f"no action yet; the run is retried once. If it does not recover:\n{remediation}"
                )
            alert = build_run_alert(
                run, AlertEvent.CRASHED, "a run crashed", self._find_crash_cause(run), remediation
            )
        self.manager.open_incident(f"{alert.source}/run/{alert.events[0]}", alert)

    def _find_crash_cause(self, run: dg.DagsterRun) -> str:
        """If Dagster's failure event gives no reason, the preceding engine event does."""
        latest_first = reversed(self._get_events(run, EventType.ENGINE_EVENT, EventType.RUN_FAILURE))
        for event in dropwhile(lambda event: not event.is_run_failure, latest_first):
            if error := getattr(event.event_specific_data, "error", None):
                return f"{event.message} {error.message}"
            if event.message and not event.message.startswith(("This run has been marked", "Process for")):
                return event.message
        return "Dagster gave no reason."

    def _handle_test_results(self, run: dg.DagsterRun) -> bool:
        """Track checks that no ledger records, such as dbt tests. Return whether a blocking one failed."""
        if get_run_days(run):
            return False
        events = self._get_events(run, EventType.ASSET_CHECK_EVALUATION)
        results = [result for event in events if not (result := event.asset_check_evaluation_data).partition]
        failed: dict[AlertEvent, dict[str, str]] = defaultdict(dict)
        for result in (result for result in results if not result.passed):
            event = (
                AlertEvent.CHECK_WARNED
                if result.severity == dg.AssetCheckSeverity.WARN
                else AlertEvent.CHECK_FAILED
            )
            failed[event][_format_check_name(result)] = sanitize_text(result.description or "failed")
        evaluated_names = set(map(_format_check_name, results))
        for event, headline in (
            (AlertEvent.CHECK_FAILED, "tests failed"),
            (AlertEvent.CHECK_WARNED, "tests warn"),
        ):
            key = f"{get_run_source(run)}/tests/{event}"
            incident = self.manager.state.incidents.get(key)
            unevaluated = (
                {
                    name: message
                    for name, message in incident.alert.details.items()
                    if name not in evaluated_names
                }
                if incident
                else {}
            )
            if failed[event] or unevaluated:
                build_alert = partial(
                    Alert, get_run_source(run), (event,), headline, remediation=get_remediation(run)
                )
                self.manager.open_incident(
                    key, build_alert(details=unevaluated | failed[event], run=build_run_link(run))
                )
            else:
                self.manager.close_incidents(key, run=build_run_link(run))
        return bool(failed[AlertEvent.CHECK_FAILED])

    def _report_materializations(self, run: dg.DagsterRun) -> None:
        events = self._get_events(run, EventType.ASSET_MATERIALIZATION)
        if assets := sorted({event.asset_key.to_user_string() for event in events if event.asset_key}):
            partitions = {event.partition for event in events}
            days = tuple(day for day in get_run_days(run) if str(day) in partitions)
            self.manager.send_notice(
                Alert(
                    get_run_source(run),
                    (AlertEvent.MATERIALIZED,),
                    "assets were materialized",
                    days=days,
                    details=dict.fromkeys(assets, ""),
                    run=build_run_link(run),
                )
            )

    def _find_delays(self, record: dg.RunRecord) -> Iterator[tuple[str, AlertCondition]]:
        run, now = record.dagster_run, self.manager.now.timestamp()
        if record.start_time:
            if now - record.start_time > self.settings.slow_after:
                cause = f"It has run for more than {self.settings.slow_after:g} s (alerts.slow_after)."
                yield "slow", AlertCondition(build_run_alert(run, AlertEvent.SLOW, "a run is slow", cause))
        # A backfill's runs are expected to queue behind each other.
        elif BACKFILL_TAG not in run.tags and now - _get_create_time(record) > self.settings.late_start_after:
            cause = f"It has waited more than {self.settings.late_start_after:g} s (alerts.late_start_after)."
            remediation = "open Runs, then Queued, in the UI; terminate the run ahead of it if that is stuck."
            yield (
                "start",
                AlertCondition(
                    build_run_alert(run, AlertEvent.LATE_START, "a run is late to start", cause, remediation)
                ),
            )

    def _get_events(self, run: dg.DagsterRun, *event_types: dg.DagsterEventType) -> list[dg.DagsterEvent]:
        return [
            entry.get_dagster_event()
            for entry in self.instance.all_logs(run.run_id, of_type=set(event_types))
        ]


def _format_check_name(result: dg.AssetCheckEvaluation) -> str:
    return f"{result.check_name} on {result.asset_key.to_user_string()}"


def _get_end_time(record: dg.RunRecord) -> datetime:
    return datetime.fromtimestamp(record.end_time or _get_create_time(record), UTC)


def _get_create_time(record: dg.RunRecord) -> float:
    return record.create_timestamp.timestamp()
