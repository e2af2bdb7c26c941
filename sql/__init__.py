"""The SQL macros, as package data. `outlier_db.catalog` reads them."""
