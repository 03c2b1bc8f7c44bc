models:
  - name: park_scoring
    description: One row per regular season and venue.
    data_tests:
      - unique_key:
          name: park_scoring_key
          description: The combination of season and venue_id is unique, and none of them is null.
          arguments: {columns: [season, venue_id]}
    columns:
      - {name: season, description: The season's year.}
      - {name: venue_id, description: The venue's id.}
      - {name: venue_name, description: The venue's name that season.}
      - {name: games, description: Games played there.}
      - {name: runs, description: Both teams' runs.}
      - {name: home_runs, description: Both teams' home runs.}
      - {name: elevation_feet, description: Height above sea level; null where the API gives none.}
      - {name: runs_per_game, description: Both teams' runs per game.}
      - {name: home_runs_per_game, description: Both teams' home runs per game.}
      - name: runs_vs_league
        description: runs_per_game divided by that of all venues in the season; not adjusted for who played.
      - {name: is_complete, description: Every team is complete in the season's latest standings.}
