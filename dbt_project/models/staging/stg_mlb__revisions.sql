select
    revised_at,
    game_id,
    game_date,
    table_name,
    team_id,
    player_id,
    player_name,
    field,
    before,
    after
from {{ source('mlb', 'revisions') }}
