{# Stored games that `model` omits because their game_id is also stored under a later date. #}
{% test game_id_has_one_date(model) %}
select game_id, stored.game_date as omitted_date, counted.game_date as counted_date,
    stored.away_team_name, stored.home_team_name
from {{ ref('stg_mlb__games') }} as stored
inner join {{ model }} as counted using (game_id)
where stored.game_date != counted.game_date
{% endtest %}
