select * exclude (_unit) from {{ source('mlb', 'schedule') }}
