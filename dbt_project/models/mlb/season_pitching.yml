models:
  - name: season_pitching
    description: One row per regular season and pitcher, summed over all his teams.
    data_tests:
      - unique_key:
          name: season_pitching_key
          description: The combination of season and player_id is unique, and none of them is null.
          arguments: {columns: [season, player_id]}
      - expression_is_true:
          name: season_pitching_earned_within_runs
          description: earned_runs does not exceed runs.
          arguments: {expression: "earned_runs <= runs"}
          config: {severity: warn}
    columns:
      - {name: season, description: The season's year.}
      - {name: player_id, description: MLB's id of the person.}
      - {name: player_name, description: The player's latest name.}
      - {name: clubs, description: "His teams' abbreviations, in alphabetical order, such as LAD/MIN."}
      - {name: games, description: Games with a line.}
      - {name: games_started, description: Starts.}
      - {name: wins, description: Wins.}
      - {name: losses, description: Losses.}
      - {name: saves, description: Saves.}
      - {name: holds, description: Holds.}
      - {name: outs, description: "Outs recorded: three to an inning."}
      - {name: batters_faced, description: Batters faced.}
      - {name: hits, description: Hits.}
      - {name: runs, description: Runs.}
      - {name: earned_runs, description: Earned runs.}
      - {name: home_runs, description: Home runs.}
      - {name: walks, description: "Bases on balls, intentional ones included."}
      - {name: strikeouts, description: Strikeouts.}
      - {name: innings, description: "Outs divided by three, as a true fraction (6.333, not 6.1)."}
      - {name: era, description: Earned runs per nine innings; null without an out.}
      - {name: whip, description: Walks and hits per inning.}
      - {name: k_per_9, description: Strikeouts per nine innings.}
      - name: is_complete
        description: Every team for which he has a line is complete in the season's latest standings.
