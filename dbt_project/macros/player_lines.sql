{# Select the rows of `staged_lines`, a batting or pitching model, that belong to a person and to mlb.games. #}
{% macro select_player_lines(staged_lines) %}
select * from {{ staged_lines }}
-- MLB records an All-Star tiebreaker as a run between placeholder players named after the leagues.
where not (game_type = 'A' and coalesce(player_name, '') in ('American League', 'National League'))
qualify game_date = max(game_date) over (partition by game_id)
order by game_date, game_id, team_id, player_id
{% endmacro %}
