"""Detectors that belong to none of the other families."""
