with daily as (
    select
        raw_daily.region,
        raw_daily.date,
        raw_daily.mean_degc,
        raw_daily.min_degc,
        raw_daily.max_degc,
        raw_daily.std_degc,
        raw_daily.error_degc,
        raw_daily.water_cells,
        raw_daily.kept_cells,
        raw_daily.ice_share,
        raw_daily.product,
        raw_daily.is_final,
        raw_daily.granule,
        days.outdated_definition
    from {{ source('sst', 'daily') }} as raw_daily
    left join {{ source('sst', 'days') }} as days on raw_daily._unit = days.dataset || '/dt=' || days.day
),

-- Version 1 of the statistics classified cells at or below -1.7 °C as open water. In a region with no such
-- cell its temperatures are still current, so recomputed and pending days form one series.
freezing_regions as (
    select distinct
        region,
        product
    from daily
    where outdated_definition = 'statistics_v1' and min_degc <= -1.7
)

select
    daily.region,
    daily.date,
    daily.mean_degc,
    daily.min_degc,
    daily.max_degc,
    daily.std_degc,
    daily.error_degc,
    daily.water_cells,
    daily.kept_cells,
    daily.ice_share,
    daily.product,
    daily.is_final,
    daily.granule,
    daily.outdated_definition is not null as is_outdated,
    if(
        freezing_regions.region is null,
        nullif(daily.outdated_definition, 'statistics_v1'),
        daily.outdated_definition
    ) as outdated_definition
from daily
left join freezing_regions using (region, product)
