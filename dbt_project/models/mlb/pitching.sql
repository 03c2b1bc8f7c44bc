{{ select_player_lines(ref('stg_mlb__pitching')) }}
