"""A source's daily partitions."""

import dagster as dg

from platform_core.days import DAYS_PER_RUN
from platform_core.source import AnySource

BACKFILL_POLICY = dg.BackfillPolicy.multi_run(DAYS_PER_RUN)


def build_daily_partitions(source: AnySource) -> dg.DailyPartitionsDefinition:
    """Return the partitions of `source`, including today, whose data may already be available."""
    settings = source.settings
    return dg.DailyPartitionsDefinition(str(settings.first_day), timezone=settings.timezone, end_offset=1)
