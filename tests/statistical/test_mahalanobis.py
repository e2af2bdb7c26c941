import numpy as np
import pytest
from sklearn.covariance import EmpiricalCovariance


def correlated(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)) @ random.normal(size=(columns, columns))


def test_ordinary_in_each_column_but_not_in_both(db):
    random = np.random.default_rng(0)
    height = random.normal(175, 10, 500)
    db.table(height=[*height, 188], weight=[*(height - 100 + random.normal(0, 3, 500)), 62])
    assert not db.run("zscore", ["height", "weight"]).flags[-1]
    result = db.run("mahalanobis", ["height", "weight"])
    assert result.flags[-1]
    assert "for its other columns among 501 peers" in result.reasons[-1]


@pytest.mark.parametrize("share", [0.01, 0.2, 0.35])
def test_contamination_does_not_move_the_fit(db, share):
    values, planted = correlated(3000, 4), int(3000 * share)
    values[:planted] = 0.3 * correlated(planted, 4, 1) + 15
    result = db.judge("mahalanobis", values)
    assert all(result.flags[:planted])
    assert sum(result.flags[planted:]) <= 12
    clean = np.sqrt(EmpiricalCovariance().fit(values[planted:]).mahalanobis(values))
    assert np.median(abs(result.scores / clean - 1)) < 0.06


def test_a_large_group_tends_to_the_true_distance(db):
    values = correlated(60_000, 3)
    true = np.sqrt(np.einsum("ij,jk,ik->i", values, np.linalg.inv(np.cov(values.T)), values))
    result = db.judge("mahalanobis", values)
    np.testing.assert_allclose(result.scores, true, atol=0.08)
    assert 30 < len(result.flagged) < 100


def test_singular_covariance(db):
    a, b = correlated(400, 2).T
    plain = db.judge("mahalanobis", np.column_stack([a, b]))
    values = np.column_stack([a, b, a + 2 * b, np.full(400, 7)])
    result = db.judge("mahalanobis", values)
    assert np.median(abs(result.scores / plain.scores - 1)) < 0.03
    assert len(result.flagged) <= 4
    values[0, 2] += 0.5
    assert db.judge("mahalanobis", values).scores.argmax() == 0


def test_a_common_binary_value_is_no_outlier(db):
    values = np.column_stack([correlated(2000, 2), np.arange(2000) % 10 < 3])
    assert len(db.judge("mahalanobis", values).flagged) <= 20


def test_small_clean_groups_come_back_nearly_clean(db):
    columns = db.points(correlated(20_000, 4), g=np.arange(20_000) % 400)
    assert len(db.run("mahalanobis", columns, per="g").flagged) <= 200
