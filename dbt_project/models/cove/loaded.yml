models:
  - name: loaded
    description: "One row per stored day or analysis: the version that is loaded into the warehouse."
    data_tests:
      - expression_is_true:
          name: loaded_every_file_was_readable
          description: The current version of every partition and analysis file could be read from the store.
          arguments: {expression: "problem is null"}
          config: {severity: warn}
    columns:
      - name: unit
        description: The dataset and day, such as mlb/dt=2025-05-17, or the file's key in the store.
      - name: version
        description: >-
          A partition's directory in the store, or a file's fingerprint; null if none could be read.
      - name: problem
        description: >-
          Why the store's current version could not be read; self-repair or `sync --refresh` repairs it.
