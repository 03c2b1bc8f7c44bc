unit_tests:
  - name: lakeside_games_join_the_venues_lake_on_the_game_date
    description: >-
      Venue 17 is on Lake Michigan, venue 5 on Lake Erie, and venue 19 on no lake. The lake's temperature on 2
      April is not loaded.
    model: lakeside_games
    given:
      - input: ref('games')
        format: csv
        rows: |
          game_id,game_date,venue_id,away_score,home_score,temperature_degf
          1,2025-04-01,17,4,2,50
          2,2025-04-01,5,0,1,32
          3,2025-04-01,19,9,8,68
          4,2025-04-02,17,1,2,
      - input: ref('daily')
        format: csv
        rows: |
          region,date,mean_degc,is_outdated
          lake_michigan,2025-04-01,5.5,false
          lake_erie,2025-04-01,9,true
          great_lakes,2025-04-01,4,false
    expect:
      format: csv
      rows: |
        game_id,runs,air_degc,lake,lake_degc,is_outdated
        1,6,10,lake_michigan,5.5,false
        2,1,0,lake_erie,9,true
        4,3,,lake_michigan,,
