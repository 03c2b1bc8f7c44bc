models:
  - name: venues
    description: One row per venue with a listed game. Its location is null where the API gives none.
    data_tests:
      - unique_key:
          name: venues_key
          description: venue_id is unique and not null.
          arguments: {columns: [venue_id]}
    columns:
      - {name: venue_id, description: The venue's id.}
      - {name: venue_name, description: The venue's latest name.}
      - {name: city, description: The city.}
      - {name: state, description: The state or province.}
      - {name: country, description: The country.}
      - {name: latitude, description: Degrees north.}
      - {name: longitude, description: Degrees east.}
      - {name: elevation_feet, description: Height above sea level.}
