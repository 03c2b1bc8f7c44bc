-- arg_max skips nulls, so a day on which the API gave no location does not erase a known one.
select
    venue_id,
    arg_max(venue_name, listed_date) as venue_name,
    arg_max(city, listed_date) as city,
    arg_max(state, listed_date) as state,
    arg_max(country, listed_date) as country,
    arg_max(latitude, listed_date) as latitude,
    arg_max(longitude, listed_date) as longitude,
    arg_max(elevation_feet, listed_date) as elevation_feet
from {{ ref('stg_mlb__venues') }}
group by venue_id
order by venue_id
