import numpy as np
import pytest
from scipy import stats


def test_normal_tails(db):
    db.points([-1, 0, 1], "past")
    result = db.judge("distribution", [1, -1.5, 2, 2.5, 3, -3.5, 4], baseline="past", alpha=0.01)
    tails = [0.3173, 0.1336, 0.0455, 0.0124, 0.0027, 0.0005, 0.0001]
    assert np.exp(-result.scores) == pytest.approx(tails, abs=5e-5)
    assert result.flagged == [4, 5, 6]


def test_lognormal(db):
    x = np.append(np.random.default_rng(0).lognormal(3, 1, 300), 1e-20)
    result = db.judge("distribution", [*x, 0, -5], family="lognormal")
    expected = -np.log(2 * stats.norm.sf(abs(stats.zscore(np.log(x), ddof=1))))
    assert result.scores[:301] == pytest.approx(expected)
    assert result.reasons[300].startswith("x0 1e-20 is far below the usual")
    assert set(result.reasons[301:]) == {
        "Not judged: x0 is not positive, as a log-normal value must be"
    }


def test_poisson(db):
    x = np.append(np.random.default_rng(0).poisson(12, 300), [0, 40])
    result = db.judge("distribution", [*x, 2.5, -1], family="poisson")
    tail = np.minimum(stats.poisson.cdf(x, x.mean()), stats.poisson.sf(x - 1, x.mean()))
    assert result.scores[:302] == pytest.approx(-np.log(np.minimum(2 * tail, 1)))
    assert result.flags[300:] == [True, True, None, None]


def test_far_counts_stay_finite_and_ranked(db):
    db.points([1, 2, 3], "past")
    scores = db.judge("distribution", [100, 1000, 10**6], family="poisson", baseline="past").scores
    assert np.isfinite(scores).all()
    assert list(scores) == sorted(set(scores))


@pytest.mark.parametrize(
    ("family", "values"), [("lognormal", [0.3] * 29 + [0.1 + 0.2]), ("poisson", [0] * 30)]
)
def test_a_constant_flags_nothing(db, family, values):
    assert set(db.judge("distribution", values, family=family).flags) == {False}
