name: cove
profile: cove
config-version: 2

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true
  # A user's ref() keeps its target when a later version of Cove adds a model of the same name.
  require_ref_searches_node_package_before_root: true

# A model's schema is its directory's name; see macros/generate_schema_name.sql.
models:
  cove:
    +materialized: table
    +persist_docs: {relation: true, columns: true}
    staging: &view
      +materialized: view
      +persist_docs: {relation: false, columns: false}
    intermediate: *view

seeds:
  cove:
    +persist_docs: {relation: true, columns: true}
