models:
  - name: games
    description: >-
      One row per played game, of any type. A suspended game counts once, on its official date. A game id that
      MLB lists as played on several dates counts once, on the latest.
    data_tests:
      - unique_key:
          name: games_key
          description: game_id is unique and not null.
          arguments: {columns: [game_id]}
      - game_id_has_one_date:
          name: games_id_has_one_date
          description: No game_id is stored under several dates. Of one that is, only the latest date counts.
          config: {severity: warn}
      - expression_is_true:
          name: games_margin_is_the_difference
          description: margin equals the absolute difference between home_score and away_score.
          arguments: {expression: "margin = abs(home_score - away_score)"}
    columns:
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
      - {name: away_team_id, description: The away team's id.}
      - {name: home_team_id, description: The home team's id.}
      - {name: away_score, description: The away team's runs.}
      - {name: home_score, description: The home team's runs.}
      - {name: margin, description: The absolute difference in runs; 0 in a tie.}
      - {name: away_hits, description: The away team's hits.}
      - {name: home_hits, description: The home team's hits.}
      - {name: away_errors, description: The away team's errors.}
      - {name: home_errors, description: The home team's errors.}
      - {name: duration_minutes, description: "Duration of play, without delays."}
      - {name: delay_minutes, description: Duration of delays; null where the game's duration is not given.}
      - {name: attendance, description: "Null where none is given, as in many doubleheader openers."}
      - {name: day_night, description: day or night.}
      - {name: temperature_degf, description: Air temperature at the start.}
      - {name: weather, description: "The sky condition, or Dome or Roof Closed."}
      - {name: wind_mph, description: Wind speed at the start.}
      - {name: wind_direction, description: Such as Out To CF.}
      - {name: resumed_on, description: The day on which a suspended game was resumed.}
      - {name: sides_reversed, description: MLB's flag that the home team played as the visitor.}
