import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import roc_auc_score

from tests.references import TIE, awkward_points, distances


def same_partition(a, b):
    return len(set(a)) == len(set(b)) == len(set(zip(a, b, strict=True)))


@pytest.mark.parametrize("seed", range(24))
def test_equals_the_definition(db, seed):
    values, metric = awkward_points(seed, 900), ["euclidean", "manhattan"][seed % 2]
    apart = distances(values, values, metric)
    radius = float(np.quantile(apart[apart > 0], [0.002, 0.02, 0.3][seed % 3], method="lower"))
    near = apart <= radius * (1 + TIE)
    is_core = near.sum(axis=1) >= 5
    components = connected_components(near[is_core][:, is_core])[1]

    for more in ({}, {"baseline": "t"}):
        result = db.judge("dbscan", values, radius=radius, min_points=5, metric=metric, **more)
        clusters = np.array([cluster or 0 for cluster in result["outlier_cluster"]])
        assert result.flags == list(~near[:, is_core].any(axis=1)) == list(clusters == 0)
        assert result.scores == pytest.approx(apart[:, is_core].min(axis=1, initial=np.inf))
        assert same_partition(clusters[is_core], components)
        for row in np.flatnonzero(clusters * ~is_core):
            assert (
                clusters[row]
                in clusters[is_core & (apart[row] <= result.scores[row] * (1 + 2 * TIE))]
            )


def test_published_values_of_elki(db, data):
    source = data / "reference" / "outlier-parabolic.csv"
    rows = db.con.read_csv(str(source)).df()
    result = db.run("dbscan", list(rows.columns[1:3]), str(source), radius=0.04, min_points=20)
    assert roc_auc_score(rows.iloc[:, 3] == "Noise", result.flags) == pytest.approx(0.718, abs=1e-3)
    assert 416 in result.flagged
    assert 16 not in result.flagged


@pytest.mark.parametrize("spread", [0, 1])
def test_a_hundred_thousand_rows_within_one_radius(db, spread):
    values = np.random.default_rng(0).uniform(size=(100_000, 2)) * spread
    assert set(db.judge("dbscan", values, radius=5)["outlier_cluster"]) == {1}


def test_a_group_without_a_core_row_is_all_noise(db):
    db.table(x=[*range(0, 100, 10), *[1] * 10], g=[1] * 10 + [2] * 10)
    assert db.run("dbscan", "x", radius=1, per="g").flagged == list(range(10))
