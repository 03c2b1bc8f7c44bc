unit_tests:
  - name: anomalies_require_the_same_product_and_definition_as_the_baseline
    description: >-
      The leap day has its own climatology, and a frozen day has a null anomaly. 2 March has another
      definition than its baseline and 3 March another product, so they are omitted. All of lake_erie is
      outdated alike.
    model: anomalies
    given:
      - input: ref('daily')
        format: csv
        rows: |
          region,date,product,mean_degc,outdated_definition
          lake_huron,2024-02-29,MUR,3.5,
          lake_huron,2024-03-01,MUR,1.25,
          lake_huron,2025-03-01,MUR,,
          lake_huron,2024-03-02,MUR,9,old_outline
          lake_huron,2024-03-03,GAMSSA,9,
          lake_erie,2024-03-01,MUR,2,old_outline
      - input: ref('baselines')
        format: csv
        rows: |
          region,product,outdated_definition
          lake_huron,MUR,
          lake_huron,GAMSSA,
          lake_erie,MUR,old_outline
      - input: ref('climatology')
        format: csv
        rows: |
          region,product,month_day,climatology_degc
          lake_huron,MUR,02-29,2
          lake_huron,MUR,03-01,2.25
          lake_huron,MUR,03-02,2.5
          lake_huron,MUR,03-03,2.75
          lake_erie,MUR,03-01,1.5
    expect:
      format: csv
      rows: |
        region,date,climatology_degc,anomaly_degc
        lake_huron,2024-02-29,2,1.5
        lake_huron,2024-03-01,2.25,-1
        lake_huron,2025-03-01,2.25,
        lake_erie,2024-03-01,1.5,0.5

  - name: statistics_v1_is_a_separate_definition_only_in_freezing_regions
    description: >-
      One statistics_v1 day of arctic reaches -1.7 °C, so all of them keep their definition. Those of gulf are
      outdated too, but their temperatures are current. Any other definition is always kept.
    model: stg_sst__daily
    given:
      - input: source('sst', 'daily')
        format: csv
        rows: |
          _unit,region,date,product,min_degc
          sst/arctic/dt=2025-04-01,arctic,2025-04-01,MUR,-1.7
          sst/arctic/dt=2025-04-02,arctic,2025-04-02,MUR,1
          sst/arctic/dt=2025-04-03,arctic,2025-04-03,MUR,1
          sst/gulf/dt=2025-04-01,gulf,2025-04-01,MUR,-1.6
          sst/gulf/dt=2025-04-02,gulf,2025-04-02,MUR,-1.8
          sst/gulf/dt=2025-04-03,gulf,2025-04-03,MUR,20
      - input: source('sst', 'days')
        format: csv
        rows: |
          dataset,day,outdated_definition
          sst/arctic,2025-04-01,statistics_v1
          sst/arctic,2025-04-02,statistics_v1
          sst/arctic,2025-04-03,
          sst/gulf,2025-04-01,statistics_v1
          sst/gulf,2025-04-02,old_outline
          sst/gulf,2025-04-03,
    expect:
      format: csv
      rows: |
        region,date,is_outdated,outdated_definition
        arctic,2025-04-01,true,statistics_v1
        arctic,2025-04-02,true,statistics_v1
        arctic,2025-04-03,false,
        gulf,2025-04-01,true,
        gulf,2025-04-02,true,old_outline
        gulf,2025-04-03,false,
