{{ select_season_batting('season, player_id') }}
