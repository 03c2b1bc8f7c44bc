models:
  - name: analyses
    description: One row per team, range of days and choice of game types that was analysed.
    data_tests:
      - unique_key:
          name: analyses_key
          description: >-
            The combination of team_id, first_day, last_day and game_types is unique, and none of them is
            null.
          arguments: {columns: [team_id, first_day, last_day, game_types]}
    columns:
      - {name: team_id, description: "The team's id, which is stable across name changes."}
      - {name: team_name, description: The team's name that season.}
      - {name: first_day, description: The first day of the range.}
      - {name: last_day, description: "The last day, inclusive."}
      - {name: game_types, description: "Which games count: regular, postseason, spring or all."}
      - {name: games, description: Games played.}
      - {name: wins, description: Games won.}
      - {name: losses, description: Games lost.}
      - {name: ties, description: Games tied.}
      - {name: duration_minutes_min, description: The minimum of the games' durations.}
      - {name: duration_minutes_max, description: The maximum of the games' durations.}
      - {name: duration_minutes_mean, description: The mean of the games' durations.}
      - {name: duration_minutes_median, description: The median of the games' durations.}
      - {name: margin_min, description: The minimum of the margins in runs.}
      - {name: margin_max, description: The maximum of the margins in runs.}
      - {name: margin_mean, description: The mean of the margins in runs.}
      - {name: margin_median, description: The median of the margins in runs.}
      - {name: correlation, description: Pearson correlation of duration and margin; null if undefined.}
      - {name: provisional_days, description: Days of the range on which a game was still unfinished.}
      - {name: is_current, description: False once a day of its range has been revised. Run the report again.}
