# Cove runs a copy of this project in <warehouse.path>.state/dbt/<project>/. The path is that of the draft
# database, never of the file that users read.
cove:
  target: draft
  outputs:
    draft:
      type: duckdb
      path: ../../draft/warehouse.duckdb
      threads: 1
      config_options:
        storage_compatibility_version: v1.0.0
        autoinstall_known_extensions: false
