models:
  - name: anomalies
    description: One row per region and day whose product and definition have a climatology.
    data_tests:
      - unique_key:
          name: anomalies_key
          description: The combination of region and date is unique, and none of them is null.
          arguments: {columns: [region, date]}
    columns:
      - {name: region, description: "The region, or one of the five lakes within great_lakes."}
      - {name: date, description: "The day of the analysis, in UTC."}
      - {name: product, description: "The product's id, from the granule's metadata."}
      - {name: mean_degc, description: "Mean temperature, weighted by cell area."}
      - name: climatology_degc
        description: The climatological mean for the day of the year; null where it is mostly frozen.
      - {name: anomaly_degc, description: mean_degc minus climatology_degc.}
      - {name: warm_threshold_degc, description: The 90th percentile for the day of the year.}
      - {name: cold_threshold_degc, description: The 10th percentile.}
      - {name: is_final, description: False if the granule is near-real-time.}
      - {name: baseline_start_year, description: The first year of the baseline in which the series has data.}
      - {name: baseline_end_year, description: The last such year.}
      - {name: is_outdated, description: It is computed from rows of sst.daily that are outdated.}
