"""What counts as a number, and errors that name the cause and the fix."""

import duckdb
import pytest

from tests.contract.detectors import any_detector, cloud, dealt, having, lacking, takes


def test_a_boolean_is_a_number(db, detector):
    db.table(x=[False] * 300 + [True])
    result = detector.run("x")
    assert result["id"][result.scores.argmax()] == 300
    assert result.flags[-1]


@pytest.mark.parametrize(
    ("column", "begins"),
    [
        ("DATE '2020-01-01' + n::INTEGER", "x 2022-09-27 is far above the usual 2020-0"),
        (
            "TIMESTAMP '2020-01-01' + to_hours(n)",
            "x 2020-02-11 16:00:00 is far above the usual 2020-01-0",
        ),
        (
            "TIMESTAMPTZ '2020-01-01 00:00+02' + to_hours(n)",
            "x 2020-02-11 14:00:00 UTC is far above",
        ),
        ("n + 9007199254740993", "x 9007199254741993 is far above the usual 90071992547410"),
        ("n + 1700000000.25::DOUBLE", "x 1700001000.25 is far above the usual 17000000"),
        ("n * 1e-12", "x 1e-09 is far above the usual "),
    ],
)
@dealt
def test_a_reason_shows_a_value_as_its_column_does(db, detector, column, begins):
    db.table(n=[*range(10, 60), *range(10, 60), 1000])
    db.define(f"SELECT id, {column} AS x FROM t")
    assert detector.run("x").reasons[-1].startswith(begins)


def test_an_infinite_date_is_flagged(db, detector):
    db.define("SELECT range AS id, DATE '2020-01-01' + range::INTEGER AS x FROM range(40)")
    db.con.execute("INSERT INTO t VALUES (40, '-infinity')")
    assert db.rows(f"SELECT outlier_reason FROM {detector.call('t', 'x')} WHERE id = 40") == [
        ("x is infinite",)
    ]


@lacking("mixed")
@pytest.mark.parametrize("column", ["'12'", "'a'::ENUM('a', 'b')", "[1.0]", "INTERVAL 1 DAY"])
@dealt
def test_other_types_are_refused_by_name(db, detector, column):
    db.define(f"SELECT range AS id, range AS x0, {column} AS Origin FROM range(30)")
    with pytest.raises(duckdb.Error, match=r'Column "Origin" is .* Cast it .* pass it as per'):
        detector.run(["x0", "origin"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": ["x0", "x9"]}, '"source" does not have a column named "x9"'),
        ({"columns": "x.*"}, r'column named "x\.\*"'),
        ({"columns": ["x0", "X0"]}, 'Column "X0" is repeated in columns'),
        ({"columns": []}, "columns must be a column name or a list of them"),
        ({"columns": ["x0", None]}, "columns must be a column name or a list of them"),
        ({"source": "absent"}, "absent does not exist"),
        ({"source": None}, "source must be the name of a table"),
        ({"per": "g"}, 'column named "g"'),
        ({"per": ["id", "id"]}, 'Column "id" is repeated in per'),
        ({"colour": 1}, "does not support the supplied arguments"),
    ],
    ids=str,
)
@dealt
def test_bad_names_are_refused(db, detector, arguments, message):
    db.points(cloud(20))
    with pytest.raises(duckdb.Error, match=message):
        detector.run(**arguments)


BAD_OPTIONS = [
    ({"top": 0}, "top must be a whole number from 1 to .*, not 0"),
    ({"top": 1.5}, "top must be a whole number"),
    ({"top": 1, "threshold": 3}, "Give only one"),
    ({"threshold": "high"}, "threshold must be a finite number, not high"),
    ({"threshold": float("nan")}, "threshold must be a finite number"),
    ({"k": -1}, "k must be a whole number"),
    ({"k": True}, "k must be a whole number"),
    ({"scale": "unit"}, "scale must be one of zscore, minmax, robust, none, not unit"),
    ({"metric": "cosine"}, "metric must be one of euclidean, manhattan, not cosine"),
    ({"radius": 0}, "radius must be a positive number"),
    ({"alpha": 1}, "alpha must be a number between 0 and 1"),
    ({"seed": -1}, "seed must be a whole number"),
    ({"side": None}, "side must be one of both, low, high, not NULL"),
]


@any_detector
def test_bad_options_are_refused_even_without_rows(db, detector):
    db.define("SELECT 0 AS id, 0 AS x0, 0 AS x1 LIMIT 0")
    for options, message in BAD_OPTIONS:
        is_taken = set(options) <= set(detector.options)
        with pytest.raises(duckdb.Error, match=message if is_taken else "does not support"):
            detector.run(**options)


@takes("baseline")
def test_a_baseline_must_have_the_same_columns(db, detector):
    db.points(cloud(30))
    db.define("SELECT x0 FROM t", "past")
    with pytest.raises(duckdb.Error, match='"baseline" does not have a column named "x1"'):
        detector.run(baseline="past")
    db.define("SELECT x0, DATE '2020-01-01' AS x1 FROM t", "past")
    with pytest.raises(duckdb.Error, match='"x1" holds numbers in source but dates in baseline'):
        detector.run(baseline="past")


@having("mixed")
@pytest.mark.parametrize("kind", ["VARCHAR", "ENUM('CN', 'TH', 'it''s', 'new')"])
def test_a_rare_category_is_flagged_by_name(db, detector, kind):
    db.table(
        x=[0.5] * 1001,
        Origin=["CN", "TH"] * 500 + ["it's"],
    )
    db.define(f"SELECT * REPLACE (Origin::{kind} AS Origin) FROM t")
    result = detector.run(["x", "origin"])
    assert result.flagged == [1000]
    assert result["outlier_column"][-1] == "Origin"
    assert result.reasons[-1].startswith("Origin 'it's' occurs in 1 of 1,001 peers")
    if "baseline" in detector.options:
        db.define("SELECT id, 0.5 AS x, if(id = 0, 'new', 'TH') AS origin FROM t LIMIT 2", "new")
        assert detector.run(["x", "origin"], "new", baseline="t").flags == [True, False]


@takes("baseline")
def test_a_baselines_keys_must_be_of_the_same_kind(db, detector):
    db.points(cloud(30), "past", hs6=[20110] * 30)
    db.points(cloud(30), hs6=["020110"] * 30)
    with pytest.raises(duckdb.Error, match='key "hs6" is text in only one'):
        detector.run(per="hs6", baseline="past")
