"""A dataset's calendar, one month per row. Consecutive days with the same status are drawn as one shape."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby

from platform_core.ledger import Entries, State
from platform_core.source import AnySource
from platform_core.sync.calendar import build_calendar

WARNING, OFF_SEASON = "warning", "off-season"
DAY_STATUSES = (*State, WARNING, OFF_SEASON)


@dataclass(frozen=True)
class DaySpan:
    """Consecutive days of one month with the same status."""

    status: str
    first: date
    last: date


@dataclass(frozen=True)
class Year:
    number: int
    spans: list[DaySpan]
    counts: dict[str, int]


@dataclass(frozen=True)
class Calendar:
    dataset: str
    statuses: dict[date, str]

    @classmethod
    def from_entries(cls, source: AnySource, dataset: str, entries: Entries, now: datetime) -> "Calendar":
        def get_status(day: date, state: State) -> str:
            if state == State.MISSING and not source.expects_data(day):
                return OFF_SEASON
            return WARNING if state == State.COMPLETE and entries[day].failed_checks else state

        return cls(
            dataset,
            {day: get_status(day, state) for day, state in build_calendar(source, entries, now).items()},
        )

    @property
    def counts(self) -> dict[str, int]:
        return _count_statuses(self.statuses.values())

    @property
    def years(self) -> list[Year]:
        """The latest first."""
        by_year = groupby(self.statuses.items(), lambda item: item[0].year)
        return [_build_year(number, dict(statuses)) for number, statuses in by_year][::-1]


def _build_year(number: int, statuses: Mapping[date, str]) -> Year:
    spans = []
    for (_, status), group in groupby(statuses, lambda day: (day.month, statuses[day])):
        days = list(group)
        spans.append(DaySpan(status, days[0], days[-1]))
    return Year(number, spans, _count_statuses(statuses.values()))


def _count_statuses(statuses: Iterable[str]) -> dict[str, int]:
    counts = Counter(statuses)
    return {status: counts[status] for status in DAY_STATUSES if counts[status]}
