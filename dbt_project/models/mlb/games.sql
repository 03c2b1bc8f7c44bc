-- A game id that is stored under several dates counts once, on the latest. games_id_has_one_date warns.
select * from {{ ref('stg_mlb__games') }}
qualify game_date = max(game_date) over (partition by game_id)
order by game_date, game_id
