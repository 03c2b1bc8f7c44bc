models:
  - name: team_games
    description: "One row per played game and team: the game from that team's perspective."
    data_tests:
      - unique_key:
          name: team_games_key
          description: The combination of game_id and team_id is unique, and none of them is null.
          arguments: {columns: [game_id, team_id]}
    columns:
      - {name: game_id, description: MLB's gamePk.}
      - {name: game_date, description: "The official date: the day that the game counts for."}
      - {name: game_number, description: "2 for the second game of a doubleheader, else 1."}
      - {name: season, description: The season's year.}
      - name: game_type
        description: R regular, S spring, E exhibition, A All-Star; F, D, L and W are the postseason.
      - {name: team_id, description: "The team's id, which is stable across name changes."}
      - {name: team_name, description: The team's name at the time.}
      - {name: opponent_id, description: The opponent's id.}
      - {name: opponent_name, description: The opponent's name at the time.}
      - {name: is_home, description: MLB lists the team as the home team.}
      - {name: runs_scored, description: The team's runs.}
      - {name: runs_allowed, description: The opponent's runs.}
      - {name: result, description: "W, L or T."}
