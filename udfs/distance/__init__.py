"""Detectors that judge a row by its distance to other rows."""
