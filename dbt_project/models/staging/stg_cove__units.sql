select
    unit,
    version,
    problem
from {{ source('cove', 'units') }}
