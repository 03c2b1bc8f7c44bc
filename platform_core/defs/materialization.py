"""The body of a source's Dagster step: publish the run's partitions, report them, then retry or fail.

Dagster gives all partitions of a range run one result unless the step yields per-partition events.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime

import dagster as dg
from pydantic import Field

from platform_core.days import format_days
from platform_core.defs import events
from platform_core.defs.run_timeout import extend_run_timeout, get_run_deadline
from platform_core.defs.runs import (
    AUTOMATION_START_TAG,
    INTERACTIVE_RETRY_SECONDS,
    INTERACTIVE_TAG,
    wrap_step,
)
from platform_core.errors import CoveError, ErrorCode, TransientError, UsageError, format_error
from platform_core.ledger import Ledgers, State
from platform_core.partitions.outcome import Outcome
from platform_core.retries import RetryPolicy
from platform_core.source import AnySource, Mode
from platform_core.sync.calendar import start_automation
from platform_core.sync.comparisons import evaluate_comparisons
from platform_core.sync.diagnostics import diagnose_days, group_failures_by_message
from platform_core.sync.publisher import publish_days

FAILED_DAYS_KEY = "failed_days"  # in a failure's metadata when the ledger holds its causes

AssetEvent = dg.AssetMaterialization | dg.AssetCheckEvaluation


class DaysConfig(dg.Config):
    refresh: bool = Field(False, description="Refetch every partition, even if its fingerprint is unchanged.")


def materialize_days(
    context: dg.AssetExecutionContext, config: DaysConfig, source: AnySource, retry_policy: RetryPolicy
) -> Iterator[AssetEvent]:
    """Publish the run's partitions of `source`, and yield each one's materializations and check results.

    Raises:
        RetryRequested: A partition failed with a transient error, and `retry_policy` has retries left.
        Failure: A partition failed, or the run has no partition.
    """
    with wrap_step(source.name, context):
        # The UI's "Execute all" on a Checks tab supplies no partition key.
        if not (context.has_partition_key or context.has_partition_key_range):
            raise UsageError("Checks require a partition: use Materialize, and select partitions.")
        if since := context.run.tags.get(AUTOMATION_START_TAG):
            start_automation(source, datetime.now(UTC), date.fromisoformat(since))
        yield from _DailyMaterializer(source, context, config.refresh, retry_policy).run()


class _DailyMaterializer:
    def __init__(
        self, source: AnySource, context: dg.AssetExecutionContext, refresh: bool, retry_policy: RetryPolicy
    ) -> None:
        self.source, self.context, self.retry_policy = source, context, retry_policy
        self.days = [date.fromisoformat(key) for key in context.partition_keys]
        self.assets, self.checks = source.assets, source.all_checks
        self.mode = Mode.REFRESH if refresh else Mode.UPDATE
        # A fetch publishes every asset of the partition, so all are reported regardless of the selection.
        if events.get_asset_key(source, source.assets[0].name) not in context.selected_asset_keys:
            asset_names = {key.path[-1] for key in context.selected_asset_keys}
            check_names = {key.name for key in context.selected_asset_check_keys}
            self.assets = [asset for asset in self.assets if asset.name in asset_names]
            self.checks = [check for check in self.checks if check.name in check_names]
            self.mode = Mode.REBUILD
        self.can_retry = context.retry_number < retry_policy.retries
        self.retry_reason: str | None = None

    def run(self) -> Iterator[AssetEvent]:
        try:
            with extend_run_timeout(self.context.instance, self.context.run.run_id):
                yield from self._publish_days(self._get_remaining_days())
            ledgers = self.source.ledgers()
        except TransientError as error:
            if not self.can_retry:
                raise
            self.retry_reason = format_error(error)
        if self.retry_reason:
            # Dagster's RetryPolicy would also retry the interrupt that ends a timed-out run.
            delay_seconds = self.retry_policy.get_delay(self.context.retry_number)
            if INTERACTIVE_TAG in self.context.run.tags:
                delay_seconds = min(delay_seconds, INTERACTIVE_RETRY_SECONDS)
            raise dg.RetryRequested(self.retry_policy.retries, delay_seconds) from TransientError(
                self.retry_reason
            )
        yield from self._report_comparisons(ledgers)
        if failures := group_failures_by_message(diagnose_days(self.source, ledgers, days=self.days)):
            suffix = " (not rebuilt; a failed day must be fetched again)" if self.mode == Mode.REBUILD else ""
            lines = [f"{format_days(days)}{suffix}: {cause}" for cause, days in failures.items()]
            failed_days = {day for days in failures.values() for day in days}
            raise dg.Failure("\n".join(lines[:20]), {FAILED_DAYS_KEY: len(failed_days)}, allow_retries=False)
        if self.mode == Mode.REBUILD and (missing_days := set(self.days).difference(*ledgers.values())):
            raw_asset_key = events.get_asset_key(self.source, self.source.assets[0].name).to_user_string()
            raise CoveError(
                f"Nothing is stored for {format_days(missing_days)}; materialize {raw_asset_key} first.",
                code=ErrorCode.NOT_STORED,
            )

    def _get_remaining_days(self) -> list[date]:
        if not self.context.retry_number:
            return self.days
        event_types = {dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
        log_entries = self.context.instance.all_logs(self.context.run.run_id, of_type=event_types)
        reported_keys = {_get_partition(entry.get_dagster_event()) for entry in log_entries}
        return [day for day in self.days if str(day) not in reported_keys]

    def _publish_days(self, days: Sequence[date]) -> Iterator[AssetEvent]:
        waiting_reasons: dict[date, str | None] = {}
        latest: Sequence[Outcome] | None = None  # reported last, with previews
        for outcomes in publish_days(self.source, days, self.mode, datetime.now(UTC), self._get_deadline()):
            day = outcomes[0].day
            waiting_reasons.update(
                (day, outcome.problem) for outcome in outcomes if outcome.state == State.WAITING
            )
            transient_failure = next((outcome for outcome in outcomes if outcome.transient), None)
            if transient_failure and self.can_retry:
                self.retry_reason = transient_failure.problem
            elif _has_data(outcomes) and (not latest or latest[0].day < day):
                yield from self._iter_events(latest) if latest else ()
                latest = outcomes
            elif any(outcome.state != State.WAITING for outcome in outcomes):
                yield from self._iter_events(outcomes)
        if latest:
            yield from self._iter_events(latest, preview=True)
        if waiting_reasons:
            self.context.log.info(
                f"Waiting for {format_days(waiting_reasons)}: {waiting_reasons[max(waiting_reasons)]}"
            )

    def _report_comparisons(self, ledgers: Ledgers) -> Iterator[AssetEvent]:
        """Runs last, since days finish in any order. Also reports the day after the range."""
        checks = [check for check in self.source.comparison_checks if check in self.checks]
        results = {
            dataset: evaluate_comparisons(self.source, entries, self.days)
            for dataset, entries in ledgers.items()
        }
        for day in sorted(set().union(*results.values())):
            outcomes = [
                Outcome(dataset, day, entries[day].state, checks=list(results[dataset].get(day, ())))
                for dataset, entries in ledgers.items()
                if day in entries
            ]
            yield from events.iter_check_evaluations(self.source, checks, outcomes, self.context.instance)

    def _iter_events(self, outcomes: Sequence[Outcome], *, preview: bool = False) -> Iterator[AssetEvent]:
        return events.iter_day_events(
            self.source, self.assets, self.checks, outcomes, self.context.instance, preview
        )

    def _get_deadline(self) -> float:
        timeout_seconds = self.source.settings.timeouts.run
        return get_run_deadline(self.context.instance, self.context.run.run_id, timeout_seconds)


def _has_data(outcomes: Sequence[Outcome]) -> bool:
    return all(outcome.record and outcome.state != State.EMPTY for outcome in outcomes)


def _get_partition(event: dg.DagsterEvent) -> str | None:
    if isinstance(event.event_specific_data, dg.AssetCheckEvaluation):
        return event.event_specific_data.partition
    return event.partition
