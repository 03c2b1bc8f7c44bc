"""Plots the temperature charts with matplotlib. Each artist's `gid` names its class in figures.css."""

from collections.abc import Mapping, Sequence
from datetime import date
from math import ceil
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.ticker import MaxNLocator

from cove.report.inline_svg import render_inline_svg, use_page_style
from platform_core.days import group_date_ranges

Row = Mapping[str, Any]

MAX_LABELS = 6  # the most that fit a phone's width
_WIDTH_POINTS, _LEFT_MARGIN, _RIGHT_MARGIN, _TOP_MARGIN, _BOTTOM_MARGIN = 500, 50, 16, 12, 28
_BAR_WIDTH_MONTHS = 0.85
_PLOTTED_COLUMNS = ("mean_degc", "climatology_degc", "warm_threshold_degc", "cold_threshold_degc")


def render_daily_chart(region: str, days: Sequence[Row], heatwaves: Sequence[Row]) -> Markup | None:
    """Return the SVG chart of the consecutive `days` of `region`, or None if no day has a mean."""
    if all(day["mean_degc"] is None for day in days):
        return None
    label = f"Daily mean temperature of {region}, {_format_range(days[0]['date'], days[-1]['date'])}"
    with use_page_style():
        return render_inline_svg(plot_days(days, heatwaves), label)


def render_anomaly_chart(months: Sequence[Row]) -> Markup | None:
    """Return the SVG chart of the anomalies of `months`, or None if there are none."""
    if not months:
        return None
    label = f"Monthly anomalies, the largest {max(abs(row['anomaly_degc']) for row in months):.1f} °C"
    with use_page_style():
        return render_inline_svg(plot_anomalies(months), label)


def plot_days(days: Sequence[Row], heatwaves: Sequence[Row]) -> Figure:
    """Plot the consecutive `days` against their index. A null breaks a line, and is not drawn."""
    figure, axes = _create_figure(height_points=240)
    dates = [day["date"] for day in days]
    x = np.arange(len(days))
    values = np.array([[day[column] for day in days] for column in _PLOTTED_COLUMNS], dtype=float)
    mean, climatology, warm_threshold, cold_threshold = values

    def shade_range(first: date, last: date, css_class: str, title: str) -> None:
        left, right = max((first - dates[0]).days, 0) - 0.5, (last - dates[0]).days + 0.5
        axes.axvspan(left, right, gid=f"{css_class}:{title}, {_format_range(first, last)}")

    in_heatwave = np.zeros(len(days), dtype=bool)
    for event in heatwaves:
        first, last = event["start_date"], event["end_date"]
        if last >= dates[0]:
            shade_range(first, last, "heatwave", f"{event['category'] or 'A'} heatwave")
            in_heatwave |= [first <= day <= last for day in dates]
    for first, last in group_date_ranges(day["date"] for day in days if day["is_final"] is False):
        shade_range(first, last, "preliminary", "Preliminary")

    for css_class, upper, lower, mask in (
        ("range", warm_threshold, cold_threshold, None),
        ("warm", mean, climatology, in_heatwave.tolist()),
    ):
        # As patches, since a collection is written with ids.
        collection = axes.fill_between(x, upper, lower, where=mask)
        for path in collection.get_paths():
            axes.add_patch(PathPatch(path, gid=css_class))
        collection.remove()
    axes.plot(x, climatology, gid="climatology")
    axes.plot(x, mean, gid="observed")
    # A zero-length line with a round cap is a dot, which shows a day between two gaps.
    has_mean = np.pad(~np.isnan(mean), 1)
    isolated = x[has_mean[1:-1] & ~has_mean[:-2] & ~has_mean[2:]]
    for css_class, indexes in (("isolated", isolated), ("last", x[-1:][has_mean[-2:-1]])):
        for index in indexes:
            axes.plot([index, index], [mean[index], mean[index]], gid=css_class)

    y_ticks = _compute_y_ticks(np.nanmin(values), np.nanmax(values))
    axes.set_yticks(y_ticks, [_format_degrees(tick, "g") for tick in y_ticks])
    date_labels = _select_date_labels(dates)
    axes.set_xticks(list(date_labels), list(date_labels.values()))
    axes.set(xlim=(-0.5, len(days) - 0.5), ylim=(y_ticks[0], y_ticks[-1]))
    axes.grid(axis="y", gid="grid")
    return figure


def plot_anomalies(months: Sequence[Row]) -> Figure:
    """Plot a bar for each of `months`, at x = 12 * year + month - 1. A missing month leaves a gap."""
    figure, axes = _create_figure(height_points=90)
    anomalies = {row["month"].year * 12 + row["month"].month - 1: row["anomaly_degc"] for row in months}
    indexes = range(min(anomalies), max(anomalies) + 1)
    # One step path for each sign is far smaller and faster than a rectangle for each month.
    edges = [edge for index in indexes for edge in (index, index + _BAR_WIDTH_MONTHS)]
    heights = np.array([height for index in indexes for height in (anomalies.get(index, 0), 0)][:-1])
    axes.stairs(heights.clip(min=0), edges, fill=True, gid="warm")
    axes.stairs(heights.clip(max=0), edges, fill=True, gid="cold")
    axes.axhline(0, gid="grid", zorder=0)

    limit = max(0.1, np.abs(heights).max())
    axes.set_yticks([-limit, limit], [_format_degrees(tick, "+.1f") for tick in (-limit, limit)])
    januaries = _sample_labels([index for index in indexes if index % 12 == 0])
    axes.set_xticks(januaries, [str(index // 12) for index in januaries])
    axes.set(xlim=(indexes.start, indexes.stop), ylim=(-limit, limit))
    axes.grid(axis="x", gid="grid")
    return figure


def _create_figure(height_points: int) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH_POINTS / 72, height_points / 72), frameon=False)
    figure.subplots_adjust(
        left=_LEFT_MARGIN / _WIDTH_POINTS,
        right=1 - _RIGHT_MARGIN / _WIDTH_POINTS,
        bottom=_BOTTOM_MARGIN / height_points,
        top=1 - _TOP_MARGIN / height_points,
    )
    axes = figure.add_subplot(frame_on=False, axisbelow=True)
    axes.tick_params(left=False, bottom=False)
    axes.tick_params(axis="x", pad=8)
    axes.tick_params(axis="y", pad=2)
    return figure, axes


def _select_date_labels(dates: Sequence[date]) -> dict[int, str]:
    """Return at most MAX_LABELS labels, by index in `dates`."""
    if len(dates) < 90:
        return {index: f"{day:%b} {day.day}" for index, day in _sample_labels(list(enumerate(dates)))}
    return {
        index: f"{day:%Y}" if day.month == 1 else f"{day:%b}"
        for index, day in enumerate(dates)
        if day.day == 1 and (len(dates) < 180 or day.month % 2)
    }


def _sample_labels(labels: Sequence[Any]) -> Sequence[Any]:
    return labels[:: ceil(len(labels) / MAX_LABELS) or 1]


def _compute_y_ticks(low: float, high: float) -> list[float]:
    # Span at least 1 °C, so that a near-constant series is not magnified to fill the chart.
    padding = max(0, 1 - (high - low)) / 2
    steps = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low - padding, high + padding)
    return [round(float(step), 2) + 0.0 for step in steps]


def _format_degrees(degc: float, format_spec: str) -> str:
    return f"{degc:{format_spec}}°".replace("-", "\N{MINUS SIGN}")


def _format_range(first: date, last: date) -> str:
    return " to ".join(f"{day.day} {day:%b %Y}" for day in sorted({first, last}))
