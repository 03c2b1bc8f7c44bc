"""Validates a caller's temperature series, and gives it one value for each calendar date."""

import re
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Wider than the valid range of GHRSST, -3 to 45 °C, so that anomalies pass. Both limits are exclusive, and
# reject kelvin and the usual fill values: -9, -99, -999, 99, 9999, -32768, -327.68 and 9.97e36.
MIN_DEGC, MAX_DEGC = -9.0, 50.0
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d{1,2}\1\d{1,2}([T ].*)?|\d{8}")
_MONTH_NAME = re.compile(
    r"(?=.*\b\d{4}\b).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*", re.IGNORECASE
)


def to_daily_series(series: pd.Series) -> pd.Series:
    """Return `series` as one float per calendar date, with NaN for gaps.

    Raises TypeError if it is not a Series, and ValueError if its dates or temperatures are invalid.
    """
    if not isinstance(series, pd.Series):
        raise TypeError(
            f"The series must be a pandas Series, not {type(series).__name__}; select one column."
        )
    dates = _parse_dates(series.index)
    values = _parse_temperatures(series, dates)
    return pd.Series(values, index=dates).sort_index().asfreq("D").rename_axis("date")


def _parse_dates(index: pd.Index) -> pd.DatetimeIndex:
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if not isinstance(index, pd.DatetimeIndex):
        for label in index.to_flat_index().dropna():
            if not isinstance(label, str | date | np.datetime64):
                raise ValueError(f"The series must be indexed by date, not by values such as {label}.")
            # pandas would read 01/02/2003 month first and 13/02/2003 day first, in one index.
            if isinstance(label, str) and not any(
                pattern.fullmatch(label.strip()) for pattern in (_YEAR_FIRST, _MONTH_NAME)
            ):
                raise ValueError(
                    f"The index has the text {label!r}, whose order of day, month and year is ambiguous. "
                    'Convert it first, as in pd.to_datetime(series.index, format="%d/%m/%Y").'
                )
        if index.inferred_type == "string" and index.str.fullmatch(r"\d{4}[-/.].*").all():
            index = pd.to_datetime(index, format="ISO8601")  # never year, day, month
    dates = pd.DatetimeIndex(index).tz_localize(None).normalize()
    if dates.hasnans:
        raise ValueError("The series has a value with no date.")
    if dates.has_duplicates:
        raise ValueError(f"The series has more than one value for {dates[dates.duplicated()][0]:%Y-%m-%d}.")
    return dates


def _parse_temperatures(series: pd.Series, dates: pd.DatetimeIndex) -> NDArray[np.float64]:
    if series.dtype.kind in "bcmM":
        raise ValueError(f"The series must contain temperatures in °C, not {series.dtype} values.")
    values: NDArray[np.float64] = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    if (is_text := np.isnan(values) & series.notna().to_numpy()).any():
        raise ValueError(
            f"The series has {series[is_text].iloc[0]!r} on {dates[is_text][0]:%Y-%m-%d}, which is not a "
            "number. Use NaN for a missing day, and a point as the decimal separator."
        )
    if np.isinf(values).any():
        raise ValueError(f"The series has an infinite value on {dates[np.isinf(values)][0]:%Y-%m-%d}.")
    if (is_invalid := (values <= MIN_DEGC) | (values >= MAX_DEGC)).any():
        value, median = values[is_invalid][0], np.nanmedian(values)
        remediation = f"If it is a fill value, replace it with NaN: series.mask(series == {value!s})."
        if 260 < median < 320 and 260 < value < 320:
            remediation = "If the series is in kelvin, subtract 273.15."
        elif median > 32 and MAX_DEGC <= value < 99:
            remediation = "If the series is in Fahrenheit, convert it: (series - 32) / 1.8."
        raise ValueError(
            f"The series has {value:g} on {dates[is_invalid][0]:%Y-%m-%d}, which is not a water temperature "
            f"between {MIN_DEGC:g} and {MAX_DEGC:g} °C. {remediation}"
        )
    return values
