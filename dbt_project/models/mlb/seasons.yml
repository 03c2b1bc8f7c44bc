models:
  - name: seasons
    description: "One row per season: how much of it is loaded."
    data_tests:
      - expression_is_true:
          name: seasons_game_count_does_not_fall
          description: No season has fewer games than at the previous build.
          arguments: {expression: "games >= games_at_last_build"}
          config: {severity: warn}
    columns:
      - {name: season, description: The season's year.}
      - {name: games, description: Played games of any type.}
      - {name: regular_season_games, description: Played regular-season games.}
      - {name: first_game_date, description: The first loaded game.}
      - {name: last_game_date, description: The latest loaded game.}
      - {name: games_at_last_build, description: The count of games when this table was last built.}
      - {name: is_complete, description: Every team is complete in the season's latest standings.}
