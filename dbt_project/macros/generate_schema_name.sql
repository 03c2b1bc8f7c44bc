{# models/mlb/games.sql becomes mlb.games, unless it configures a schema. Seeds and snapshots do the same. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {%- set directories = node.original_file_path.replace('\\', '/').split('/')[1:-1] -%}
    {{ custom_schema_name or (directories[0] if directories else target.schema) }}
{%- endmacro %}
