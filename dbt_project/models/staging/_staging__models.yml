models:
  - name: stg_cove__units
    description: One row per stored partition or analysis file, with its loaded version and any read error.

  - name: stg_mlb__analyses
    description: One row per stored analysis. made_from is the hash of the partition versions that it read.

  - name: stg_mlb__batting
    description: One row per stored date, game, team and batter, including All-Star tiebreaker placeholders.

  - name: stg_mlb__days
    description: One row per loaded MLB partition, including days with no game.

  - name: stg_mlb__games
    description: One row per stored date and played game. A game_id can appear under several dates.

  - name: stg_mlb__pitching
    description: One row per stored date, game, team and pitcher, including All-Star tiebreaker placeholders.

  - name: stg_mlb__revisions
    description: One row per value that MLB changed after Cove had published it.

  - name: stg_mlb__schedule
    description: One row per game and date that it is listed under.

  - name: stg_mlb__teams
    description: One row per date and team that played on it.

  - name: stg_mlb__venues
    description: One row per date and venue with a listed game.

  - name: stg_sst__daily
    description: One row per region and day, with the definition under which an outdated row was computed.
