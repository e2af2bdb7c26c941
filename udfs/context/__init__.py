"""Methods for rows that have a time or a place."""
