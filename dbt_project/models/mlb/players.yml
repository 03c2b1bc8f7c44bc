models:
  - name: players
    description: One row per player with a batting or pitching line.
    data_tests:
      - unique_key:
          name: players_key
          description: player_id is unique and not null.
          arguments: {columns: [player_id]}
    columns:
      - {name: player_id, description: MLB's id of the person.}
      - {name: player_name, description: The player's latest name.}
      - {name: latest_position, description: The position in his latest game.}
      - {name: latest_team_id, description: "The team in his latest game, excluding All-Star games."}
      - {name: first_game_date, description: His first loaded game.}
      - {name: last_game_date, description: His latest loaded game.}
      - {name: games, description: Loaded games of any type in which he has a line.}
