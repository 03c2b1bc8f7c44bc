unit_tests:
  - name: standings_rank_teams_within_their_division
    description: >-
      Team 3 ranks as .500 before its first game, and then shares a rank with team 2. A tie is neither a win
      nor a loss, the spring game does not count, and team 5 has no division to be ranked in.
    model: standings
    given:
      - input: ref('schedule')
        rows: []
      - input: ref('team_games')
        format: csv
        rows: |
          season,game_type,game_id,game_date,team_id,result,runs_scored,runs_allowed
          2025,R,1,2025-04-01,1,W,5,2
          2025,R,1,2025-04-01,2,L,2,5
          2025,R,2,2025-04-01,4,T,2,2
          2025,R,2,2025-04-01,5,T,2,2
          2025,R,3,2025-04-02,1,W,3,1
          2025,R,3,2025-04-02,3,L,1,3
          2025,S,4,2025-04-02,2,W,9,0
          2025,S,4,2025-04-02,1,L,0,9
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day
          2025-04-01
          2025-04-02
      - input: ref('teams')
        format: csv
        rows: |
          season,team_id,league_id,division_id
          2025,1,103,200
          2025,2,103,200
          2025,3,103,200
          2025,4,103,201
          2025,5,103,
    expect:
      format: csv
      rows: |
        date,team_id,games,wins,losses,ties,win_pct,division_rank,games_back,run_differential,pythagorean_wins
        2025-04-01,1,1,1,0,0,1,1,0,3,1
        2025-04-01,2,1,0,1,0,0,3,1,-3,0
        2025-04-01,3,0,0,0,0,,2,0.5,0,
        2025-04-01,4,1,0,0,1,,1,0,0,0
        2025-04-01,5,1,0,0,1,,,,0,0
        2025-04-02,1,2,2,0,0,1,1,0,5,2
        2025-04-02,2,1,0,1,0,0,2,1.5,-3,0
        2025-04-02,3,1,0,1,0,0,2,1.5,-2,0
        2025-04-02,4,1,0,0,1,,1,0,0,0
        2025-04-02,5,1,0,0,1,,,,0,0

  - name: standings_rank_teams_within_their_league_before_1969
    description: >-
      There were no divisions, so team 2 is first in its league despite its loss.
    model: standings
    given:
      - input: ref('schedule')
        rows: []
      - input: ref('team_games')
        format: csv
        rows: |
          season,game_type,game_id,game_date,team_id,result,runs_scored,runs_allowed
          1968,R,1,1968-04-10,1,W,4,1
          1968,R,1,1968-04-10,2,L,1,4
          1968,R,2,1968-04-10,1,W,4,1
          1968,R,2,1968-04-10,3,L,1,4
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day
          1968-04-10
      - input: ref('teams')
        format: csv
        rows: |
          season,team_id,league_id,division_id
          1968,1,103,
          1968,2,104,
          1968,3,103,
    expect:
      format: csv
      rows: |
        team_id,division_rank,games_back
        1,1,0
        2,1,0
        3,2,1.5

  - name: standings_are_incomplete_after_a_gap_unless_a_later_record_matches
    description: >-
      2 April is not loaded. On 3 April MLB's record shows that team 1 played that day and that team 3 did
      not. Nothing shows whether teams 2 and 4 did.
    model: standings
    given:
      - input: ref('schedule')
        rows:
          - {season: 2025, game_type: R, game_id: 1, game_date: 2025-04-01, fate: played,
             away_team_id: 1, away_record_wins: 1, away_record_losses: 0,
             home_team_id: 2, home_record_wins: 0, home_record_losses: 1}
          - {season: 2025, game_type: R, game_id: 2, game_date: 2025-04-01, fate: played,
             away_team_id: 3, away_record_wins: 1, away_record_losses: 0,
             home_team_id: 4, home_record_wins: 0, home_record_losses: 1}
          - {season: 2025, game_type: R, game_id: 4, game_date: 2025-04-03, fate: played,
             away_team_id: 1, away_record_wins: 3, away_record_losses: 0,
             home_team_id: 3, home_record_wins: 1, home_record_losses: 1}
      - input: ref('team_games')
        format: csv
        rows: |
          season,game_type,game_id,game_date,team_id,result,runs_scored,runs_allowed
          2025,R,1,2025-04-01,1,W,4,1
          2025,R,1,2025-04-01,2,L,1,4
          2025,R,2,2025-04-01,3,W,4,1
          2025,R,2,2025-04-01,4,L,1,4
          2025,R,4,2025-04-03,1,W,4,1
          2025,R,4,2025-04-03,3,L,1,4
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day
          2025-04-01
          2025-04-03
      - input: ref('teams')
        rows: []
    expect:
      format: csv
      rows: |
        date,team_id,missing_days,is_complete
        2025-04-01,1,0,true
        2025-04-01,2,0,true
        2025-04-01,3,0,true
        2025-04-01,4,0,true
        2025-04-02,1,1,false
        2025-04-02,2,1,false
        2025-04-02,3,1,true
        2025-04-02,4,1,false
        2025-04-03,1,1,false
        2025-04-03,2,1,false
        2025-04-03,3,1,true
        2025-04-03,4,1,false

  - name: standings_count_missing_days_from_15_march_after_a_missed_opener
    description: >-
      Teams 1 and 2 played before the first loaded game. 15 March to 2 April are 19 days, of which one is
      loaded.
    model: standings
    given:
      - input: ref('schedule')
        rows:
          - {season: 2025, game_type: R, game_id: 2, game_date: 2025-04-03, fate: played,
             away_team_id: 1, away_record_wins: 2, away_record_losses: 0,
             home_team_id: 2, home_record_wins: 0, home_record_losses: 2}
          - {season: 2025, game_type: R, game_id: 3, game_date: 2025-04-03, fate: played,
             away_team_id: 3, away_record_wins: 1, away_record_losses: 0,
             home_team_id: 4, home_record_wins: 0, home_record_losses: 1}
      - input: ref('team_games')
        format: csv
        rows: |
          season,game_type,game_id,game_date,team_id,result,runs_scored,runs_allowed
          2025,R,2,2025-04-03,1,W,4,1
          2025,R,2,2025-04-03,2,L,1,4
          2025,R,3,2025-04-03,3,W,4,1
          2025,R,3,2025-04-03,4,L,1,4
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day
          2025-03-20
          2025-04-03
      - input: ref('teams')
        rows: []
    expect:
      format: csv
      rows: |
        team_id,counted_from,missing_days,is_complete
        1,2025-04-03,18,false
        2,2025-04-03,18,false
        3,2025-04-03,18,true
        4,2025-04-03,18,true

  - name: standings_stay_complete_after_a_doubleheader_and_a_day_off
    description: >-
      Teams 1 and 2 are compared with the record after their second game, and do not play on 2 April. The
      first game of teams 3 and 4 has no record, so they stay incomplete although their next record matches.
    model: standings
    given:
      - input: ref('schedule')
        rows:
          - {season: 2025, game_type: R, game_id: 2, game_date: 2025-04-01, fate: played,
             away_team_id: 1, away_record_wins: 1, away_record_losses: 0,
             home_team_id: 2, home_record_wins: 0, home_record_losses: 1}
          - {season: 2025, game_type: R, game_id: 1, game_date: 2025-04-01, fate: played,
             away_team_id: 1, away_record_wins: 1, away_record_losses: 1,
             home_team_id: 2, home_record_wins: 1, home_record_losses: 1}
          - {season: 2025, game_type: R, game_id: 3, game_date: 2025-04-01, fate: played,
             away_team_id: 3,
             home_team_id: 4}
          - {season: 2025, game_type: R, game_id: 4, game_date: 2025-04-02, fate: played,
             away_team_id: 3, away_record_wins: 2, away_record_losses: 0,
             home_team_id: 4, home_record_wins: 0, home_record_losses: 2}
      - input: ref('team_games')
        format: csv
        rows: |
          season,game_type,game_id,game_date,team_id,result,runs_scored,runs_allowed
          2025,R,2,2025-04-01,1,W,4,1
          2025,R,2,2025-04-01,2,L,1,4
          2025,R,1,2025-04-01,2,W,4,1
          2025,R,1,2025-04-01,1,L,1,4
          2025,R,3,2025-04-01,3,W,4,1
          2025,R,3,2025-04-01,4,L,1,4
          2025,R,4,2025-04-02,3,W,4,1
          2025,R,4,2025-04-02,4,L,1,4
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day
          2025-04-01
          2025-04-02
      - input: ref('teams')
        rows: []
    expect:
      format: csv
      rows: |
        date,team_id,is_latest,is_complete
        2025-04-01,1,false,true
        2025-04-01,2,false,true
        2025-04-01,3,false,false
        2025-04-01,4,false,false
        2025-04-02,1,true,true
        2025-04-02,2,true,true
        2025-04-02,3,true,false
        2025-04-02,4,true,false

  - name: standings_count_a_forfeit_once_with_no_runs
    description: >-
      Game 2 is listed as forfeited twice. Game 1 has a forfeit winner too, but is already counted as a played
      game.
    model: standings
    given:
      - input: ref('schedule')
        rows:
          - {season: 2025, game_type: R, game_id: 1, game_date: 2025-04-01, fate: forfeited, forfeit_winner_id: 1,
             away_team_id: 1, away_record_wins: 1, away_record_losses: 0,
             home_team_id: 2, home_record_wins: 0, home_record_losses: 1}
          - {season: 2025, game_type: R, game_id: 2, game_date: 2025-04-02, fate: forfeited, forfeit_winner_id: 2,
             away_team_id: 1, away_record_wins: 1, away_record_losses: 1,
             home_team_id: 2, home_record_wins: 1, home_record_losses: 1}
          - {season: 2025, game_type: R, game_id: 2, game_date: 2025-04-02, fate: forfeited, forfeit_winner_id: 2,
             away_team_id: 1, away_record_wins: 1, away_record_losses: 1,
             home_team_id: 2, home_record_wins: 1, home_record_losses: 1}
      - input: ref('team_games')
        format: csv
        rows: |
          season,game_type,game_id,game_date,team_id,result,runs_scored,runs_allowed
          2025,R,1,2025-04-01,1,W,4,1
          2025,R,1,2025-04-01,2,L,1,4
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day
          2025-04-01
          2025-04-02
      - input: ref('teams')
        rows: []
    expect:
      format: csv
      rows: |
        date,team_id,wins,losses,runs_scored,runs_allowed,is_complete
        2025-04-01,1,1,0,4,1,true
        2025-04-01,2,0,1,1,4,true
        2025-04-02,1,1,1,4,1,true
        2025-04-02,2,1,1,1,4,true
