import datetime

import duckdb
import numpy as np
import pytest


def both_ways(db, statistic, **options):
    """The table function's result for `x`, checked against the SELECT-list macro's."""
    values = db.run(f"impute_{statistic}", "x", **options)["x"]
    more = "".join(f", {name} := {value}" for name, value in options.items())
    assert (
        db.query(f"SELECT outlier.fill_{statistic}(x{more}) AS x FROM t ORDER BY id")["x"] == values
    )
    return values


@pytest.mark.parametrize(("statistic", "fill"), [("mean", 4.25), ("median", 2.5), ("mode", 1)])
def test_numbers_by_group(db, statistic, fill):
    db.table(x=[1, 1, 4, 11, None, -999, 7, None, None], g=[None] * 6 + [1, 1, 2])
    assert both_ways(db, statistic, per="g", missing=[-999]) == [
        1,
        1,
        4,
        11,
        fill,
        fill,
        7,
        7,
        None,
    ]


@pytest.mark.parametrize("statistic", ["mean", "median", "mode"])
def test_nan_is_missing_and_infinity_is_kept_but_not_used(db, statistic):
    db.table(x=[2, np.inf, np.inf, np.nan, None])
    assert both_ways(db, statistic) == [2, np.inf, np.inf, 2, 2]


@pytest.mark.parametrize("statistic", ["mean", "median", "mode"])
@pytest.mark.parametrize(
    "values", [["b", "b", "a", "a", "c"], [True, True, False, False]], ids=["text", "boolean"]
)
def test_a_category_gets_the_least_of_its_modes(db, statistic, values):
    db.table(x=[*values, None])
    assert both_ways(db, statistic) == [*values, min(values)]


@pytest.mark.parametrize(
    ("value", "after_mean"),
    [
        ("1::TINYINT", "DOUBLE"),
        ("1.25::DECIMAL(9, 2)", "DOUBLE"),
        ("0.1::DECIMAL(38, 20)", "DOUBLE"),
        ("1.5::FLOAT", "DOUBLE"),
        ("DATE '2020-01-01'", None),
        ("TIMESTAMP '2020-01-01 10:00'", None),
        ("TIMESTAMPTZ '2020-01-01 10:00+03'", None),
        ("TIMESTAMP_NS '2020-01-01 10:00'", None),
        ("'b'::ENUM('a', 'b')", None),
        ("[1, 2]", None),
    ],
)
def test_types(db, value, after_mean):
    db.define(f"SELECT range AS id, if(range = 0, {value}, NULL) AS x FROM range(2)")
    own = str(db.con.table("t").types[1])
    for statistic, expected in [("mean", after_mean or own), ("mode", own)]:
        filled = db.con.sql(f"SELECT x FROM outlier.impute_{statistic}('t', 'x')")
        assert str(filled.types[0]) == expected
        assert filled.aggregate(f"count(*) FILTER (x = {value})").fetchall() == [(2,)]


def test_a_mean_of_dates(db):
    db.table(x=[datetime.date(2020, 1, 1), datetime.date(2020, 1, 5), None])
    assert both_ways(db, "mean")[2] == datetime.date(2020, 1, 3)


@pytest.mark.parametrize("value", ["9007199254740993", "1234567890.123456789012"])
def test_an_observed_value_is_never_changed(db, value):
    db.define(f"SELECT 0 AS id, {value} AS Amount")
    with pytest.raises(duckdb.Error, match=f'Column "Amount" holds {value}, which'):
        db.run("impute_mean", "amount")


def test_imputed_columns_names_only_what_was_filled(db):
    db.table(A=[1, None, None], b=["x", "x", None], empty=np.full(3, np.nan), other=[None, 1, 1])
    result = db.run("impute_median", ["a", "B", "empty"])
    assert list(result) == ["id", "A", "b", "empty", "other", "imputed_columns"]
    assert result["imputed_columns"] == [[], ["A"], ["A", "b"]]
    assert (result["empty"], result["other"]) == ([None] * 3, [None, 1, 1])

    db.define("FROM outlier.impute_median('t', 'a')")
    chained = db.run("impute_mode", "other")
    assert chained["imputed_columns"] == [["other"], [], []]
    assert chained["previous_imputed_columns"] == [[], ["A"], ["A"]]


@pytest.mark.parametrize("statistic", ["mean", "mode"])
@pytest.mark.parametrize("per", [None, "g"])
def test_a_baseline_supplies_the_values(db, statistic, per):
    db.table("past", b=["p", "p"], a=[10, 10], g=[1, 1])
    db.table(a=[1, None, None], b=["q", None, None], g=[1, 1, 2])
    result = db.run(f"impute_{statistic}", ["a", "b"], baseline="past", per=per)
    assert (result["a"], result["b"]) == (
        [1, 10, None if per else 10],
        ["q", "p", None if per else "p"],
    )
    db.define("FROM past LIMIT 0", "past")
    assert db.run(f"impute_{statistic}", ["a", "b"], baseline="past", per=per)["a"] == [
        1,
        None,
        None,
    ]


def test_text_codes(db):
    db.table(x=["n/a", "n/a", "it's, [odd]", "NULL", "-999"])
    assert db.run("impute_mode", "x", missing=["n/a", "it's, [odd]", "NULL"])["x"] == ["-999"] * 5
    assert db.run("impute_mode", "x", missing=[-999, 0.5])["x"][-1] == "n/a"
