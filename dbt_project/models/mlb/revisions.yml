models:
  - name: revisions
    description: One row per value that MLB changed after Cove had published it.
    data_tests:
      - expression_is_true:
          name: revisions_are_changes
          description: The values of before and after differ.
          arguments: {expression: "before is distinct from after"}
          config: {severity: warn}
    columns:
      - {name: revised_at, description: When Cove ingested the change.}
      - {name: game_id, description: MLB's gamePk.}
      - {name: game_date, description: "The official date: the day that the game counts for."}
      - {name: table_name, description: "games, batting or pitching."}
      - {name: team_id, description: The player's team; null for a game-level value.}
      - {name: player_id, description: Null for a game-level value.}
      - {name: player_name, description: The player's name.}
      - {name: field, description: The column that changed.}
      - {name: before, description: The old value; null if there was none.}
      - {name: after, description: The new value; null if there is none.}
