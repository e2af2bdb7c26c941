packages:
  - local: packages/outlier_db
