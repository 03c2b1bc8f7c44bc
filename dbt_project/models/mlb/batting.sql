select * from {{ ref('stg_mlb__batting') }}
