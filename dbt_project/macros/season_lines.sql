{# Regular-season totals, with rates computed from the summed counts. `grain` lists the columns to group by. #}

{% macro select_season_batting(grain) %}
with completeness as ({{ select_completeness(grain) }}),

totals as (
    select
        {{ list_player_columns(grain) }},
        {{ sum_columns([
            'plate_appearances', 'at_bats', 'runs', 'hits', 'doubles', 'triples', 'home_runs', 'runs_batted_in',
            'walks', 'strikeouts', 'hit_by_pitch', 'sacrifice_flies', 'stolen_bases', 'caught_stealing'
        ]) }}
    from {{ ref('batting') }} as lines
    left join {{ ref('teams') }} as teams using (season, team_id)
    where game_type = 'R'
    group by {{ grain }}
)

select
    totals.*,
    hits + doubles + 2 * triples + 3 * home_runs as total_bases,
    hits / nullif(at_bats, 0) as avg,
    (hits + walks + hit_by_pitch) / nullif(at_bats + walks + hit_by_pitch + sacrifice_flies, 0) as obp,
    total_bases / nullif(at_bats, 0) as slg,
    obp + slg as ops,
    completeness.is_complete
from totals
inner join completeness using ({{ grain }})
order by {{ grain }}
{% endmacro %}

{% macro select_season_pitching(grain) %}
with completeness as ({{ select_completeness(grain) }})

select
    {{ list_player_columns(grain) }},
    {{ sum_columns([
        'games_started', 'wins', 'losses', 'saves', 'holds', 'outs', 'batters_faced', 'hits', 'runs',
        'earned_runs', 'home_runs', 'walks', 'strikeouts'
    ]) }},
    sum(lines.outs) / 3 as innings,
    {{ compute_rate_per_outs(27, 'lines.earned_runs') }} as era,
    {{ compute_rate_per_outs(3, 'lines.walks + lines.hits') }} as whip,
    {{ compute_rate_per_outs(27, 'lines.strikeouts') }} as k_per_9,
    bool_and(completeness.is_complete) as is_complete
from {{ ref('pitching') }} as lines
left join {{ ref('teams') }} as teams using (season, team_id)
inner join completeness using ({{ grain }})
where game_type = 'R'
group by {{ grain }}
order by {{ grain }}
{% endmacro %}

{# Whether every team for which the player batted or pitched is complete in the latest standings. #}
{% macro select_completeness(grain) %}
with player_teams as (
    select season, player_id, team_id from {{ ref('batting') }} where game_type = 'R'
    union
    select season, player_id, team_id from {{ ref('pitching') }} where game_type = 'R'
),

latest_standings as (
    select season, team_id, is_complete from {{ ref('standings') }} where is_latest
)

select {{ grain }}, bool_and(coalesce(latest_standings.is_complete, false)) as is_complete
from player_teams
left join latest_standings using (season, team_id)
group by {{ grain }}
{% endmacro %}

{% macro list_player_columns(grain) -%}
    {{ grain }},
    arg_max(player_name, (game_date, game_id)) as player_name,
    string_agg(distinct teams.abbreviation, '/' order by teams.abbreviation) as clubs,
    {# A player traded during a suspended game can have a line for each team. -#}
    count(distinct game_id) as games
{%- endmacro %}

{% macro sum_columns(columns) -%}
    {% for column in columns %}sum(lines.{{ column }})::bigint as {{ column }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{# `numerator` per `outs` outs. A line with null outs is excluded from both numerator and denominator. #}
{% macro compute_rate_per_outs(outs, numerator) -%}
    {{ outs }} * sum({{ numerator }}) filter (lines.outs is not null) / nullif(sum(lines.outs), 0)
{%- endmacro %}
