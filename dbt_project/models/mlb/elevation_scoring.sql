select
    season,
    (floor(elevation_feet / 500) * 500)::bigint as elevation_from_feet,
    elevation_from_feet + 500 as elevation_to_feet,
    count(*) as parks,
    sum(games)::bigint as games,
    sum(runs) / sum(games) as runs_per_game,
    sum(home_runs) / sum(games) as home_runs_per_game,
    bool_and(is_complete) as is_complete
from {{ ref('park_scoring') }}
group by season, elevation_from_feet
order by season, elevation_from_feet
