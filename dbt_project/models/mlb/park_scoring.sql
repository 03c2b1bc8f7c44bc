with game_home_runs as (
    select
        game_id,
        sum(home_runs) as home_runs
    from {{ ref('batting') }}
    group by game_id
),

completeness as (
    select
        season,
        is_complete
    from {{ ref('seasons') }}
),

venue_totals as (
    select
        season,
        venue_id,
        arg_max(games.venue_name, (games.game_date, game_id)) as venue_name,
        count(*) as games,
        sum(games.home_score + games.away_score)::bigint as runs,
        sum(game_home_runs.home_runs)::bigint as home_runs
    from {{ ref('games') }} as games
    left join game_home_runs using (game_id)
    where games.game_type = 'R' and venue_id is not null
    group by season, venue_id
)

select
    venue_totals.*,
    venues.elevation_feet,
    runs / games as runs_per_game,
    home_runs / games as home_runs_per_game,
    runs_per_game / nullif(sum(runs) over all_venues / sum(games) over all_venues, 0) as runs_vs_league,
    completeness.is_complete
from venue_totals
inner join completeness using (season)
left join {{ ref('venues') }} as venues using (venue_id)
window all_venues as (partition by season)
order by season, venue_id
