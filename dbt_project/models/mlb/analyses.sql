select
    analyses.* exclude (made_from), -- noqa: RF03
    -- made_from is the same hash, of the partition versions that the analysis read.
    coalesce(
        analyses.made_from = (
            select md5(string_agg(days.version, ',' order by days.day))
            from {{ ref('stg_mlb__days') }} as days
            where days.day between analyses.first_day and analyses.last_day
        ),
        false
    ) as is_current
from {{ ref('stg_mlb__analyses') }} as analyses
order by analyses.team_id, analyses.first_day, analyses.last_day
