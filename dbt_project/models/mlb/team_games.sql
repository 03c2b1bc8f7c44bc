{% for side, opponent_side in [('home', 'away'), ('away', 'home')] %}
    select
        game_id,
        game_date,
        game_number,
        season,
        game_type,
        {{ side }}_team_id as team_id,
        {{ side }}_team_name as team_name,
        {{ opponent_side }}_team_id as opponent_id,
        {{ opponent_side }}_team_name as opponent_name,
        {{ side == 'home' }} as is_home,
        {{ side }}_score as runs_scored,
        {{ opponent_side }}_score as runs_allowed,
        case sign(runs_scored - runs_allowed) when 1 then 'W' when -1 then 'L' else 'T' end as result
    from {{ ref('games') }}
    {{ 'union all' if not loop.last }}
{% endfor %}
