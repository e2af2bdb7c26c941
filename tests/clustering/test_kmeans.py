import duckdb
import numpy as np
import pytest
from sklearn.cluster import KMeans


def blobs(rows, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, 2)) + np.array([(0, 0), (30, 0), (0, 30)])[np.arange(rows) % 3]


@pytest.mark.parametrize("score", ["distance", "relative", "objective"])
def test_scores_equal_their_definitions(db, score):
    values = blobs(90)
    expected = np.empty(90)
    for rows in np.arange(90).reshape(30, 3).T:
        part = values[rows]
        distance = np.linalg.norm(part - part.mean(axis=0), axis=1)
        drop = [
            30 * part.var(0).sum() - 29 * np.delete(part, row, 0).var(0).sum() for row in range(30)
        ]
        expected[rows] = {
            "distance": distance,
            "relative": distance / np.median(distance),
            "objective": drop,
        }[score]
    result = db.judge("kmeans", values, clusters=3, score=score, scale="none")
    assert result.scores == pytest.approx(expected)
    assert result.flagged == []


@pytest.mark.parametrize("score", ["distance", "relative", "objective"])
def test_a_far_row_that_wins_its_own_cluster_is_flagged(db, score):
    result = db.judge("kmeans", np.vstack([blobs(90), [900, 900]]), clusters=4, score=score)
    assert result.flagged == [90]
    assert result["outlier_cluster"][90] is None


@pytest.mark.parametrize("rows", [2000, 50_000])
def test_the_error_is_near_scikit_learns(db, rows):
    values = np.random.default_rng(0).normal(size=(rows, 3))
    scores = db.judge("kmeans", values, score="distance", scale="none").scores
    assert (scores**2).sum() < 1.03 * KMeans(8, random_state=0).fit(values).inertia_


def test_the_seed_is_used_and_too_many_clusters_are_refused(db):
    values = np.random.default_rng(0).uniform(size=(500, 2))
    assert list(db.judge("kmeans", values).scores) != list(
        db.judge("kmeans", values, seed=1).scores
    )
    with pytest.raises(duckdb.Error, match="clusters must be at most 1,000"):
        db.judge("kmeans", values, clusters=10**6)
