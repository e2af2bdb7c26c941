"""Detectors that compare the density at a row with that at its neighbours."""
