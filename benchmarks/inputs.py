"""Seeded inputs that several suites use."""

import numpy as np

from .harness import Array


def gaussian(rows: int, columns: int) -> Array:
    return np.random.default_rng(0).normal(size=(rows, columns))


def clustered(rows: int, columns: int) -> Array:
    """Twenty Gaussian clusters of unequal width."""
    random = np.random.default_rng(1)
    centres, widths = random.normal(0, 5, (20, columns)), random.uniform(0.3, 1.5, (20, 1))
    cluster = random.integers(20, size=rows)
    return centres[cluster] + widths[cluster] * gaussian(rows, columns)


def standardised(values: Array) -> Array:
    """What `scale := 'zscore'` does, for the peers."""
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
