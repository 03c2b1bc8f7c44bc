models:
  - name: daily
    description: One row per region and day. Temperatures are of open water, and null when it is all frozen.
    data_tests:
      - unique_key:
          name: daily_key
          description: The combination of region and date is unique, and none of them is null.
          arguments: {columns: [region, date]}
      - expression_is_true:
          name: daily_kept_within_water
          description: kept_cells does not exceed water_cells.
          arguments: {expression: "kept_cells <= water_cells"}
      - expression_is_true:
          name: daily_has_one_product_a_region
          description: >-
            All rows of a region have the same product, since a change of product shifts the series.
          arguments: {expression: "min(product) over (partition by region) = product"}
          config: {severity: warn}
    columns:
      - {name: region, description: "The region, or one of the five lakes within great_lakes."}
      - {name: date, description: "The day of the analysis, in UTC."}
      - {name: mean_degc, description: "Mean temperature, weighted by cell area."}
      - {name: min_degc, description: The coldest cell.}
      - {name: max_degc, description: The warmest cell.}
      - {name: std_degc, description: "Standard deviation across cells, weighted by area."}
      - {name: error_degc, description: "Mean analysis error, weighted by area."}
      - {name: water_cells, description: Cells of open water or ice.}
      - {name: kept_cells, description: "Cells of open water: those not classified as ice."}
      - {name: ice_share, description: The share of the water's area that is ice.}
      - {name: product, description: "The product's id, from the granule's metadata."}
      - {name: is_final, description: False if the granule is near-real-time.}
      - {name: granule, description: The name of the granule that the row comes from.}
      - name: is_outdated
        description: >-
          It was computed with an earlier outline, ice_threshold or version of the statistics. A sync replaces
          it.
      - name: outdated_definition
        description: That earlier definition's id; null if its temperatures are current.
