models:
  - name: baselines
    description: >-
      One row per region and product: whether its series is long enough for a climatology and events, and if
      not, why.
    data_tests:
      - unique_key:
          name: baselines_key
          description: The combination of region and product is unique, and none of them is null.
          arguments: {columns: [region, product]}
    columns:
      - {name: region, description: "The region, or one of the five lakes within great_lakes."}
      - {name: product, description: "The product's id, from the granule's metadata."}
      - {name: first_date, description: The series' first day.}
      - {name: last_date, description: Its last day.}
      - {name: requested_start_year, description: The first year of the setting warehouse.baseline.}
      - {name: requested_end_year, description: Its last year.}
      - {name: baseline_start_year, description: The first year of the baseline in which the series has data.}
      - {name: baseline_end_year, description: The last such year.}
      - name: is_sufficient
        description: The series covers 80 % of the requested years, and at least three.
      - {name: reason, description: "Why it has no climatology or excludes days, and the fix; else null."}
      - {name: is_outdated, description: It is computed from rows of sst.daily that are outdated.}
      - {name: outdated_definition, description: "The series' definition, as in sst.daily."}
      - name: excluded_days
        description: Days excluded from the series, since they have another definition.
