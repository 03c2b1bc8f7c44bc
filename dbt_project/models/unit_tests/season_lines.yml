unit_tests:
  - name: season_batting_computes_rates_from_summed_counts
    description: >-
      Player 7 has a line for each team in game 1, and his spring game does not count: AVG 3/8, OBP (3 + 4 +
      2) / (8 + 4 + 2 + 2), SLG (2 + 3 + 4) / 8. Player 8 has no at-bat.
    model: season_batting
    given:
      - input: ref('batting')
        format: csv
        rows: |
          season,game_type,game_id,team_id,player_id,at_bats,hits,doubles,triples,home_runs,walks,hit_by_pitch,sacrifice_flies
          2025,R,1,1,7,4,2,1,0,1,1,0,0
          2025,R,1,2,7,1,0,0,0,0,1,1,1
          2025,R,2,2,7,3,1,0,1,0,2,1,1
          2025,S,3,1,7,5,5,0,0,0,0,0,0
          2025,R,1,1,8,0,0,0,0,0,1,0,0
      - input: ref('pitching')
        rows: []
      - input: ref('teams')
        format: csv
        rows: |
          season,team_id,abbreviation
          2025,1,MIN
          2025,2,LAD
      - input: ref('standings')
        format: csv
        rows: |
          season,team_id,is_latest,is_complete
          2025,1,true,true
          2025,1,false,false
          2025,2,true,false
    expect:
      format: csv
      rows: |
        player_id,clubs,games,at_bats,total_bases,avg,obp,slg,ops,is_complete
        7,LAD/MIN,2,8,9,0.375,0.5625,1.125,1.6875,false
        8,MIN,1,0,0,,1,,,true

  - name: season_batting_by_team_separates_a_traded_players_teams
    description: >-
      Each row has the rates and the completeness of one team. Team 3 has no standings.
    model: season_batting_by_team
    given:
      - input: ref('batting')
        format: csv
        rows: |
          season,game_type,game_id,team_id,player_id,at_bats,hits,doubles,triples,home_runs,walks,hit_by_pitch,sacrifice_flies
          2025,R,1,1,7,4,2,1,0,1,0,0,0
          2025,R,2,2,7,4,1,0,1,0,0,0,0
          2025,R,3,3,7,1,0,0,0,0,0,0,0
      - input: ref('pitching')
        rows: []
      - input: ref('teams')
        format: csv
        rows: |
          season,team_id,abbreviation
          2025,1,MIN
          2025,2,LAD
      - input: ref('standings')
        format: csv
        rows: |
          season,team_id,is_latest,is_complete
          2025,1,true,true
          2025,1,false,false
          2025,2,true,false
    expect:
      format: csv
      rows: |
        team_id,clubs,avg,slg,is_complete
        1,MIN,0.5,1.5,true
        2,LAD,0.25,0.75,false
        3,,0,0,false

  - name: season_pitching_rates_exclude_lines_with_unknown_outs
    description: >-
      In 6 innings player 7 has 3 earned runs, 9 walks and hits, and 8 strikeouts. Game 3 adds to his totals
      but not to his rates. Player 8 has no out, and also batted for an incomplete team.
    model: season_pitching
    given:
      - input: ref('pitching')
        format: csv
        rows: |
          season,game_type,game_id,team_id,player_id,outs,earned_runs,hits,walks,strikeouts
          2025,R,1,1,7,10,2,4,1,5
          2025,R,2,1,7,8,1,2,2,3
          2025,R,3,1,7,,9,9,9,9
          2025,R,1,1,8,0,1,1,0,0
      - input: ref('batting')
        format: csv
        rows: |
          season,game_type,team_id,player_id
          2025,R,2,8
      - input: ref('teams')
        format: csv
        rows: |
          season,team_id,abbreviation
          2025,1,MIN
          2025,2,LAD
      - input: ref('standings')
        format: csv
        rows: |
          season,team_id,is_latest,is_complete
          2025,1,true,true
          2025,1,false,false
          2025,2,true,false
    expect:
      format: csv
      rows: |
        player_id,games,earned_runs,innings,era,whip,k_per_9,is_complete
        7,3,12,6,4.5,1.5,12,true
        8,1,1,0,,,,false
