{{ select_season_pitching('season, player_id, team_id') }}
