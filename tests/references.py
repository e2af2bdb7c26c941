"""Slow, obvious twins of what several kernels share. Nothing here imports the product."""

import numpy as np

TIE = 1e-9


def distances(a, b, metric="euclidean"):
    gaps = np.abs(a[:, None, :] - b[None, :, :])
    return gaps.sum(axis=2) if metric == "manhattan" else np.sqrt((gaps**2).sum(axis=2))


def neighbours(fitted, k, metric="euclidean", scored=None):
    """All distances, each row's k-distance, and which fitted rows are within it."""
    apart = distances(fitted if scored is None else scored, fitted, metric)
    if scored is None:
        np.fill_diagonal(apart, np.inf)
    k_distance = np.sort(apart, axis=1)[:, k - 1]
    return apart, k_distance, apart <= k_distance[:, None] * (1 + TIE)


def mean_where(values, chosen):
    return np.where(chosen, values, 0).sum(axis=1) / chosen.sum(axis=1)


def scaled(values, method, fitted=None):
    fitted = values if fitted is None else fitted
    spread = {
        "zscore": fitted.std(axis=0, ddof=1),
        "minmax": np.ptp(fitted, axis=0),
        "robust": np.subtract(*np.percentile(fitted, [75, 25], axis=0)),
        "none": 1,
    }[method]
    return values / spread


def awkward_points(seed, rows=None, columns=None):
    """Seeded data of a shape that trips neighbour searches: ties, copies, skew or clusters."""
    random = np.random.default_rng(seed)
    shape = rows or int(random.integers(30, 400)), columns or int(random.choice([1, 2, 3, 5, 12]))
    match seed % 5:
        case 0:
            return random.normal(size=shape)
        case 1:
            return random.integers(0, 12, shape).astype(float)
        case 2:
            return random.lognormal(0, 3, shape)
        case 3:
            return random.normal(size=shape)[random.zipf(1.6, shape[0]) % shape[0]]
        case _:
            return random.integers(0, 3, (shape[0], 1)) * 100 + random.normal(size=shape).round(1)
