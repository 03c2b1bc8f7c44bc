unit_tests:
  - name: analyses_are_current_while_their_partition_versions_are_unchanged
    description: >-
      made_from is the MD5 hash of 'a,b', which are the versions of 1 and 2 April. No day of May is loaded.
    model: analyses
    given:
      - input: ref('stg_mlb__analyses')
        format: csv
        rows: |
          team_id,first_day,last_day,made_from
          1,2025-04-01,2025-04-02,b345e1dc09f20fdefdea469f09167892
          2,2025-04-02,2025-04-03,b345e1dc09f20fdefdea469f09167892
          3,2025-05-01,2025-05-02,b345e1dc09f20fdefdea469f09167892
      - input: ref('stg_mlb__days')
        format: csv
        rows: |
          day,version
          2025-04-02,b
          2025-04-01,a
          2025-04-03,c
    expect:
      format: csv
      rows: |
        team_id,is_current
        1,true
        2,false
        3,false
