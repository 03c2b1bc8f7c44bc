models:
  - name: climatology
    description: One row per region, product and day of the year, after Hobday et al. 2016.
    data_tests:
      - unique_key:
          name: climatology_key
          description: The combination of region, product and month_day is unique, and none of them is null.
          arguments: {columns: [region, product, month_day]}
    columns:
      - {name: region, description: "The region, or one of the five lakes within great_lakes."}
      - {name: product, description: "The product's id, from the granule's metadata."}
      - {name: month_day, description: "MM-DD, 02-29 included."}
      - name: climatology_degc
        description: The climatological mean for the day of the year; null where it is mostly frozen.
      - {name: warm_threshold_degc, description: The 90th percentile for the day of the year.}
      - {name: cold_threshold_degc, description: The 10th percentile.}
      - {name: baseline_start_year, description: The first year of the baseline in which the series has data.}
      - {name: baseline_end_year, description: The last such year.}
      - {name: is_outdated, description: It is computed from rows of sst.daily that are outdated.}
