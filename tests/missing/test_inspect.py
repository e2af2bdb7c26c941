import duckdb
import numpy as np
import pytest

import outlier_db


@pytest.fixture(autouse=True)
def _table(db):
    db.table(g=["a", "a", None, None], X=[1, np.nan, None, -999], note=["n/a", None, "ok", "ok"])


def test_summary(db):
    assert db.rows("FROM outlier.missing_summary('t')") == [
        ("id", 4, 0, 0),
        ("g", 4, 2, 0.5),
        ("X", 4, 2, 0.5),
        ("note", 4, 1, 0.25),
    ]
    query = (
        "FROM outlier.missing_summary('t', ['note', 'x'], per := 'g', missing := ['-999', 'n/a'])"
    )
    assert db.rows(f"{query} ORDER BY ALL") == [
        ("a", "X", 2, 1, 0.5),
        ("a", "note", 2, 2, 1),
        (None, "X", 2, 2, 1),
        (None, "note", 2, 0, 0),
    ]


def test_patterns(db):
    assert db.rows("FROM outlier.missing_patterns('t', ['note', 'x'])") == [
        ([], 2, 0.5),
        (["X"], 1, 0.25),
        (["X", "note"], 1, 0.25),
    ]
    assert db.rows("FROM outlier.missing_patterns('t', 'x', per := 'g', missing := -999)") == [
        ("a", [], 1, 0.5),
        ("a", ["X"], 1, 0.5),
        (None, ["X"], 2, 1),
    ]


def test_drop(db):
    assert db.run("drop_missing", None)["id"] == [0]
    assert db.run("drop_missing", "x")["id"] == [0, 3]
    kept = outlier_db.register(db.con).drop_missing("t", ["x", "note"], missing=["n/a"])
    assert kept.fetchall() == [(3, None, -999, "ok")]


def test_an_empty_table(db):
    db.define("SELECT X FROM t LIMIT 0")
    assert db.rows("FROM outlier.missing_summary('t')") == [("X", 0, 0, None)]
    assert db.rows("FROM outlier.missing_patterns('t')") == []


@pytest.mark.parametrize("function", ["missing_summary", "missing_patterns", "drop_missing"])
def test_names_are_exact(db, function):
    with pytest.raises(duckdb.Error, match=r'"n\.\*"'):
        db.rows(f"FROM outlier.{function}('t', 'n.*')")


def test_airquality(db, data):
    counts = db.query(f"FROM outlier.missing_summary('{data / 'missing' / 'airquality.csv'}')")
    assert counts["missing_count"] == [37, 7, 0, 0, 0, 0]
