"""Methods as functions of NumPy arrays. Nothing here imports duckdb."""
