models:
  - name: teams
    description: One row per season and team that played in it, as its latest boxscore describes it.
    data_tests:
      - unique_key:
          name: teams_key
          description: The combination of season and team_id is unique, and none of them is null.
          arguments: {columns: [season, team_id]}
      - has_league_and_division:
          name: teams_have_league_and_division
          description: >-
            Every team with a regular-season game has a league and, from 1969, a division, so that it can be
            ranked.
          config: {severity: warn}
    columns:
      - {name: season, description: The season's year.}
      - {name: team_id, description: "The team's id, which is stable across name changes."}
      - {name: team_name, description: The full name that season.}
      - {name: abbreviation, description: Such as MIN.}
      - {name: nickname, description: Such as Twins.}
      - {name: city, description: Where the team plays.}
      - {name: sport_id, description: "1 in the major leagues; exhibition opponents can have other values."}
      - {name: league_id, description: "103 American, 104 National."}
      - {name: league_name, description: The league's name.}
      - {name: division_id, description: "Null for All-Star teams, and before 1969."}
      - {name: division_name, description: The division's name.}
      - {name: home_venue_id, description: The team's home venue.}
