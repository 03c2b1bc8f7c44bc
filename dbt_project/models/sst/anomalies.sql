select
    daily.region,
    daily.date,
    daily.product,
    daily.mean_degc,
    climatology.climatology_degc,
    daily.mean_degc - climatology.climatology_degc as anomaly_degc,
    climatology.warm_threshold_degc,
    climatology.cold_threshold_degc,
    daily.is_final,
    climatology.baseline_start_year,
    climatology.baseline_end_year,
    daily.is_outdated
from {{ ref('daily') }} as daily
inner join {{ ref('baselines') }} as baselines
    on
        daily.region = baselines.region
        and daily.product = baselines.product
        and daily.outdated_definition is not distinct from baselines.outdated_definition
inner join {{ ref('climatology') }} as climatology
    on
        daily.region = climatology.region
        and daily.product = climatology.product
        and strftime(daily.date, '%m-%d') = climatology.month_day
order by daily.region, daily.date
