import duckdb
import numpy as np
import pytest
from scipy.special import logsumexp

from tests.references import awkward_points, distances


def slow_kde(fitted, bandwidth, rows=None, scored=None):
    exponents = (
        -0.5 * (distances(fitted[rows] if scored is None else scored, fitted) / bandwidth) ** 2
    )
    if scored is None:
        exponents[np.arange(len(rows)), rows] = -np.inf
    volume = (len(fitted) - (scored is None)) * (bandwidth * np.sqrt(2 * np.pi)) ** fitted.shape[1]
    return np.log(volume) - logsumexp(exponents, axis=1)


@pytest.mark.parametrize("seed", range(10))
def test_equals_the_direct_sum(db, seed):
    values, bandwidth = awkward_points(seed), [0.05, 0.5, 5.0][seed % 3]
    values[:2] += [[300], [900]]
    scores = db.judge("kde", values, bandwidth=bandwidth).scores
    np.testing.assert_allclose(
        scores, slow_kde(values, bandwidth, np.arange(len(values))), 1e-12, 1e-4
    )
    db.points(values[10:], "past")
    scores = db.judge("kde", values[:30], bandwidth=bandwidth, baseline="past").scores
    np.testing.assert_allclose(
        scores, slow_kde(values[10:], bandwidth, scored=values[:30]), 1e-12, 1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_one_long_column_keeps_the_accuracy(db, seed):
    values = awkward_points(seed, 30_000, 1)
    rows = np.argsort(values[:, 0])[[*range(40), *range(40, 29_900, 199), *range(-100, 0)]]
    scores = db.judge("kde", values, bandwidth=0.3).scores[rows]
    np.testing.assert_allclose(scores, slow_kde(values, 0.3, rows), 1e-12, 1e-4)


def test_the_default_bandwidth(db):
    values = np.random.default_rng(0).uniform(size=(200, 1))
    expected = slow_kde(values, values.std(ddof=1) * 200**-0.2, np.arange(200))
    np.testing.assert_allclose(db.judge("kde", values, scale="none").scores, expected, atol=1e-4)


def test_a_quadratic_run_is_refused(db):
    db.define("SELECT range AS id, range AS x, hash(range) % 999983 AS y FROM range(700000)")
    with pytest.raises(duckdb.Error, match="Give a smaller bandwidth"):
        db.run("kde", ["x", "y"], bandwidth=1e7)
