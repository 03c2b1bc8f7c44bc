select
    game_date,
    season,
    team_id,
    team_name,
    abbreviation,
    nickname,
    city,
    sport_id,
    league_id,
    league_name,
    division_id,
    division_name,
    home_venue_id
from {{ source('mlb', 'teams') }}
