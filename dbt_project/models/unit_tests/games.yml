unit_tests:
  - name: games_keep_the_latest_date_of_a_duplicate_game_id
    description: >-
      Game 1 is stored under two dates.
    model: games
    given:
      - input: ref('stg_mlb__games')
        format: csv
        rows: |
          game_id,game_date,home_score
          1,2025-04-01,3
          1,2025-04-02,5
          2,2025-04-01,7
    expect:
      format: csv
      rows: |
        game_id,game_date,home_score
        1,2025-04-02,5
        2,2025-04-01,7

  - name: batting_omits_earlier_duplicates_and_placeholder_players
    description: >-
      Player 8 appears only under the earlier date of game 1. Player 10 is the placeholder of an All-Star
      tiebreaker, and player 11 has no name.
    model: batting
    given:
      - input: ref('stg_mlb__batting')
        format: csv
        rows: |
          game_id,game_date,game_type,player_id,player_name
          1,2025-04-01,R,7,Ames
          1,2025-04-01,R,8,Boyd
          1,2025-04-02,R,7,Ames
          2,2025-04-01,A,9,Cole
          2,2025-04-01,A,10,National League
          2,2025-04-01,A,11,
    expect:
      format: csv
      rows: |
        game_id,game_date,player_id
        1,2025-04-02,7
        2,2025-04-01,9
        2,2025-04-01,11

  - name: pitching_omits_earlier_duplicates_and_placeholder_players
    description: >-
      Player 8 appears only under the earlier date of game 1. Player 10 is the placeholder of an All-Star
      tiebreaker, and player 11 has no name.
    model: pitching
    given:
      - input: ref('stg_mlb__pitching')
        format: csv
        rows: |
          game_id,game_date,game_type,player_id,player_name
          1,2025-04-01,R,7,Ames
          1,2025-04-01,R,8,Boyd
          1,2025-04-02,R,7,Ames
          2,2025-04-01,A,9,Cole
          2,2025-04-01,A,10,National League
          2,2025-04-01,A,11,
    expect:
      format: csv
      rows: |
        game_id,game_date,player_id
        1,2025-04-02,7
        2,2025-04-01,9
        2,2025-04-01,11

  - name: schedule_final_fate_is_played_or_else_the_latest_fate
    description: >-
      Game 1 is suspended and resumed, game 2 is made up, and game 3 is postponed and then cancelled.
    model: schedule
    given:
      - input: ref('stg_mlb__schedule')
        format: csv
        rows: |
          game_id,listed_date,fate
          1,2025-04-01,played
          1,2025-04-02,resumed
          2,2025-04-01,postponed
          2,2025-04-02,played
          3,2025-04-01,postponed
          3,2025-04-02,cancelled
    expect:
      format: csv
      rows: |
        game_id,listed_date,final_fate
        1,2025-04-01,played
        1,2025-04-02,played
        2,2025-04-01,played
        2,2025-04-02,played
        3,2025-04-01,cancelled
        3,2025-04-02,cancelled
