{# Teams with a regular-season game that cannot be ranked. Divisions exist from 1969. #}
{% test has_league_and_division(model) %}
select season, team_id, team_name, league_id, division_id
from {{ model }}
semi join (select * from {{ ref('team_games') }} where game_type = 'R') using (season, team_id)
where league_id is null or (division_id is null and season >= 1969)
{% endtest %}
