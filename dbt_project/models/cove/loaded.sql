select * from {{ ref('stg_cove__units') }}
order by unit
