import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from tests.references import awkward_points, mean_where, neighbours


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5, 6, 7])
def test_equals_the_definition(db, seed):
    values = awkward_points(seed, 300, 3)
    _, k_distance, near = neighbours(values, 6)
    tied = near & near.T
    components = connected_components(tied)[1]
    is_tiny = np.bincount(components)[components] <= 6
    loose = 1 + k_distance / (k_distance + mean_where(k_distance, near))

    result = db.judge("connectivity", values, k=6, scale="none")
    assert result.scores == pytest.approx(np.where(is_tiny, loose, 1 - tied.sum(1) / near.sum(1)))
    assert [cluster is None for cluster in result["outlier_cluster"]] == list(is_tiny)


def test_a_small_gang_is_flagged_whole(db):
    values = np.random.default_rng(0).uniform(size=(500, 2))
    values[:8] = 5 + values[:8] / 100
    assert all(db.judge("connectivity", values).flags[:8])
