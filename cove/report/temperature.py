"""Each region's last year of days, its heatwaves and its monthly anomalies, from the warehouse."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any

from markupsafe import Markup

Row = dict[str, Any]

# Differences between products or definitions can exceed an anomaly, so a chart uses only the product of the
# region's latest day, and has a climatology only for days with the climatology's definition.
_CURRENT = """
    with current as (
        select region, arg_max(product, date) as product, min(date) as first, max(date) as last
        from sst.daily group by region
    )
"""
_DAYS = """
    , days as (
        select
            region, product,
            unnest(generate_series(greatest(first, last - 364), last, interval 1 day))::date as date
        from current
    )
    select
        days.region, days.product, days.date, mean_degc, ice_share, is_final, daily.is_outdated,
        climatology_degc, warm_threshold_degc, cold_threshold_degc
    from days
    left join sst.daily using (region, product, date)
    left join sst.baselines using (region, product)
    left join sst.climatology as climatology
        on (climatology.region, climatology.product, month_day)
            = (days.region, days.product, strftime(date, '%m-%d'))
        and (
            daily.is_outdated is null
            or daily.outdated_definition is not distinct from baselines.outdated_definition
        )
    order by days.region, days.date
"""
_BASELINES = "from sst.baselines semi join current using (region, product)"
_HEATWAVES = "from sst.heatwaves semi join current using (region, product) order by start_date desc"
_MONTHS = """
    select region, date_trunc('month', date)::date as month, avg(anomaly_degc) as anomaly_degc
    from sst.anomalies semi join current using (region, product)
    where anomaly_degc is not null
    group by all order by month
"""


@dataclass(frozen=True)
class RegionView:
    name: str
    latest: Row
    outdated_days: list[date]  # among the charted days
    baseline: Row | None
    heatwaves: list[Row]  # the latest first
    chart: Markup | None  # None if it was frozen throughout
    anomaly_chart: Markup | None  # None if it has no climatology


def read_regions(query_rows: Callable[[str], list[Row]]) -> list[RegionView]:
    """Return a view of each region. `query_rows` runs a SQL query on the warehouse."""

    def query_by_region(query: str) -> dict[str, list[Row]]:
        grouped = defaultdict(list)
        for row in query_rows(_CURRENT + query):
            grouped[row["region"]].append(row)
        return grouped

    days_by_region = query_by_region(_DAYS)
    if not days_by_region:
        return []
    # Imported lazily, since matplotlib is slow to import.
    from cove.report.chart import render_anomaly_chart, render_daily_chart

    baselines, heatwaves, months = map(query_by_region, (_BASELINES, _HEATWAVES, _MONTHS))
    return [
        RegionView(
            name,
            latest=days[-1],
            outdated_days=[day["date"] for day in days if day["is_outdated"]],
            baseline=next(iter(baselines[name]), None),
            heatwaves=heatwaves[name],
            chart=render_daily_chart(name, days, heatwaves[name]),
            anomaly_chart=render_anomaly_chart(months[name]),
        )
        for name, days in days_by_region.items()
    ]
