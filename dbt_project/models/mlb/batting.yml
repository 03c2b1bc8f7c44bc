models:
  - name: batting
    description: One row per game, team and batter. The placeholders of an All-Star tiebreaker are omitted.
    data_tests:
      - unique_key:
          name: batting_key
          description: The combination of game_id, team_id and player_id is unique, and none of them is null.
          arguments: {columns: [game_id, team_id, player_id]}
      - runs_add_up_to_score:
          name: batting_adds_up_to_score
          description: In each game, the runs of a team's batters add up to the runs that it scored.
          arguments: {score_column: runs_scored}
          config: {severity: warn}
    columns:
      - {name: game_id, description: MLB's gamePk.}
      - {name: game_date, description: "The official date: the day that the game counts for."}
      - {name: season, description: The season's year.}
      - name: game_type
        description: R regular, S spring, E exhibition, A All-Star; F, D, L and W are the postseason.
      - {name: team_id, description: "The team's id, which is stable across name changes."}
      - {name: player_id, description: MLB's id of the person.}
      - {name: player_name, description: The player's name.}
      - {name: position, description: "The position in this game, such as SS, DH or P."}
      - {name: batting_order, description: "100 for the leadoff starter, 101 for his substitute, to 900."}
      - {name: plate_appearances, description: Plate appearances.}
      - {name: at_bats, description: At-bats.}
      - {name: runs, description: Runs.}
      - {name: hits, description: Hits.}
      - {name: doubles, description: Doubles.}
      - {name: triples, description: Triples.}
      - {name: home_runs, description: Home runs.}
      - {name: walks, description: "Bases on balls, intentional ones included."}
      - {name: intentional_walks, description: Intentional bases on balls.}
      - {name: strikeouts, description: Strikeouts.}
      - {name: hit_by_pitch, description: Batters hit by a pitch.}
      - {name: sacrifice_bunts, description: Sacrifice bunts.}
      - {name: sacrifice_flies, description: Sacrifice flies.}
      - {name: runs_batted_in, description: Runs batted in.}
      - {name: stolen_bases, description: Stolen bases.}
      - {name: caught_stealing, description: Times caught stealing.}
      - {name: grounded_into_double_plays, description: Double plays grounded into.}
