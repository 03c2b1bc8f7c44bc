"""Detects and measures runs of days that exceed the seasonal threshold."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sst_platform.heatwaves.seasons import DEFAULT_BASELINE, anomalies

MIN_DAYS = 5
MAX_GAP_DAYS = 2
CATEGORIES = {1: "Moderate", 2: "Strong", 3: "Severe", 4: "Extreme"}
# Far below any product's precision (0.001 °C). Without it, a flat series exceeds its own rounded mean.
TOLERANCE_DEGC = 1e-6


def detect(
    series: pd.Series, baseline: tuple[int, int] = DEFAULT_BASELINE, *, cold: bool = False
) -> pd.DataFrame:
    """Return a row for each marine heatwave in `series` (°C by date), or with `cold`, each cold spell.

    Intensities are relative to the climatology, so a cold spell's are negative. Raises `ShortBaseline` if
    `series` covers under 80 % of `baseline`, an inclusive range of years, and ValueError if it is invalid.
    """
    days = anomalies(series, baseline).reset_index()
    # A cold spell is detected as a heatwave with the sign inverted.
    sign, threshold = (-1, days["cold_threshold_degc"]) if cold else (1, days["warm_threshold_degc"])
    intensity = sign * days["anomaly_degc"]
    threshold_distance = sign * (threshold - days["climatology_degc"])
    # Near ice the threshold can fall below the mean, and the category is then undefined.
    starts, ends = _find_runs((intensity - threshold_distance.clip(lower=0) > TOLERANCE_DEGC).to_numpy())
    level = np.floor(intensity / threshold_distance.where(threshold_distance > TOLERANCE_DEGC)).clip(
        upper=max(CATEGORIES)
    )

    durations = ends - starts + 1
    event_index = np.repeat(np.arange(len(starts)), durations)
    rows = starts[event_index] + np.arange(len(event_index)) - (durations.cumsum() - durations)[event_index]
    by_event = intensity.iloc[rows].groupby(event_index)
    peaks = by_event.idxmax().to_numpy(dtype=int)
    levels = level.iloc[rows]

    def select_rows(column: pd.Series, indexes: NDArray[np.int_]) -> pd.Series:
        return column.iloc[indexes].reset_index(drop=True)

    # An event begins half a day before its first day, and ends half a day after its last.
    onset_degc = select_rows(intensity, peaks) - select_rows(intensity + intensity.shift(1), starts) / 2
    decline_degc = select_rows(intensity, peaks) - select_rows(intensity + intensity.shift(-1), ends) / 2
    return pd.DataFrame(
        {
            "start": select_rows(days["date"], starts),
            "peak": select_rows(days["date"], peaks),
            "end": select_rows(days["date"], ends),
            "duration_days": durations,
            "intensity_max_degc": select_rows(days["anomaly_degc"], peaks),
            "category": levels.groupby(event_index).max().map(CATEGORIES).astype("string"),
            "intensity_mean_degc": sign * by_event.mean(),
            "intensity_cumulative_degc_days": sign * by_event.sum(),
            "intensity_std_degc": by_event.std(ddof=0),
            "peak_temperature_degc": select_rows(days["temperature_degc"], peaks),
            "onset_degc_per_day": onset_degc / (peaks - starts + 0.5),
            "decline_degc_per_day": decline_degc / (ends - peaks + 0.5),
            **{
                f"{name.lower()}_days": (levels == number).groupby(event_index).sum()
                for number, name in CATEGORIES.items()
            },
            "missing_days": durations - by_event.count(),
            "is_ongoing": ends == len(days) - 1,
            "baseline_start_year": select_rows(days["baseline_start_year"], starts),
            "baseline_end_year": select_rows(days["baseline_end_year"], starts),
        }
    ).reset_index(drop=True)


def _find_runs(exceeds_threshold: NDArray[np.bool_]) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """Return the events' first and last indexes. Short runs are dropped before adjacent runs are merged."""
    starts, stops = np.flatnonzero(np.diff(exceeds_threshold, prepend=False, append=False)).reshape(-1, 2).T
    is_long_enough = stops - starts >= MIN_DAYS
    starts, stops = starts[is_long_enough], stops[is_long_enough]
    joined = np.flatnonzero(starts[1:] - stops[:-1] <= MAX_GAP_DAYS)
    return np.delete(starts, joined + 1), np.delete(stops, joined) - 1
