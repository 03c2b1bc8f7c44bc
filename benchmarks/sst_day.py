"""Publishes days sequentially, from listing to commit, and prints the median seconds per day.

python -m benchmarks.sst_day FIRST_DAY LAST_DAY
"""

import sys
from datetime import UTC, date, datetime

from benchmarks.timing import measure_median_seconds
from platform_core.days import list_days
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from sst_platform.source import SstSource

source, days = SstSource.from_settings(), list_days(*map(date.fromisoformat, sys.argv[1:]))


def publish_next_day() -> None:
    [[outcome]] = publish_days(source, [days.pop(0)], Mode.UPDATE, datetime.now(UTC))
    assert outcome.changed, outcome.problem


print(measure_median_seconds(publish_next_day, len(days)))
