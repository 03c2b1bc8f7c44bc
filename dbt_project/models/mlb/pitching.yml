models:
  - name: pitching
    description: >-
      One row per game, team and pitcher. The counts are what he allowed. A pitcher who was announced but did
      not pitch, and the placeholders of an All-Star tiebreaker, are omitted.
    data_tests:
      - unique_key:
          name: pitching_key
          description: The combination of game_id, team_id and player_id is unique, and none of them is null.
          arguments: {columns: [game_id, team_id, player_id]}
      - runs_add_up_to_score:
          name: pitching_adds_up_to_score
          description: In each game, the runs allowed by a team's pitchers add up to the opponent's score.
          arguments: {score_column: runs_allowed}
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
      - {name: outs, description: "Outs recorded: three to an inning."}
      - {name: batters_faced, description: Batters faced.}
      - {name: pitches, description: "Pitches thrown, where they were counted."}
      - {name: strikes, description: "Strikes thrown, where they were counted."}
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
      - {name: earned_runs, description: Earned runs.}
      - {name: wild_pitches, description: Wild pitches.}
      - {name: balks, description: Balks.}
      - {name: games_started, description: "1 for the starter."}
      - {name: wins, description: "1 for the winning pitcher."}
      - {name: losses, description: "1 for the losing pitcher."}
      - {name: saves, description: "1 for a save."}
      - {name: holds, description: "1 for a hold."}
      - {name: blown_saves, description: "1 for a blown save."}
