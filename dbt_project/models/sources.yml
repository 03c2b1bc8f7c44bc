# Cove loads these from the store before dbt runs. A source table that is not listed here, such as a
# plug-in's, is declared by cove/warehouse/project.py.
sources:
  - name: mlb
    schema: raw_mlb
    tables:
      - name: games
      - name: batting
      - name: pitching
      - name: schedule
      - name: teams
      - name: venues
      - name: revisions
      - name: analyses
      - name: days

  - name: sst
    schema: raw_sst
    tables:
      - name: daily
      - name: days

  - name: cove
    schema: raw_cove
    tables:
      - name: settings
      - name: units
