"""Detectors that cluster the rows, and flag those that fit no sizeable cluster."""
