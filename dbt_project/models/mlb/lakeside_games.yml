models:
  - name: lakeside_games
    description: One row per game at a Great Lakes venue, with the lake's temperature that day.
    data_tests:
      - unique_key:
          name: lakeside_games_key
          description: game_id is unique and not null.
          arguments: {columns: [game_id]}
    columns:
      - {name: game_id, description: MLB's gamePk.}
      - {name: game_date, description: "The official date: the day that the game counts for."}
      - {name: season, description: The season's year.}
      - name: game_type
        description: R regular, S spring, E exhibition, A All-Star; F, D, L and W are the postseason.
      - {name: venue_id, description: The venue's id.}
      - {name: venue_name, description: The venue's name at the time.}
      - {name: away_team_name, description: The away team's name at the time.}
      - {name: home_team_name, description: The home team's name at the time.}
      - {name: runs, description: Both teams' runs.}
      - {name: weather, description: "The sky condition, or Dome or Roof Closed."}
      - {name: wind_mph, description: Wind speed at the start.}
      - {name: wind_direction, description: Such as Out To CF.}
      - {name: air_degc, description: Air temperature at the start.}
      - {name: lake, description: "The nearest of the five lakes, as a region of sst.daily."}
      - name: lake_degc
        description: The whole lake's mean; null if that day is not loaded or the lake is frozen.
      - {name: product, description: "The product's id, from the granule's metadata."}
      - {name: is_final, description: False if the granule is near-real-time.}
      - name: is_outdated
        description: >-
          The lake's row was computed with an earlier region outline, ice_threshold or statistics version; a
          sync replaces it.
