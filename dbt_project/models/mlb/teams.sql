-- A team's latest row of the season, preferring one that has a league and a division.
select * exclude (game_date)
from {{ ref('stg_mlb__teams') }}
qualify
    row_number() over (
        partition by season, team_id order by league_id is null, division_id is null, game_date desc
    ) = 1
order by season, team_id
