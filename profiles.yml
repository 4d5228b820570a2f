wordtrace:
  target: study
  outputs:
    study:
      type: duckdb
      path: warehouse.duckdb
      threads: 4
      plugins:
        - module: wordtrace.warehouse.plugin
      config_options:
        autoinstall_known_extensions: false
        storage_compatibility_version: v1.4.0
