select
    *,
    -- A suspended game is listed as 'played' on its first day and as 'resumed' on a later one.
    first_value(fate) over (
        partition by game_id order by fate = 'played' desc, listed_date desc
    ) as final_fate
from {{ ref('stg_mlb__schedule') }}
order by listed_date, game_id
