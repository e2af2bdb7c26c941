import numpy as np
import pytest

READINGS = [10.35, 10.38, 10.3, 10.32, 10.35, 10.33, 10.37, 10.31, 10.34, 20.33, 10.37]


def test_worked_example(db):
    result = db.judge("zscore", READINGS)
    assert result.flagged == [9]
    assert result.scores[9] == pytest.approx(3.015004, abs=1e-6)
    assert result.reasons[9] == "x0 20.33 is far above the usual 11.25 among 11 peers"


def test_a_group_is_judged_only_if_it_could_reach_the_cut(db):
    assert set(db.judge("zscore", READINGS[:10]).reasons) == {
        "Not judged: its group has fewer than 11 usable rows"
    }
    assert db.judge("zscore", READINGS[:10], threshold=2.8).flagged == [9]
    assert set(db.judge("zscore", READINGS, threshold=3.1).flags) == {None}


def test_baseline(db):
    db.points([10, 11, 9, 10, 11, 9], "past")
    assert db.judge("zscore", [1000], baseline="past").scores == pytest.approx([1106.85], abs=0.01)


@pytest.mark.parametrize("side", ["both", "low", "high"])
def test_equals_the_direct_formula(db, side):
    values = np.random.default_rng(0).standard_t(3, size=(500, 3))
    z = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    counted = {"both": abs(z), "low": np.maximum(-z, 0), "high": np.maximum(z, 0)}[side]
    result = db.judge("zscore", values, side=side)
    np.testing.assert_allclose(result.scores, counted.max(axis=1), atol=1e-12)
    assert result["outlier_column"] == [
        f"x{row.argmax()}" if row.max() > 3 else None for row in counted
    ]
