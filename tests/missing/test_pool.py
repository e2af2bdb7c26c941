import pytest
from scipy import stats


def test_published_values(db):
    db.table(q=[-1.5457, -1.428], SE=[0.9723, 1.041], n=[23, 23])
    for df in ("23", "'n'"):
        pooled = {
            name: value
            for name, [value] in db.query(f"FROM outlier.pool('t', 'q', 'se', df := {df})").items()
        }
        assert pooled["estimate"] == pytest.approx(-1.48685)
        assert pooled["total_variance"] == pytest.approx(1.0249141, abs=1e-7)
        assert pooled["df"] == pytest.approx(20.970255, abs=1e-5)
        assert (pooled["lower"], pooled["upper"]) == pytest.approx(
            stats.t.interval(0.95, 20.970255, -1.48685, 1.0249141**0.5)
        )
        ratio = 1.5 * 0.1177**2 / 2 / ((0.9723**2 + 1.041**2) / 2)
        assert pooled["missing_information"] == pytest.approx((ratio + 2 / 23.970255) / (ratio + 1))


def test_groups_without_doubt_or_without_enough(db):
    db.table(
        m=["same"] * 2 + ["one"] + ["gap"] * 3,
        estimate=[1, 1, 5, 1, 2, None],
        standard_error=[2] * 6,
    )
    rows = db.rows(
        "SELECT m, imputations, estimate, upper, df"
        " FROM outlier.pool('t', per := 'm', confidence := 0.9) ORDER BY m"
    )
    assert rows[:2] == [("gap", 3, None, None, None), ("one", 1, None, None, None)]
    assert rows[2] == ("same", 2, 1, pytest.approx(1 + 2 * stats.norm.ppf(0.95)), float("inf"))
