"""Heatwaves agree with the reference implementations, and handle ice, gaps and leap years."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sst_platform.heatwaves import ShortBaseline, anomalies, climatology, detect

BASELINE = (2003, 2012)
MEASURES = {
    "intensity_max": "intensity_max_degc",
    "intensity_mean": "intensity_mean_degc",
    "intensity_cumulative": "intensity_cumulative_degc_days",
    "intensity_var": "intensity_std_degc",
    "intensity_max_abs": "peak_temperature_degc",
    "rate_onset": "onset_degc_per_day",
    "rate_decline": "decline_degc_per_day",
    "duration": "duration_days",
    **{f"duration_{name}": f"{name}_days" for name in ("moderate", "strong", "severe", "extreme")},
}


@pytest.fixture
def western_australia_series(recordings):
    return pd.read_csv(recordings / "sst/heatwaves/sst_WA.csv", index_col="date", parse_dates=True)["sst_c"]


def make_lake_series():
    """A noisy seasonal baseline, then a year 2014 that lies exactly on the climatology."""
    dates = pd.date_range("2003-01-01", "2014-12-31")
    noise = np.random.default_rng(0).normal(0, 0.5, len(dates))
    series = pd.Series(10 - 8 * np.cos(dates.day_of_year / 58.1) + noise, index=dates)
    series.loc["2014"] = anomalies(series, BASELINE)["climatology_degc"].loc["2014"]
    return series


def detect_2014_events(series, **options):
    events = detect(series, BASELINE, **options)
    return events[events.end >= "2014-01-01"].reset_index(drop=True)


@pytest.mark.parametrize(
    ("name", "start_date", "baseline", "cold"),
    [
        ("base1982-2011", None, (1982, 2011), False),
        ("base1983-2012", None, (1983, 2012), False),
        ("cold_base1982-2011", None, (1982, 2011), True),
        ("from20020601_base2003-2014", "2002-06-01", (2003, 2014), False),
    ],
)
def test_reproduces_marineheatwaves(recordings, western_australia_series, name, start_date, baseline, cold):
    series = western_australia_series.loc[start_date:]
    expected = pd.read_csv(recordings / f"sst/heatwaves/sst_WA.events.{name}.csv")
    events = detect(series, baseline, cold=cold)
    for date_column in ("start", "peak", "end"):
        assert events[date_column].dt.strftime("%F").tolist() == expected[f"date_{date_column}"].tolist()
    assert events.category.tolist() == expected.category.tolist()
    for reference_column, column in MEASURES.items():
        np.testing.assert_allclose(events[column], expected[reference_column], atol=1e-5, err_msg=column)

    expected_climatology = pd.read_csv(
        recordings / f"sst/heatwaves/sst_WA.clim.{name}.csv", index_col="month_day"
    )
    actual_climatology = climatology(series, baseline).loc[expected_climatology.index]
    threshold = "cold_threshold_degc" if cold else "warm_threshold_degc"
    np.testing.assert_allclose(
        actual_climatology[["climatology_degc", threshold]], expected_climatology, atol=1e-5
    )


def test_matches_events_in_heatwaver_manual(recordings, western_australia_series):
    for row in pd.read_csv(recordings / "sst/heatwaves/heatwaveR_published_sst_WA.csv").itertuples():
        baseline = tuple(map(int, row.baseline.split("-")))
        event = detect(western_australia_series, baseline).set_index("start").loc[row.date_start]
        assert (f"{event.peak:%F}", event.duration_days) == (row.date_peak, row.duration)
        assert event.intensity_max_degc == pytest.approx(row.intensity_max, abs=1e-3)


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 8), st.integers(1, 4)), max_size=12), st.booleans())
def test_long_runs_are_events_and_merge_across_short_gaps(pattern, cold):
    series, day, expected = make_lake_series(), pd.Timestamp("2014-02-20"), []
    for length, gap in pattern:
        last = day + pd.Timedelta(days=length - 1)
        series.loc[day:last] += -5 if cold else 5
        if length >= 5:
            is_adjacent = expected and (day - expected[-1][1]).days <= 3
            expected.append((expected.pop()[0] if is_adjacent else day, last))
        day = last + pd.Timedelta(days=gap + 1)
    events = detect_2014_events(series, cold=cold)
    assert list(zip(events.start, events.end, strict=True)) == expected
    np.testing.assert_allclose(events.intensity_max_degc, -5 if cold else 5)


@pytest.mark.parametrize(("value", "cold"), list(itertools.product([-1.8, 0.1, 23.7], [False, True])))
def test_constant_series_has_no_events(value, cold):
    events = detect(pd.Series(value, index=make_lake_series().index), BASELINE, cold=cold)
    assert events.empty
    assert events.dtypes.equals(detect(make_lake_series() + np.arange(4383) / 500, BASELINE).dtypes)


def test_event_with_zero_threshold_distance_has_no_category():
    series = pd.Series(-1.8, index=make_lake_series().index)
    series.loc["2008-07-01":"2008-07-06"] = -1.0
    (event,) = detect(series, BASELINE).itertuples()
    assert (f"{event.start:%F}", event.duration_days) == ("2008-07-01", 6)
    assert pd.isna(event.category)


def test_frozen_months_have_null_climatology_and_do_not_affect_summer():
    series = make_lake_series()
    series.loc["2014-07-01":"2014-07-10"] += 5
    frozen = series.mask((series.index.month == 2) & (series.index.year < 2014))
    frozen.loc["2014-02-05":"2014-02-20"] += 5
    null_days = climatology(frozen, BASELINE).query("climatology_degc.isna()").index
    assert null_days.tolist() == [f"02-{day:02}" for day in range(1, 30)]
    pd.testing.assert_frame_equal(detect_2014_events(frozen), detect_2014_events(series))
    assert len(detect_2014_events(frozen)) == 1


def test_missing_dates_count_toward_duration_but_not_intensity():
    series = make_lake_series()
    series.loc["2014-07-01":"2014-07-12"] += 5
    series.loc["2014-09-01":"2014-09-07"] += 5
    (event,) = detect_2014_events(
        series.drop(pd.to_datetime(["2014-07-06", "2014-07-07", "2014-09-04"]))
    ).itertuples()
    assert (event.duration_days, event.missing_days) == (12, 2)
    assert (event.intensity_mean_degc, event.intensity_cumulative_degc_days) == pytest.approx((5, 50))


def test_event_on_last_day_is_ongoing_with_null_decline_rate():
    series = make_lake_series()
    series.iloc[-6:] += 5
    (event,) = detect_2014_events(series).itertuples()
    assert event.is_ongoing
    assert np.isnan(event.decline_degc_per_day)


def test_march_1_has_same_climatology_in_every_year():
    actual_climatology = anomalies(make_lake_series(), BASELINE)["climatology_degc"]
    assert actual_climatology["2011-03-01"] == actual_climatology["2012-03-01"]
    assert (
        actual_climatology["2012-02-28"] < actual_climatology["2012-02-29"] < actual_climatology["2012-03-01"]
    )


def test_events_do_not_depend_on_index_type_or_order():
    series = make_lake_series()
    series.loc["2014-07-01":"2014-07-10"] += 5
    timestamps = (series.index + pd.Timedelta(hours=9)).tz_localize("UTC")
    for dates in (timestamps, series.index.date, series.index.strftime("%F")):
        events = detect(series.set_axis(dates).iloc[::-1].astype("Float64"), BASELINE)
        pd.testing.assert_frame_equal(events, detect(series, BASELINE), check_dtype=False)


def test_climatology_reports_observed_baseline_years():
    years = climatology(make_lake_series(), (2002, 2011))[["baseline_start_year", "baseline_end_year"]]
    assert years.drop_duplicates().to_numpy().tolist() == [[2003, 2011]]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sets(st.integers(2003, 2012), min_size=5), st.integers(0, 4))
def test_baseline_requires_80_percent_of_its_years(years, frozen_month_count):
    series = make_lake_series()
    is_kept = series.index.year.isin(years) & ~series.index.month.isin(range(3, 3 + frozen_month_count))
    if len(years) >= 8:
        assert climatology(series[is_kept], BASELINE).climatology_degc.notna()["09-01"]
    else:
        with pytest.raises(ShortBaseline, match=f"need 8 years .* has {len(years)}. Pass a longer series"):
            climatology(series[is_kept], BASELINE)


def test_season_observed_in_few_years_has_no_climatology():
    series = make_lake_series()
    has_value = climatology(
        series.mask((series.index.month == 3) & (series.index.year > 2005)), BASELINE
    ).notna()
    assert has_value.climatology_degc[["03-15", "07-15"]].tolist() == [False, True]


@pytest.mark.parametrize("date_format", ["%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT09:00:00Z"])
def test_unambiguous_text_is_parsed(date_format):
    series = make_lake_series()
    as_text = series.astype(str).set_axis(series.index.strftime(date_format))
    pd.testing.assert_frame_equal(climatology(as_text, BASELINE), climatology(series, BASELINE))


def set_value(value):
    return lambda series: series.mask(series.index == "2004-05-06", value)


def format_index(date_format):
    return lambda series: series.set_axis(series.index.strftime(date_format))


@pytest.mark.parametrize(
    ("corrupt", "error", "message"),
    [
        (lambda series: series.loc["2010":], ShortBaseline, "8 years .* 2003-2012 .* the series has 3"),
        (lambda series: series.loc["2005-12":], ShortBaseline, "the series has 7"),
        (lambda series: series[series.index.year.isin([2003, 2012])], ShortBaseline, "has 2"),
        (lambda series: series * np.nan, ShortBaseline, "has 0"),
        (lambda series: pd.Series([], dtype=float), ShortBaseline, "has 0"),
        (
            lambda series: pd.concat([series, series.iloc[[3]].shift(9, "h")]),
            ValueError,
            "one value for 2003-01-04",
        ),
        (set_value(np.inf), ValueError, "infinite value on 2004-05-06"),
        *(
            (set_value(value), ValueError, "2004-05-06.* fill value")
            for value in (-999, -9, 99.9, -327.68, 9.97e36)
        ),
        *((set_value(value), ValueError, "2004-05-06, which is not a number") for value in ("n/a", "12,5")),
        (lambda series: series + 273.15, ValueError, "subtract 273.15"),
        (lambda series: series * 1.8 + 32, ValueError, "Fahrenheit"),
        (lambda series: series > 10, ValueError, "not bool values"),
        (lambda series: series.to_frame(), TypeError, "select one column"),
        (lambda series: series.reset_index(drop=True), ValueError, "indexed by date"),
        *(
            (format_index(date_format), ValueError, "ambiguous")
            for date_format in ("%d/%m/%Y", "%m-%d-%Y", "%d.%m.%y")
        ),
    ],
)
def test_unusable_series_is_rejected_with_the_cause(corrupt, error, message):
    for function in (detect, climatology, anomalies):
        with pytest.raises(error, match=message):
            function(corrupt(make_lake_series()), BASELINE)
