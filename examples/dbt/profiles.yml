customs:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: customs.duckdb
      threads: 4
      plugins:
        - module: outlier_db.dbt
