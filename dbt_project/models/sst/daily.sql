select * from {{ ref('stg_sst__daily') }}
order by region, date
