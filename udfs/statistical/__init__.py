"""Detectors that test rows against a fitted distribution."""
