import duckdb
import numpy as np
import pytest

FORMULAS = {
    "zscore": lambda x, fit: (x - fit.mean()) / fit.std(ddof=1),
    "minmax": lambda x, fit: (x - fit.min()) / np.ptp(fit),
    "robust": lambda x, fit: (x - np.median(fit)) / np.subtract(*np.percentile(fit, [75, 25])),
    "sum": lambda x, fit: x / fit.sum(),
    "max": lambda x, fit: x / abs(fit.max()),
}
IN_SELECT = ["zscore", "minmax", "sum", "max"]


def both_ways(db, method, **options):
    """The table function's result for `x`, checked against the SELECT-list macro's."""
    values = db.run("normalize", "x", method=method, **options)["x"]
    if method in IN_SELECT:
        more = "".join(f", {name} := {value}" for name, value in options.items())
        listed = db.query(f"SELECT outlier.scale_{method}(x{more}) AS x FROM t ORDER BY id")["x"]
        assert listed == pytest.approx(values)
    return values


@pytest.mark.parametrize("method", FORMULAS)
def test_formulas_for_each_group(db, method):
    x = np.random.default_rng(0).normal(3, 2, 60)
    db.table(x=x, g=["a"] * 20 + [None] * 40)
    expected = np.concatenate([FORMULAS[method](part, part) for part in (x[:20], x[20:])])
    assert both_ways(db, method, per="g") == pytest.approx(expected)


@pytest.mark.parametrize("method", FORMULAS)
def test_a_baseline_matches_by_name(db, method):
    past = np.random.default_rng(0).normal(size=(30, 2)) * [1, 100]
    db.table("past", b=past[:, 1], a=past[:, 0], g=[1] * 30)
    db.table(a=[5.0, 5.0], b=[7.0, 7.0], g=[1, 2])
    result = db.run("normalize", ["a", "b"], method=method, per="g", baseline="past")
    assert result["a"] == [pytest.approx(FORMULAS[method](5, past[:, 0])), None]
    assert result["b"] == [pytest.approx(FORMULAS[method](7, past[:, 1])), None]


@pytest.mark.parametrize("method", FORMULAS)
def test_bad_values_stay_out_of_the_fit(db, method):
    x = np.array([1.0, 2, 4, 8])
    db.table(x=[*x, None, np.nan, -999, np.inf, -np.inf])
    expected = [*FORMULAS[method](x, x), None, None, None, np.inf, -np.inf]
    assert both_ways(db, method, missing=[-999]) == pytest.approx(expected)
    db.define("SELECT range AS id, NULL::INTEGER AS x FROM range(3)")
    assert both_ways(db, method) == [None] * 3


@pytest.mark.parametrize("method", ["zscore", "minmax", "robust"])
@pytest.mark.parametrize("x", [[14.62] * 1000, [0.3] * 29 + [0.1 + 0.2], [5.0], [0, 0]], ids=len)
def test_a_constant_gives_zero(db, method, x):
    db.table(x=x)
    assert both_ways(db, method) == [0] * len(x)


@pytest.mark.parametrize(
    ("method", "x"), [("sum", [0.1, 0.2, -0.3]), ("sum", [0, 0, 0]), ("max", [-3, -1, 0])]
)
def test_dividing_by_zero_gives_null(db, method, x):
    db.table(x=x)
    assert both_ways(db, method) == [None] * 3


def test_max_keeps_the_order_of_negative_values(db):
    db.table(x=[-8, -4, -2])
    assert both_ways(db, "max") == [-4, -2, -1]


@pytest.mark.parametrize("method", ["zscore", "minmax", "robust"])
@pytest.mark.parametrize(
    "column", ["x + 9007199254740993", "(x / 100)::DECIMAL(4, 2)", "x * 1e-200"]
)
def test_types_and_offsets_do_not_matter(db, method, column):
    x = np.array([1, 2, 5, 12])
    db.table(x=x)
    db.define(f"SELECT id, {column} AS x FROM t")
    assert db.run("normalize", "x", method=method)["x"] == pytest.approx(FORMULAS[method](x, x))


def test_columns_keep_their_place_and_spelling(db):
    db.define(
        "SELECT range AS id, range AS Mass, 'a' AS note,"
        " DATE '2020-01-01' + range::INT AS Day FROM range(3)"
    )
    result = db.run("normalize", ["day", "MASS"], method="minmax")
    assert list(result.items()) == [
        ("id", [0, 1, 2]),
        ("Mass", [0, 0.5, 1]),
        ("note", ["a"] * 3),
        ("Day", [0, 0.5, 1]),
    ]


def test_each_column_is_fitted_on_its_own_values(db):
    db.table(a=[None, 1, 3], b=[0, 5, 10])
    result = db.run("normalize", ["a", "b"], method="minmax")
    assert (result["a"], result["b"]) == ([None, 0, 1], [0, 0.5, 1])


@pytest.mark.parametrize(
    "query", ["FROM outlier.normalize('t', 'note')", "SELECT outlier.scale_max(note) FROM t"]
)
def test_text_is_refused_by_name(db, query):
    db.table(note=["a"])
    with pytest.raises(duckdb.Error, match='Column "note" is VARCHAR'):
        db.rows(query)


@pytest.mark.parametrize("macro", ["scale_zscore", "scale_sum", "fill_mean", "fill_mode"])
@pytest.mark.parametrize("per", ["'g'", "['g', 'h']", "('g', 'h')", "(g, 'h')"])
def test_a_quoted_name_is_no_group(db, macro, per):
    db.table(x=[1.0, 2.0], g=[1, 2], h=["a", "b"])
    with pytest.raises(duckdb.Error, match="per takes an expression here"):
        db.rows(f"SELECT outlier.{macro}(x, per := {per}) FROM t")


@pytest.mark.parametrize("per", ["(g, h)", "h = 'a'", "(g, h = 'a')", "replace(h, 'a', 'c')"])
def test_any_expression_is_a_group(db, per):
    db.table(x=[1, 3, 5], g=[1, 1, 1], h=["a", "a", "b"])
    assert db.rows(f"SELECT outlier.scale_sum(x, per := {per}) FROM t ORDER BY id") == [
        (0.25,),
        (0.75,),
        (1,),
    ]


def test_an_aggregate_or_an_alias_is_an_expression_too(db):
    db.table(x=[1, 1, 6, None], g=[1, 1, 2, 3])
    query = """SELECT sum(x) AS total, outlier.scale_sum(total), outlier.scale_max(sum(x)),
                      outlier.fill_mean(sum(x)), outlier.fill_mode(total)
               FROM t GROUP BY g ORDER BY g"""
    assert db.rows(query)[1:] == [(6, 0.75, 1, 6, 6), (None, None, None, 4, 2)]
