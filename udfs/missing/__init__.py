"""Imputation from a model of the other columns, and a test of how values went missing."""
