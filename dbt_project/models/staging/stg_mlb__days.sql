select
    day,
    version
from {{ source('mlb', 'days') }}
