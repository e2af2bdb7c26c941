import duckdb
import numpy as np
import pytest

from tests import references
from tests.references import awkward_points, mean_where, neighbours


def slow_lof(fitted, k, metric, scored=None):
    """The paper's definition, infinite or NaN where that is."""
    apart, k_distance, near = neighbours(fitted, k, metric)
    with np.errstate(divide="ignore", invalid="ignore"):
        own = density = 1 / mean_where(np.maximum(apart, k_distance), near)
        if scored is not None:
            apart, _, near = neighbours(fitted, k, metric, scored)
            own = 1 / mean_where(np.maximum(apart, k_distance), near)
        return mean_where(density, near) / own


@pytest.mark.parametrize("scale", ["none", "zscore", "minmax", "robust"])
@pytest.mark.parametrize("unit", [1, 0.1, 1e-12])
def test_published_values_of_r_dbscan(db, scale, unit):
    scores = db.judge("lof", np.arange(1, 8) * unit, k=3, scale=scale).scores
    half = [1.0679012, 1.0679012, 1.0133929]
    assert scores == pytest.approx([*half, 0.8730159, *half[::-1]], abs=1e-7)


def test_manhattan_example(db):
    result = db.judge(
        "lof", [(0, 0), (0, 1), (1, 1), (3, 0)], k=2, metric="manhattan", scale="none"
    )
    assert result.scores == pytest.approx([7 / 8, 4 / 3, 7 / 8, 2])


@pytest.mark.parametrize("values", [[2, 0, 4, 5], [2, 5, 4, 0]])
def test_both_tied_neighbours_count(db, values):
    assert db.judge("lof", values, k=1).scores[0] == pytest.approx(1.5)


def test_copies_keep_every_score_finite(db):
    scores = db.judge("lof", [0, 0, 0, 1, 2, 3, 20], k=2).scores
    assert scores.max() == scores[-1] == pytest.approx(11.6667, abs=1e-4)
    assert list(scores[:3]) == [1, 1, 1]
    assert db.judge("lof", [9.99] * 1000 + [500]).flagged == [1000]


@pytest.mark.parametrize("seed", range(30))
def test_equals_the_paper_wherever_that_is_finite(db, seed):
    random = np.random.default_rng(seed)
    values, k = awkward_points(seed), int(random.integers(1, 15))
    metric, scale = (
        random.choice(["euclidean", "manhattan"]),
        random.choice(["none", "zscore", "minmax"]),
    )
    fitted, new = values[10:], values[:20]
    options = {"k": k, "metric": str(metric), "scale": str(scale)}
    db.points(fitted, "past")
    scaled = references.scaled(fitted, scale)

    for scores, expected in [
        (db.judge("lof", fitted, **options).scores, slow_lof(scaled, k, metric)),
        (
            db.judge("lof", new, baseline="past", **options).scores,
            slow_lof(scaled, k, metric, references.scaled(new, scale, fitted)),
        ),
    ]:
        finite = np.isfinite(expected)
        assert np.isfinite(scores).all()
        np.testing.assert_allclose(scores[finite], expected[finite], rtol=1e-8)


def test_real_sales_reports(db, data):
    """Reports that inspectors found fraudulent are flagged far more often than the rest."""
    source = data / "audit" / "dmwr_sales.parquet"
    [(rows, fraud, rest)] = db.rows(f"""
        SELECT count(*), avg(is_outlier::INT) FILTER (Insp = 'fraud'),
                         avg(is_outlier::INT) FILTER (Insp <> 'fraud')
        FROM outlier.lof('{source}', ['Quant', 'Val'], per := 'Prod')""")
    assert rows == 401_146
    assert rest < 0.01
    assert fraud > 10 * rest


def test_more_neighbours_than_memory_could_hold_are_refused(db):
    db.define("SELECT range AS id, range AS x FROM range(150000)")
    with pytest.raises(duckdb.Error, match="Give a smaller k, divide with per, or use knn"):
        db.run("lof", "x", k=100_000)
