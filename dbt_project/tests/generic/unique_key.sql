{# Rows whose `columns` are duplicated or null. All columns are returned, to show where a duplicate came from. #}
{% test unique_key(model, columns) %}
with duplicate_keys as (
    select {{ columns | join(', ') }} from {{ model }} group by all having count(*) > 1
)

select * from {{ model }} semi join duplicate_keys using ({{ columns | join(', ') }})
union all
select * from {{ model }} where {{ columns | join(' is null or ') }} is null
{% endtest %}
