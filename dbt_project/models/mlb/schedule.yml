models:
  - name: schedule
    description: One row per game and day that it is listed under, with its disposition.
    data_tests:
      - unique_key:
          name: schedule_key
          description: The combination of listed_date and game_id is unique, and none of them is null.
          arguments: {columns: [listed_date, game_id]}
    columns:
      - {name: listed_date, description: The day that the row is listed under.}
      - {name: game_id, description: MLB's gamePk.}
      - {name: game_date, description: "The official date: the day that the game counts for."}
      - {name: season, description: The season's year.}
      - name: game_type
        description: R regular, S spring, E exhibition, A All-Star; F, D, L and W are the postseason.
      - {name: game_number, description: "2 for the second game of a doubleheader, else 1."}
      - {name: is_doubleheader, description: One of two games scheduled between the teams that day.}
      - {name: starts_at, description: The scheduled start.}
      - {name: scheduled_innings, description: "9, or 7 in the doubleheaders of 2020 and 2021."}
      - {name: status, description: "MLB's detailed status, such as Final or Completed Early."}
      - {name: status_reason, description: "The reason for the status, such as Rain or Tied."}
      - {name: venue_id, description: The venue's id.}
      - {name: venue_name, description: The venue's name at the time.}
      - {name: away_team_name, description: The away team's name at the time.}
      - {name: home_team_name, description: The home team's name at the time.}
      - name: fate
        description: >-
          played, resumed (finished here, counted on game_date), postponed, cancelled, forfeited, no_result or
          left_out; until it is final, scheduled, in_progress, suspended or just_ended.
      - {name: away_team_id, description: "The away team's id, or a placeholder's before a postseason round."}
      - {name: home_team_id, description: "The home team's id, or a placeholder's before a postseason round."}
      - {name: away_score, description: "The away team's runs, once the game is final."}
      - {name: home_score, description: "The home team's runs, once the game is final."}
      - {name: moved_to, description: The day to which it was postponed or suspended.}
      - {name: moved_from, description: The day from which it was postponed or suspended.}
      - {name: forfeit_winner_id, description: The team that was awarded a forfeited game.}
      - {name: away_record_wins, description: The away team's wins in MLB's record after the game.}
      - {name: home_record_wins, description: The home team's wins in MLB's record after the game.}
      - {name: away_record_losses, description: The away team's losses in MLB's record after the game.}
      - {name: home_record_losses, description: The home team's losses in MLB's record after the game.}
      - {name: away_record_ties, description: The away team's ties in MLB's record after the game.}
      - {name: home_record_ties, description: The home team's ties in MLB's record after the game.}
      - name: final_fate
        description: >-
          The game's final disposition according to the loaded days: played, for a game that was made up.
