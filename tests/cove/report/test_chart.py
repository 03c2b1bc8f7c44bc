"""The temperature charts, read back from their SVG."""

import re
from datetime import date, timedelta
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cove.report.chart import MAX_LABELS, plot_days, render_anomaly_chart, render_daily_chart

FIRST = date(2024, 2, 27)


def make_rows(means, preliminary=(), climatology=None):
    baseline = {
        "climatology_degc": climatology,
        "warm_threshold_degc": climatology and climatology + 1,
        "cold_threshold_degc": climatology and climatology - 1,
    }
    return [
        {"date": FIRST + timedelta(day), "mean_degc": mean, "is_final": day not in preliminary, **baseline}
        for day, mean in enumerate(means)
    ]


def make_heatwave(start_offset, end_offset, category=None):
    first, last = FIRST + timedelta(start_offset), FIRST + timedelta(end_offset)
    return {"start_date": first, "end_date": last, "category": category}


def read_points(svg, css_class):
    paths = ElementTree.fromstring(svg).iterfind(f".//g[@class='{css_class}']/path")
    segments = [segment for path in paths for segment in path.get("d", "").split("M")[1:]]
    return [np.array(re.findall(r"[-\d.]+", segment), dtype=float).reshape(-1, 2) for segment in segments]


def read_segments(svg, css_class):
    """Return the segments of `css_class`, in percent of the gridlines' extent from its top left corner."""
    grid = np.concatenate(read_points(svg, "grid"))
    return [
        np.round(100 * (points - grid.min(axis=0)) / np.ptp(grid, axis=0)).tolist()
        for points in read_points(svg, css_class)
    ]


def read_extents(svg, css_class, axis=0):
    coordinates = ([point[axis] for point in segment] for segment in read_segments(svg, css_class))
    return [(min(values), max(values)) for values in coordinates]


def test_null_day_breaks_line_and_is_not_plotted_as_zero():
    svg = render_daily_chart("bay", make_rows([10, 15, None, 20, None], preliminary=(3, 4)), [])
    assert read_segments(svg, "observed") == [[[10, 100], [30, 50]], [[70, 0]]]
    assert read_segments(svg, "isolated") == [[[70, 0], [70, 0]]]
    assert [read_segments(svg, css_class) for css_class in ("climatology", "range", "last")] == [[], [], []]
    assert read_extents(svg, "preliminary") == [(60, 100)]
    assert render_daily_chart("bay", make_rows([None, None]), []) is None


def test_heatwave_is_clipped_at_chart_start_and_filled_down_to_climatology():
    rows = make_rows([13, 14, 15, 15, 15], climatology=11)
    svg = render_daily_chart("bay", rows, [make_heatwave(-30, 1), make_heatwave(-30, -1)])
    assert read_extents(svg, "heatwave") == [(0, 40)]
    assert "<title>A heatwave, 28 Jan 2024 to 28 Feb 2024</title>" in svg
    assert (read_extents(svg, "warm"), read_extents(svg, "warm", axis=1)) == ([(10, 30)], [(20, 80)])
    assert read_extents(svg, "range", axis=1) == [(60, 100)]
    assert read_extents(svg, "climatology", axis=1) == [(80, 80)]
    assert read_segments(svg, "last") == [[[90, 0], [90, 0]]]


def test_positive_anomaly_bars_point_up_and_missing_months_leave_gaps():
    months = [(date(2024, 12, 1), 2.0), (date(2025, 3, 1), -1.0)]
    svg = render_anomaly_chart([{"month": month, "anomaly_degc": degc} for month, degc in months])
    for css_class, expected in (("warm", [[0, 0], [21, 0]]), ("cold", [[75, 75], [96, 75]])):
        (segment,) = read_segments(svg, css_class)
        assert [point for point in segment if point[1] != 50] == expected
    assert [[25, 100], [25, 0]] in read_segments(svg, "grid")
    labels = [text.text for text in ElementTree.fromstring(svg).iter("text")]
    assert labels == ["2025", "\N{MINUS SIGN}2.0°", "+2.0°"]
    assert render_anomaly_chart([]) is None


def test_names_stay_text_and_output_ignores_matplotlibrc():
    name = r'$\frac{a$ "><img src=x>'
    arguments = (name, make_rows([1, None, 3], climatology=2), [make_heatwave(0, 0, name)])
    svg = render_daily_chart(*arguments)
    root = ElementTree.fromstring(svg)
    assert name in root.get("aria-label")
    assert root.findtext(".//title") == f"{name} heatwave, 27 Feb 2024"
    assert {element.tag for element in root.iter()} == {"svg", "g", "path", "text", "title"}
    assert not any({"id", "style"} & set(element.attrib) for element in root.iter())
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "lines.marker": "o"}):
        assert render_daily_chart(*arguments) == svg


@settings(max_examples=30)
@given(st.floats(-2, 40), st.lists(st.none() | st.floats(-2, 40), max_size=40), st.integers(1, 9))
def test_every_value_is_plotted_once_within_bounds(first_mean, other_means, repeats):
    means = [first_mean, *other_means * repeats]
    (axes,) = plot_days(make_rows(means), []).axes
    (line,) = (line for line in axes.lines if line.get_gid() == "observed")
    points = line.get_xydata()[~np.isnan(line.get_ydata())]
    assert points.tolist() == [[index, mean] for index, mean in enumerate(means) if mean is not None]
    assert axes.transLimits.transform(points) == pytest.approx(np.full(points.shape, 0.5), abs=0.5 + 1e-6)
    assert 1 <= len(axes.get_xticks()) <= MAX_LABELS
