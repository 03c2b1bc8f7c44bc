"""A source's jobs: the daily sync, and the checksum audit."""

from datetime import UTC, datetime
from typing import Any

import dagster as dg
from pydantic import Field

from platform_core.days import format_days
from platform_core.defs import events
from platform_core.defs.resources import SourceFactory
from platform_core.defs.run_timeout import MAX_RUNTIME_TAG
from platform_core.defs.runs import SOURCE_TAG, wrap_step
from platform_core.source import AnySource, Mode, Request
from platform_core.sync.audit import audit_partitions, select_audit_days
from platform_core.sync.commits import commit_outcomes
from platform_core.text import pluralize

GRACE_SECONDS = 120  # the step enforces the run's limit itself; Dagster's monitor is for a step that hangs
AUDIT_TAG = "cove/audit"


class AuditConfig(dg.Config):
    all_days: bool = Field(False, description="Audit every stored day, not only today's share of them.")


def build_daily_job(source: AnySource, assets: dg.AssetsDefinition) -> Any:
    """Return the `<source>_days` job, which materializes `assets`."""
    return dg.define_asset_job(
        f"{source.name}_days",
        selection=[assets],
        description=f"Syncs the daily partitions of {source.title}.",
        run_tags={
            SOURCE_TAG: source.name,
            MAX_RUNTIME_TAG: round(source.settings.timeouts.run + GRACE_SECONDS),
        },
    )


def build_audit_job(
    source: AnySource, create_source: SourceFactory, resource_keys: set[str]
) -> dg.JobDefinition:
    """Return the `<source>_audit` job, which fails corrupt partitions, so that self-repair refetches them."""

    @dg.op(name=f"audit_{source.name}", required_resource_keys=resource_keys, pool=source.name)
    def audit_checksums(context: dg.OpExecutionContext, config: AuditConfig) -> None:
        with wrap_step(source.name, context):
            _audit_source(context, create_source(context.resources), config)

    @dg.job(
        name=f"{source.name}_audit",
        description=f"Compares the stored files of {source.title} with their checksums.",
        run_tags={SOURCE_TAG: source.name, AUDIT_TAG: "true"},
    )
    def audit_job() -> None:
        audit_checksums()

    return audit_job


def _audit_source(context: dg.OpExecutionContext, source: AnySource, config: AuditConfig) -> None:
    now, ledgers = datetime.now(UTC), source.ledgers()
    days = sorted(set().union(*ledgers.values()))
    if not config.all_days:
        repair = source.settings.repair
        days = select_audit_days(
            days, source.settings.get_today(now), repair.days_per_tick, repair.audit_period_days
        )
    failures = [
        outcome
        for outcome in audit_partitions(source.store, ledgers, days, verify_checksums=True)
        if outcome.problem
    ]
    commit_outcomes(source, failures, Request(days, Mode.UPDATE, now, ledgers))
    for failure in failures:
        for evaluation in events.iter_check_evaluations(
            source, [source.landing_check], [failure], context.instance
        ):
            context.instance.report_runless_asset_event(evaluation)
    corrupt_days = format_days(failure.day for failure in failures) or "none"
    context.log.info(f"Audited {pluralize(len(days), 'day')}. Corrupt: {corrupt_days}.")
