models:
  - name: season_batting
    description: One row per regular season and batter, summed over all his teams.
    data_tests:
      - unique_key:
          name: season_batting_key
          description: The combination of season and player_id is unique, and none of them is null.
          arguments: {columns: [season, player_id]}
      - expression_is_true:
          name: season_batting_hits_within_at_bats
          description: hits does not exceed at_bats.
          arguments: {expression: "hits <= at_bats"}
          config: {severity: warn}
    columns:
      - {name: season, description: The season's year.}
      - {name: player_id, description: MLB's id of the person.}
      - {name: player_name, description: The player's latest name.}
      - {name: clubs, description: "His teams' abbreviations, in alphabetical order, such as LAD/MIN."}
      - {name: games, description: Games with a line.}
      - {name: plate_appearances, description: Plate appearances.}
      - {name: at_bats, description: At-bats.}
      - {name: runs, description: Runs.}
      - {name: hits, description: Hits.}
      - {name: doubles, description: Doubles.}
      - {name: triples, description: Triples.}
      - {name: home_runs, description: Home runs.}
      - {name: runs_batted_in, description: Runs batted in.}
      - {name: walks, description: "Bases on balls, intentional ones included."}
      - {name: strikeouts, description: Strikeouts.}
      - {name: hit_by_pitch, description: Batters hit by a pitch.}
      - {name: sacrifice_flies, description: Sacrifice flies.}
      - {name: stolen_bases, description: Stolen bases.}
      - {name: caught_stealing, description: Times caught stealing.}
      - {name: total_bases, description: Bases gained by hits.}
      - {name: avg, description: Hits per at-bat; null without one.}
      - {name: obp, description: "(H + BB + HBP) / (AB + BB + HBP + SF)."}
      - {name: slg, description: Total bases per at-bat.}
      - {name: ops, description: OBP plus SLG.}
      - name: is_complete
        description: Every team for which he has a line is complete in the season's latest standings.
