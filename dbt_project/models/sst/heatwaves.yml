models:
  - name: heatwaves
    description: >-
      One row per region, product and marine heatwave: five days or more above the warm threshold.
    data_tests:
      - unique_key:
          name: heatwaves_key
          description: The combination of region, product and start_date is unique, and none of them is null.
          arguments: {columns: [region, product, start_date]}
    columns: &event_columns
      - {name: region, description: "The region, or one of the five lakes within great_lakes."}
      - {name: product, description: "The product's id, from the granule's metadata."}
      - {name: start_date, description: The first day.}
      - {name: peak_date, description: The day furthest from the climatology.}
      - {name: end_date, description: "The last day, inclusive."}
      - {name: duration_days, description: Days from start to end.}
      - {name: category, description: "Moderate, Strong, Severe or Extreme (Hobday et al. 2018)."}
      - {name: intensity_max_degc, description: The anomaly at the peak; negative in a cold spell.}
      - {name: intensity_mean_degc, description: The mean anomaly.}
      - {name: intensity_cumulative_degc_days, description: The sum of the days' anomalies.}
      - {name: intensity_std_degc, description: The anomalies' standard deviation.}
      - {name: peak_temperature_degc, description: The temperature at the peak.}
      - {name: onset_degc_per_day, description: "The rate of onset, from the start to the peak."}
      - {name: decline_degc_per_day, description: "The rate of decline, from the peak to the end."}
      - {name: moderate_days, description: Days in the moderate category.}
      - {name: strong_days, description: Days in the strong category.}
      - {name: severe_days, description: Days in the severe category.}
      - {name: extreme_days, description: Days in the extreme category.}
      - {name: missing_days, description: Days within it that have no temperature.}
      - {name: is_ongoing, description: It lasts to the end of the series.}
      - {name: baseline_start_year, description: The first year of the baseline in which the series has data.}
      - {name: baseline_end_year, description: The last such year.}
      - {name: is_outdated, description: It is computed from rows of sst.daily that are outdated.}

  - name: cold_spells
    description: "One row per region, product and cold spell: five days or more below the cold threshold."
    data_tests:
      - unique_key:
          name: cold_spells_key
          description: The combination of region, product and start_date is unique, and none of them is null.
          arguments: {columns: [region, product, start_date]}
    columns: *event_columns
