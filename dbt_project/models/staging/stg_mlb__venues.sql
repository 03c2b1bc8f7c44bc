select
    listed_date,
    venue_id,
    venue_name,
    city,
    state,
    country,
    latitude,
    longitude,
    elevation_feet
from {{ source('mlb', 'venues') }}
