"""Parsing, validation and grouping of dates."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platform_core.days import group_date_ranges, list_days, parse_day, validate_day_range
from platform_core.errors import UsageError

TODAY = date(2025, 6, 1)


@given(st.dates(date(1901, 1, 1), date(2099, 1, 1)))
def test_parse_day_accepts_every_format(day):
    for date_format in ("%Y-%m-%d", " %Y/%m/%d ", "%B %d %Y", "%b %d, %Y", "%d %b %Y", "%Y%m%d", "%m/%d/%Y"):
        assert parse_day(day.strftime(date_format), TODAY, month_first=True) == day


@pytest.mark.parametrize("text", ["05/06/2025", "2025-02-30", "May 2025", "17", "", "2025517", "5/17/25"])
def test_parse_day_rejects_invalid_or_ambiguous_text(text):
    with pytest.raises(UsageError, match="write it as"):
        parse_day(text, TODAY)


@pytest.mark.parametrize(
    ("first", "last", "cause"), [(0, -1, "reversed"), (-99, 0, "before"), (1, 2, "future")]
)
def test_invalid_range_error_names_cause(first, last, cause):
    with pytest.raises(UsageError, match=cause):
        validate_day_range(
            TODAY + timedelta(first), TODAY + timedelta(last), earliest=date(2025, 5, 1), today=TODAY
        )


@given(st.sets(st.dates(date(2024, 1, 1), date(2024, 3, 1))), st.integers(1, 9))
def test_date_ranges_cover_exactly_the_input_days(days, max_days):
    ranges = [list_days(*date_range) for date_range in group_date_ranges(days, max_days=max_days)]
    assert [day for date_range in ranges for day in date_range] == sorted(days)
    assert all(len(date_range) <= max_days for date_range in ranges)
