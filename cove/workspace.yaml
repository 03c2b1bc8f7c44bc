load_from:
  - python_module: { location_name: mlb, module_name: mlb_platform.definitions }
  - python_module: { location_name: sst, module_name: sst_platform.definitions }
  - python_module: { location_name: warehouse, module_name: cove.definitions }
