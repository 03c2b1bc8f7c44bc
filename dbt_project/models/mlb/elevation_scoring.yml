models:
  - name: elevation_scoring
    description: >-
      One row per regular season and 500-foot band of elevation, and one for venues whose elevation is
      unknown.
    data_tests:
      - expression_is_true:
          name: elevation_scoring_key
          description: No two rows have the same season and elevation_from_feet, which may be null.
          arguments: {expression: "count(*) over (partition by season, elevation_from_feet) = 1"}
    columns:
      - {name: season, description: The season's year.}
      - name: elevation_from_feet
        description: The band's lower bound, inclusive; null where the API gives no elevation.
      - {name: elevation_to_feet, description: "The band's upper bound, exclusive."}
      - {name: parks, description: Venues in the band.}
      - {name: games, description: Games played in them.}
      - {name: runs_per_game, description: Both teams' runs per game.}
      - {name: home_runs_per_game, description: Both teams' home runs per game.}
      - {name: is_complete, description: Every team is complete in the season's latest standings.}
