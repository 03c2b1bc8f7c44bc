"""The rows of dbt's Python models: `sst_platform.heatwaves` per region and product."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyRelation

from platform_core.text import pluralize
from sst_platform import heatwaves
from sst_platform.heatwaves.seasons import MIN_YEARS

Years = tuple[int, int]


def _declare_columns(data_type: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, data_type) for name in names.split()]


# Declared, so that a table with no rows has the same columns and types as one with many.
_SERIES = _declare_columns(pa.string(), "region product")
_BASELINE = _declare_columns(pa.int64(), "baseline_start_year baseline_end_year")
_OUTDATED = ("is_outdated", pa.bool_())
BASELINES = [
    *_SERIES,
    *_declare_columns(pa.date32(), "first_date last_date"),
    *_declare_columns(pa.int64(), "requested_start_year requested_end_year"),
    *_BASELINE,
    ("is_sufficient", pa.bool_()),
    ("reason", pa.string()),
    _OUTDATED,
    ("outdated_definition", pa.string()),
    ("excluded_days", pa.int64()),
]
CLIMATOLOGY = [
    *_SERIES,
    ("month_day", pa.string()),
    *_declare_columns(pa.float64(), "climatology_degc warm_threshold_degc cold_threshold_degc"),
    *_BASELINE,
    _OUTDATED,
]
EVENTS = [
    *_SERIES,
    *_declare_columns(pa.date32(), "start_date peak_date end_date"),
    ("duration_days", pa.int64()),
    ("category", pa.string()),
    *_declare_columns(pa.float64(), "intensity_max_degc intensity_mean_degc intensity_cumulative_degc_days"),
    *_declare_columns(
        pa.float64(), "intensity_std_degc peak_temperature_degc onset_degc_per_day decline_degc_per_day"
    ),
    *_declare_columns(pa.int64(), "moderate_days strong_days severe_days extreme_days missing_days"),
    ("is_ongoing", pa.bool_()),
    *_BASELINE,
    _OUTDATED,
]


@dataclass(frozen=True)
class _Series:
    """A region's days of one product and one definition."""

    mean_degc: pd.Series
    years: Years
    outdated_definition: str | None
    is_outdated: bool
    excluded_dates: pd.DatetimeIndex  # the region's and product's days of other definitions
    climatology: pd.DataFrame | heatwaves.ShortBaseline


def compute_baselines(daily: DuckDBPyRelation, settings: DuckDBPyRelation) -> pa.Table:
    """Return the rows of `sst.baselines` for the series in `daily` and the baseline in `settings`."""
    return _map_series(daily, settings, _describe_baseline, BASELINES)


def compute_climatology(daily: DuckDBPyRelation, settings: DuckDBPyRelation) -> pa.Table:
    """Return the rows of `sst.climatology` for the series in `daily` and the baseline in `settings`."""
    return _map_series(daily, settings, _get_climatology, CLIMATOLOGY)


def detect_heatwaves(daily: DuckDBPyRelation, settings: DuckDBPyRelation) -> pa.Table:
    """Return the rows of `sst.heatwaves` for the series in `daily` and the baseline in `settings`."""
    return _map_series(daily, settings, partial(_detect_events, cold=False), EVENTS)


def detect_cold_spells(daily: DuckDBPyRelation, settings: DuckDBPyRelation) -> pa.Table:
    """Return the rows of `sst.cold_spells` for the series in `daily` and the baseline in `settings`."""
    return _map_series(daily, settings, partial(_detect_events, cold=True), EVENTS)


def _get_climatology(series: _Series) -> pd.DataFrame | None:
    return series.climatology.reset_index() if isinstance(series.climatology, pd.DataFrame) else None


def _detect_events(series: _Series, *, cold: bool) -> pd.DataFrame | None:
    if isinstance(series.climatology, heatwaves.ShortBaseline):
        return None  # sst.baselines gives the reason
    # `end` is a reserved word in SQL.
    names = {name: f"{name}_date" for name in ("start", "peak", "end")}
    events = heatwaves.detect(series.mean_degc, series.years, cold=cold).rename(columns=names)
    # Later days of another definition may show that the last event has ended.
    has_later_days = bool((series.excluded_dates > series.mean_degc.index.max()).any())
    return events.assign(is_ongoing=events["is_ongoing"] & (not has_later_days))


def _describe_baseline(series: _Series) -> pd.DataFrame:
    dates, (first_year, last_year) = series.mean_degc.index, series.years
    used_years, reasons = dict.fromkeys(name for name, _ in _BASELINE), []
    if isinstance(series.climatology, pd.DataFrame):
        used_years = dict(series.climatology[list(used_years)].iloc[0])
    else:
        command = _format_sync_command(f"{first_year}-01-01", f"{last_year}-12-31")
        remediation = f"Run {command}, or set warehouse.baseline to years that the source covers."
        if last_year - first_year + 1 < MIN_YEARS:
            remediation = "Set warehouse.baseline to more years."
        reasons += [series.climatology.args[0], remediation]
    if not series.excluded_dates.empty:
        all_dates = dates.union(series.excluded_dates)
        command = _format_sync_command(f"{all_dates.min():%Y-%m-%d}", f"{all_dates.max():%Y-%m-%d}")
        reasons.append(
            f"The series excludes {pluralize(len(series.excluded_dates), 'day')} of another outline, "
            f"ice_threshold or version of the statistics; {command} gives all days the current one."
        )
    row = {
        "first_date": dates.min(),
        "last_date": dates.max(),
        "requested_start_year": first_year,
        "requested_end_year": last_year,
        **used_years,
        "is_sufficient": isinstance(series.climatology, pd.DataFrame),
        "reason": " ".join(reasons) or None,
        "outdated_definition": series.outdated_definition,
        "excluded_days": len(series.excluded_dates),
    }
    return pd.DataFrame([row])


def _format_sync_command(first_day: str, last_day: str) -> str:
    return f"`cove sst sync --from {first_day} --to {last_day}`"


def _select_series(days: pd.DataFrame, years: Years) -> _Series:
    """Keep one definition: the current one, unless only an outdated one covers the baseline."""
    definitions = days["outdated_definition"].astype("string").fillna("")  # the current one sorts first
    candidates = []
    for definition, mean_degc in days["mean_degc"].groupby(definitions.to_numpy()):
        excluded_dates = days.index.difference(mean_degc.index)
        is_outdated = bool(days["is_outdated"][definitions == definition].any())
        build_series = partial(_Series, mean_degc, years, definition or None, is_outdated, excluded_dates)
        try:
            return build_series(heatwaves.climatology(mean_degc, years))
        except heatwaves.ShortBaseline as error:
            candidates.append(build_series(error))
    return candidates[0]


def _map_series(
    daily: DuckDBPyRelation,
    settings: DuckDBPyRelation,
    build_rows: Callable[[_Series], pd.DataFrame | None],
    columns: list[tuple[str, pa.DataType]],
) -> pa.Table:
    [years] = settings.select("baseline_start, baseline_end").fetchall()
    schema = pa.schema(columns)
    input_columns = "region, product, date, mean_degc, is_outdated, outdated_definition"
    all_days = daily.select(input_columns).df().set_index("date")

    def iter_tables() -> Iterator[pa.Table]:
        yield schema.empty_table()
        for (region, product), days in all_days.groupby(["region", "product"]):
            series = _select_series(days, years)
            if (rows := build_rows(series)) is not None:
                rows = rows.assign(region=region, product=product, is_outdated=series.is_outdated)
                yield pa.Table.from_pandas(rows[schema.names], preserve_index=False).cast(schema)

    return pa.concat_tables(iter_tables())
