select * from {{ ref('stg_mlb__revisions') }}
order by revised_at, game_id, table_name, player_id, field
