"""Turns a query that calls the pure SQL functions into plain SQL for another engine.

1. `query.py` finds the calls, and has each write its DuckDB SQL, just as when it runs.
2. `relations.py` spells out every column list, and `expressions.py` expands the helper macros. Both
   ask `oracle.py`, an empty DuckDB database, for types and for the values of constants.
3. `targets.py` writes what is left in the other dialect, and refuses whatever it does not know.
"""
