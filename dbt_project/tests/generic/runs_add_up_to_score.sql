{# Games in which the lines' runs do not add up to the team's `score_column` in team_games. #}
{% test runs_add_up_to_score(model, score_column) %}
with lines as (
    select game_id, team_id, sum(runs) as runs_in_lines from {{ model }} group by all
)

select game_id, game_date, team_id, {{ score_column }}, runs_in_lines
from {{ ref('team_games') }}
full join lines using (game_id, team_id)
where runs_in_lines is distinct from {{ score_column }}
    -- No player scores or allows the run that decides an All-Star tiebreaker.
    and not coalesce(game_type = 'A' and runs_in_lines = {{ score_column }} - 1, false)
{% endtest %}
