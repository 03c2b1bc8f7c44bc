models:
  - name: standings
    description: >-
      One row per day and team: the regular season's record at the end of that day, counted from the loaded
      games and forfeits. It is the official record where is_complete is true.
    data_tests:
      - unique_key:
          name: standings_key
          description: The combination of date and team_id is unique, and none of them is null.
          arguments: {columns: [date, team_id]}
      - expression_is_true:
          name: standings_wins_equal_losses
          description: On each date, the wins of all teams equal their losses.
          arguments: {expression: "sum(wins - losses) over (partition by date) = 0"}
    columns:
      - {name: season, description: The season's year.}
      - name: date
        description: Each day from the season's first loaded game to its last, days off included.
      - {name: team_id, description: "The team's id, which is stable across name changes."}
      - {name: team_name, description: The team's name that season.}
      - {name: league_name, description: The league's name.}
      - name: division_name
        description: The division's name; before 1969, null, and teams are ranked in their league.
      - {name: games, description: Games played or forfeited.}
      - {name: wins, description: Games won.}
      - {name: losses, description: Games lost.}
      - {name: ties, description: "Games tied, which count as neither."}
      - {name: win_pct, description: wins / (wins + losses).}
      - name: division_rank
        description: >-
          Rank by win_pct; tied teams share a rank, as no tie-breaker is applied. Null for a team whose league
          or division is unknown.
      - name: games_back
        description: Games behind the division's best margin of wins over losses; null where division_rank is.
      - {name: runs_scored, description: Runs scored; a forfeit adds none.}
      - {name: runs_allowed, description: Runs allowed.}
      - {name: run_differential, description: Runs scored minus runs allowed.}
      - {name: pythagorean_pct, description: "The win_pct expected from runs, with the exponent 1.83."}
      - {name: pythagorean_wins, description: "The wins expected, to the nearest game."}
      - {name: pythagorean_losses, description: The losses expected.}
      - {name: is_latest, description: This is the season's last loaded day.}
      - {name: counted_from, description: The day of the season's first loaded game.}
      - name: missing_days
        description: >-
          Days up to this date that are not loaded and can hold games of the season. They are counted from
          opening day, or from 15 March unless MLB's records show that counted_from is opening day.
      - name: is_complete
        description: >-
          The counted games agree with the team's record in MLB's schedule, so none is missing up to this
          date. False where that is unknown. `cove mlb sync --season YEAR` loads what is missing.
