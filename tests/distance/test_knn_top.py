import numpy as np
import pytest
from outlier_db.udfs.distance import knn_top

from tests.references import awkward_points
from tests.support import assert_same


@pytest.mark.parametrize("seed", range(15))
def test_equals_the_rows_that_knn_flags(db, seed):
    random = np.random.default_rng(seed)
    values = awkward_points(seed, 3000)
    values[:3, 0] = np.nan, np.inf, -999
    columns = db.points(values, g=random.zipf(2, 3000) % 7)
    n, metric = int(random.choice([1, 5, 100])), ["euclidean", "manhattan"][seed % 2]
    options = {"k": int(random.integers(1, 30)), "per": "g", "metric": metric, "missing": -999}
    options |= {"baseline": "t"} if seed % 4 == 0 else {}

    whole, top = (
        db.run("knn", columns, top=n, **options),
        db.run("knn_top", columns, n=n, **options),
    )
    assert top["id"] == whole.flagged
    assert top.reasons == [whole.reasons[row] for row in top["id"]]
    np.testing.assert_array_equal(top.scores, whole.scores[top["id"]])


def test_most_rows_are_never_searched(db, monkeypatch):
    searched, search = [], knn_top._search
    monkeypatch.setattr(
        knn_top, "_search", lambda *given: searched.append(search(*given)) or searched[-1]
    )
    result = db.judge("knn_top", np.random.default_rng(0).normal(size=(50_000, 3)))
    assert sum(map(len, searched)) < 2500
    assert_same(
        result,
        db.query(
            "FROM outlier.knn('t', ['x0', 'x1', 'x2'], top := 10) WHERE is_outlier ORDER BY id"
        ),
    )
