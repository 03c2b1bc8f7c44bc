select * exclude (_unit) from {{ source('mlb', 'batting') }}
