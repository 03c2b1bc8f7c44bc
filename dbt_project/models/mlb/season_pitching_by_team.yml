models:
  - name: season_pitching_by_team
    description: One row per regular season, pitcher and team.
    data_tests:
      - unique_key:
          name: season_pitching_by_team_key
          description: The combination of season, player_id and team_id is unique, and none of them is null.
          arguments: {columns: [season, player_id, team_id]}
    columns:
      - {name: season, description: The season's year.}
      - {name: player_id, description: MLB's id of the person.}
      - {name: team_id, description: "The team's id, which is stable across name changes."}
      - {name: player_name, description: The player's latest name.}
      - {name: clubs, description: The team's abbreviation.}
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
      - {name: is_complete, description: The team is complete in the season's latest standings.}
