"""The same data gives the same answer."""

import numpy as np
import pytest

from tests.contract.detectors import XY, cloud, dealt, lacking, takes
from tests.references import awkward_points
from tests.support import assert_same


@pytest.mark.parametrize("seed", range(5))
@dealt
def test_row_order_does_not_matter(db, detector, seed):
    expected = detector.judge(awkward_points(seed, 300, 2))
    db.define("FROM t ORDER BY hash(id)")
    result = detector.run()
    assert_same(result, expected)
    assert result["outlier_column"] == expected["outlier_column"]


@lacking("subset")
def test_identical_rows_get_identical_scores(detector):
    scores = detector.judge(np.vstack([cloud(), cloud()])).scores
    assert list(scores[:200]) == list(scores[200:])


@lacking("subset")
def test_thread_count_and_batches_do_not_matter(settable_db, detector):
    """More groups than one UDF call takes, beside one that is cut into several tasks."""
    count = 3 if "trained" in detector.traits else 2100
    groups = np.concatenate([np.arange(count).repeat(13), np.full(4000, -1)])
    settable_db.points(cloud(len(groups)), g=groups)
    query = f"SELECT id, outlier_score, is_outlier FROM {detector.call(per='g')} ORDER BY id"
    settable_db.con.execute("SET threads = 1")
    expected = settable_db.query(query)
    settable_db.con.execute("SET threads = 4")
    assert_same(settable_db.query(query), expected)
    settable_db.define("FROM t WHERE g = -1")
    assert_same(settable_db.query(query), expected.part(slice(-4000, None)))


@takes("scale")
def test_ties_survive_a_change_of_unit_or_scale(detector):
    values = np.append(np.arange(60.0) // 2, 400)
    flags = detector.judge(values).flags
    for scale in ("zscore", "minmax", "robust", "none"):
        assert detector.judge(values * 0.1 + 7, scale=scale).flags == flags


@lacking("subset")
def test_each_group_is_fitted_alone(db, detector):
    parts = [cloud(60, 1), cloud(45, 2) * 1000, cloud(80, 3) + 1e9]
    expected = [detector.judge(part) for part in parts]
    db.points(
        np.vstack(parts),
        g=["a"] * 60 + [None] * 125,
        h=[None] * 105 + [1] * 80,
    )
    result = detector.run(XY, per=["g", "h"])
    for rows, alone in zip([slice(60), slice(60, 105), slice(105, None)], expected, strict=True):
        assert_same(result.part(rows), alone)
        assert result.part(rows).reasons == alone.reasons
