select * exclude (_unit) from {{ source('mlb', 'analyses') }}
