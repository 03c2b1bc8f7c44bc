{# Rows for which `expression`, which may use window functions, is false. A null result passes. #}
{% test expression_is_true(model, expression) %}
with evaluated as (
    select *, {{ expression }} as _is_true from {{ model }}
)

select * exclude (_is_true) from evaluated where not _is_true
{% endtest %}
