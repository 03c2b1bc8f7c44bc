"""Computes the day-of-year climatology of a series, and its daily anomalies."""

import math

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sst_platform.heatwaves.series import to_daily_series

DEFAULT_BASELINE = (1982, 2011)
MIN_YEARS = 3
# A short baseline inflates events: on OISST, five years gave 137 heatwave days where twenty gave 98.
MIN_COVERAGE_PERCENT = 80
POOLED_DAYS = 11
SMOOTHED_DAYS = 31
LEAP_DAY_INDEX = 59
CALENDAR = pd.Index(pd.date_range("2000-01-01", "2000-12-31").strftime("%m-%d"), name="month_day")
STATISTICS = ["climatology_degc", "warm_threshold_degc", "cold_threshold_degc"]


class ShortBaseline(ValueError):
    """The series has too little data in the baseline to compute a climatology."""

    def __str__(self) -> str:
        return f"{self.args[0]} Pass a longer series, or a `baseline` that it covers."


def climatology(series: pd.Series, baseline: tuple[int, int] = DEFAULT_BASELINE) -> pd.DataFrame:
    """Return the mean and the 90th and 10th percentiles of `series`, in °C, for 366 `month_day`s.

    A day observed in under 80 % of the years of `baseline`, as under winter ice, has nulls. Raises
    `ShortBaseline` if `series` covers too few of those years, and ValueError if it is invalid.
    """
    return _compute_climatology(to_daily_series(series), baseline)


def anomalies(series: pd.Series, baseline: tuple[int, int] = DEFAULT_BASELINE) -> pd.DataFrame:
    """Return a row for each `date` that `series` spans, with its anomaly and climatology over `baseline`.

    Raises the same errors as `climatology`.
    """
    daily = to_daily_series(series)
    days = _compute_climatology(daily, baseline).iloc[_get_calendar_index(daily.index)].set_axis(daily.index)
    days.insert(0, "temperature_degc", daily)
    days.insert(1, "anomaly_degc", daily - days["climatology_degc"])
    return days


def _get_calendar_index(dates: pd.DatetimeIndex) -> NDArray[np.int_]:
    """Return each date's index in a leap year, so that 1 March has the same index in every year."""
    day = dates.day_of_year.to_numpy() - 1
    return np.asarray(day + (~dates.is_leap_year & (day >= LEAP_DAY_INDEX)))


def _compute_climatology(daily: pd.Series, baseline: tuple[int, int]) -> pd.DataFrame:
    first_year, last_year = baseline
    if first_year > last_year:
        raise ValueError(f"The baseline {first_year}-{last_year} ends before it starts.")
    is_in_baseline = (daily.index.year >= first_year) & (daily.index.year <= last_year)
    required_years = max(MIN_YEARS, math.ceil((last_year - first_year + 1) * MIN_COVERAGE_PERCENT / 100))
    requirement = (
        f"Heatwaves need {required_years} years of data in the baseline {first_year}-{last_year} "
        f"({MIN_COVERAGE_PERCENT} % of its years, and at least {MIN_YEARS})"
    )
    if not is_in_baseline.any():
        raise ShortBaseline(f"{requirement}; the series has 0.")

    # A window may reach outside the baseline, as in the reference implementation.
    padded = np.pad(daily.to_numpy(), POOLED_DAYS // 2, constant_values=np.nan)
    dates = daily.index[is_in_baseline]
    samples = np.full((len(CALENDAR), dates[-1].year - dates[0].year + 1, POOLED_DAYS), np.nan)
    samples[_get_calendar_index(dates), dates.year - dates[0].year] = sliding_window_view(
        padded, POOLED_DAYS
    )[is_in_baseline]

    years_observed = (np.isfinite(samples).sum(axis=2) > POOLED_DAYS // 2).sum(axis=1)
    years_observed[LEAP_DAY_INDEX] = years_observed[LEAP_DAY_INDEX - 1]
    samples[LEAP_DAY_INDEX] = samples[LEAP_DAY_INDEX - 1]  # replaced below by the mean of its neighbours
    # A season that is frozen in most years does not count against the coverage.
    in_season = years_observed[years_observed >= years_observed.max() / 2]
    if (covered_years := in_season.mean()) < required_years:
        raise ShortBaseline(f"{requirement}; the series has {math.floor(covered_years * 10) / 10:g}.")
    has_coverage = years_observed >= required_years
    pooled_samples = samples[has_coverage].reshape(has_coverage.sum(), -1)
    statistics = np.full((len(STATISTICS), len(CALENDAR)), np.nan)
    statistics[:, has_coverage] = [
        np.nanmean(pooled_samples, axis=1),
        *np.nanpercentile(pooled_samples, [90, 10], axis=1),
    ]
    statistics[:, LEAP_DAY_INDEX] = (
        statistics[:, LEAP_DAY_INDEX - 1] + statistics[:, LEAP_DAY_INDEX + 1]
    ) / 2

    observed_years = daily[is_in_baseline].dropna().index.year
    table = pd.DataFrame(_smooth_circular(statistics).T, index=CALENDAR, columns=STATISTICS)
    return table.assign(baseline_start_year=observed_years[0], baseline_end_year=observed_years[-1])


def _smooth_circular(statistics: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a circular running mean. NaN days stay NaN, and do not propagate to their neighbours."""
    wrapped = np.pad(statistics, [(0, 0), (SMOOTHED_DAYS // 2,) * 2], mode="wrap")
    is_finite = np.isfinite(statistics)
    smoothed = statistics.copy()
    smoothed[is_finite] = np.nanmean(sliding_window_view(wrapped, SMOOTHED_DAYS, axis=1)[is_finite], axis=1)
    return smoothed
