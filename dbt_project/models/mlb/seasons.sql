-- The previous build's table still exists while its replacement is built.
{% set table_exists = execute and load_relation(this) is not none %}

with game_counts as (
    select
        season,
        count(*) as games,
        count(*) filter (game_type = 'R') as regular_season_games,
        min(game_date) as first_game_date,
        max(game_date) as last_game_date
    from {{ ref('games') }}
    group by season
),

completeness as (
    select
        season,
        bool_and(is_complete) as is_complete
    from {{ ref('standings') }}
    where is_latest
    group by season
),

previous_build as (
    {% if table_exists %}
        select
            season,
            games
        from {{ this }}
        where games > 0
    {% else %}
        select
            season,
            games
        from game_counts
        where false
    {% endif %}
)

select
    season,
    coalesce(game_counts.games, 0) as games,
    coalesce(game_counts.regular_season_games, 0) as regular_season_games,
    game_counts.first_game_date,
    game_counts.last_game_date,
    previous_build.games as games_at_last_build,
    coalesce(completeness.is_complete, false) as is_complete
from game_counts
full join previous_build using (season)
left join completeness using (season)
order by season
