import duckdb
import numpy as np
import pytest

from tests.references import TIE, awkward_points, distances

pytestmark = pytest.mark.parametrize("algorithm", ["auto", "index", "nested_loop", "cell"])


def test_worked_example(db, algorithm):
    result = db.judge("db", [1, 2, 10], radius=1, fraction=0.5, algorithm=algorithm)
    assert result.flagged == [2]
    assert result.scores == pytest.approx([1 / 3, 1 / 3, 2 / 3])


def test_the_bound_is_exact(db, algorithm):
    result = db.judge("db", [*range(9), 50], radius=1, fraction=1 - 0.9, algorithm=algorithm)
    assert result.flagged == [9]


@pytest.mark.parametrize("seed", range(15))
def test_equals_a_direct_count(db, algorithm, seed):
    values, metric = awkward_points(seed, 600), ["euclidean", "manhattan"][seed % 2]
    values[0] = 1e17
    apart = distances(values, values, metric)
    radius = float(np.quantile(apart[apart > 0], [0.01, 0.1, 0.5][seed % 3], method="lower"))
    groups = np.arange(600) % 2
    counts = ((apart <= radius * (1 + TIE)) & (groups[:, None] == groups)).sum(axis=1)
    options = {
        "radius": radius,
        "fraction": 0.05,
        "metric": metric,
        "algorithm": algorithm,
        "per": "g",
    }

    columns = db.points(values, g=groups)
    result = db.run("db", columns, **options)
    assert result.flags == list(counts <= 15)
    assert result.scores == pytest.approx(1 - np.minimum(counts, 16) / 300)
    added = db.run("db", columns, baseline="t", **options)
    assert added.scores == pytest.approx(1 - np.minimum(counts + 1, 16) / 301)


def test_a_hopeless_algorithm_is_refused(db, algorithm):
    db.define("SELECT range AS id, range AS x, hash(range) % 999983 AS y FROM range(1100000)")
    query = f"""SELECT count(*)
                FROM outlier.db('t', ['x', 'y'], radius := 0.5, algorithm := '{algorithm}')"""
    if algorithm == "nested_loop":
        with pytest.raises(duckdb.Error, match="algorithm 'nested_loop' would compare each row"):
            db.rows(query)
    else:
        assert db.rows(
            query.replace("count(*)", "count(*) FILTER (is_outlier)").replace("0.5", "1e7")
        ) == [(0,)]
