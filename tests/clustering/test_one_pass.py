"""`tod` and `cbod`, which share their clustering."""

from collections import Counter

import duckdb
import numpy as np
import pytest

POINTS = [(1, 2), (1, 3), (1, 1), (2, 1), (2, 2), (2, 3), (6, 8), (2, 4), (3, 2), (5, 7), (5, 2)]


def apart(a, b):
    """Between two lists of (number, category, category) rows."""
    squares = (np.mean([row[0] for row in a]) - np.mean([row[0] for row in b])) ** 2
    for column in (1, 2):
        counts = Counter(row[column] for row in b)
        squares += (1 - sum(counts[row[column]] for row in a) / len(a) / len(b)) ** 2
    return squares**0.5


def slow_clusters(rows, radius):
    clusters, own = [], []
    for row in rows:
        nearest = min(clusters, key=lambda cluster: apart([row], cluster), default=None)
        if nearest is None or apart([row], nearest) > radius:
            clusters.append(nearest := [])
        nearest.append(row)
        own.append(nearest)
    return clusters, own


def factor(rows, clusters):
    weighted = sum(len(other) * apart(rows, other) for other in clusters if other is not rows)
    return weighted / sum(map(len, clusters))


def test_worked_example(db):
    result = db.judge("tod", POINTS, radius=3, beta=1, order_by="id")
    assert result["outlier_cluster"] == [1] * 6 + [2, 1, 1, 2, 3]
    assert result.scores[[6, 9]] == pytest.approx([5.8817, 4.7689], abs=1e-4)
    assert result.flagged == [6, 9]
    result = db.judge("cbod", POINTS, radius=3, order_by="id")
    assert result.scores[[0, 6, 10]] == pytest.approx([1.469372, 5.194239, 3.374743], abs=1e-6)
    assert result.flagged == [6, 9]


@pytest.mark.parametrize("seed", range(5))
def test_mixed_columns_equal_the_plain_loop(db, seed):
    random = np.random.default_rng(seed)
    draw = lambda: (random.normal(), f"a{random.zipf(2)}", f"b{random.integers(3)}")  # noqa: E731
    rows, new = [draw() for _ in range(160)], [draw() for _ in range(20)] + [(50.0, "new", "b1")]
    db.table("new", **dict(zip("xab", zip(*new, strict=True), strict=True)), g=[1] * 21)
    db.table(**dict(zip("xab", zip(*rows, strict=True), strict=True)), g=[0] * 80 + [1] * 80)
    options = {"radius": 1.2, "order_by": "id", "per": "g"}
    clusters, own = slow_clusters(rows[80:], 1.2)

    expected = [factor([row], clusters) for row in rows[80:]]
    assert db.run("tod", list("xab"), **options).scores[80:] == pytest.approx(expected)
    expected = [factor(cluster, clusters) for cluster in own]
    assert db.run("cbod", list("xab"), **options).scores[80:] == pytest.approx(expected)

    options["baseline"] = "t"
    assert db.run("tod", list("xab"), "new", **options).scores == pytest.approx(
        [factor([row], clusters) for row in new]
    )
    result = db.run("cbod", list("xab"), "new", **options)
    for row, score, flag in zip(new, result.scores, result.flags, strict=True):
        nearest = min(clusters, key=lambda cluster: apart([row], cluster))
        is_near = apart([row], nearest) <= 1.2
        assert score == pytest.approx(factor(nearest if is_near else [row], clusters))
        assert flag or is_near


def test_lymphography(db, data):
    rows = db.con.read_csv(
        str(data / "reference" / "lymphography_categories.csv"), all_varchar=True
    )
    db.define(f"SELECT row_number() OVER () AS id, * FROM ({rows.sql_query()})")
    result = db.run("tod", [name for name in rows.columns if name != "class"])
    assert sum(result["class"][row] in "14" for row in np.argsort(-result.scores)[:10]) >= 5


@pytest.mark.parametrize("function", ["tod", "cbod"])
def test_too_many_clusters_are_refused_unless_the_radius_is_ours(db, function):
    db.define("SELECT range AS id, if(range % 2 = 0, 'same', 'c' || range) AS c FROM range(200000)")
    with pytest.raises(duckdb.Error, match=r"radius 0\.5 gives more than 10,000 clusters"):
        db.run(function, "c", radius=0.5)
    assert None not in db.run(function, "c").flags
