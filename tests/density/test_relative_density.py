import numpy as np
import pytest

from tests.references import awkward_points, mean_where, neighbours


def test_manhattan_example(db):
    points = [(0, 0), (0, 1), (1, 1), (3, 0)]
    result = db.judge("relative_density", points, k=2, metric="manhattan", scale="none")
    assert result.scores == pytest.approx([1.25, 2 / 3, 1.25, 2])


@pytest.mark.parametrize("seed", [0, 2, 5, 6, 7])
def test_equals_the_definition(db, seed):
    values = awkward_points(seed, columns=3)
    apart, _, near = neighbours(values, 6)
    density = 1 / mean_where(apart, near)
    scores = db.judge("relative_density", values, k=6, scale="none").scores
    np.testing.assert_allclose(scores, mean_where(density, near) / density, rtol=1e-9)
