import duckdb
import numpy as np
import pytest

from tests.references import TIE, awkward_points

NAN = np.nan


def slow_knn(values, k, metric):
    filled = values.copy()
    for row, target in zip(*np.nonzero(np.isnan(values)), strict=True):
        weights = np.ones(values.shape[1])
        if metric == "correlation":
            for column in range(len(weights)):
                both = values[:, [column, target]][
                    ~np.isnan(values[:, [column, target]]).any(axis=1)
                ]
                weights[column] = max(abs(np.corrcoef(both.T)[0, 1]), 1e-6)
        power = 1 if metric == "manhattan" else 2
        gaps = abs(values - values[row]) ** power
        shared = ~np.isnan(gaps) @ weights
        can = (shared > 0) & ~np.isnan(values[:, target])
        if can.any():
            apart = (np.nan_to_num(gaps[can]) @ weights / shared[can]) ** (1 / power)
            near = apart <= np.sort(apart)[:k][-1] * (1 + TIE)
            share = apart == 0 if apart.min() == 0 else near / apart
            filled[row, target] = np.average(values[can, target], weights=share)
    return filled


@pytest.mark.parametrize(
    ("rows", "k", "row", "expected"),
    [
        ([(0, NAN), (1, 10), (3, 30)], 2, 0, 15),
        ([(0, 10), (2, 30), (1, NAN)], 1, 2, 20),
        ([(1700000000, 10), (1700000005, 20), (1700000009, 30), (1700000008, NAN)], 1, 3, 30),
        ([(1, 1), (NAN, 2), (0, NAN)], 2, 2, 1),
    ],
)
def test_worked_examples(db, rows, k, row, expected):
    assert db.judge("impute_knn", rows, k=k, scale="none")["x1"][row] == pytest.approx(expected)


def test_categories_vote(db):
    db.table(x=[1, 2, 3, 2.4], c=["a", "a", "d", None])
    assert db.run("impute_knn", ["x", "c"], k=3)["c"][3] == "a"
    db.table(x=[1, 3, 2], c=["z", "b", None])
    assert db.run("impute_knn", ["x", "c"], k=2)["c"][2] == "b"


def test_categories_are_predictors(db):
    db.table(c=["a", "a", "m", "z", "a", "b"], y=[1, 3, 50, 90, None, None])
    assert db.run("impute_knn", ["c", "y"], k=1)["y"][4:] == pytest.approx([2, 36])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "correlation"])
@pytest.mark.parametrize("seed", range(5))
def test_equals_the_direct_search(db, seed, metric):
    values = awkward_points(seed, 1500, [3, 4, 2, 5, 9][seed])
    values[np.random.default_rng(seed).random(values.shape) < 0.08] = NAN
    result = db.judge("impute_knn", values, k=4, metric=metric, scale="none")
    filled = np.array([result[f"x{column}"] for column in range(values.shape[1])], float).T
    np.testing.assert_allclose(filled, slow_knn(values, 4, metric), rtol=1e-7, atol=1e-9)


def test_work_beyond_the_limit_is_refused(db, monkeypatch):
    monkeypatch.setattr("outlier_db.udfs.missing.donors._MOST_WORK", 1e6)
    random = np.random.default_rng(0)
    columns = db.points(np.where(random.random((400, 20)) < 0.2, np.nan, random.random((400, 20))))
    with pytest.raises(duckdb.Error, match="Use impute_regression"):
        db.run("impute_knn", columns)
