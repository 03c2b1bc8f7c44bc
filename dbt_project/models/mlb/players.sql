with appearances as (
    {% for model_name in ['batting', 'pitching'] %}
        select
            player_id,
            player_name,
            position,
            team_id,
            game_id,
            game_date,
            game_type
        from {{ ref(model_name) }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select
    player_id,
    arg_max(player_name, (game_date, game_id)) as player_name,
    arg_max(position, (game_date, game_id, position)) as latest_position,
    arg_max(team_id, (game_date, game_id, team_id)) filter (game_type != 'A') as latest_team_id,
    min(game_date) as first_game_date,
    max(game_date) as last_game_date,
    count(distinct game_id) as games
from appearances
group by player_id
order by player_id
