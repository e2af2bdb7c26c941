import duckdb
import numpy as np
import pytest

EDGES = [1000, 2000, 3000, 4000, 5000]
COUNTS = [600, 200, 100, 67, 31]
AMOUNTS = [
    *np.concatenate([np.linspace(0, 999, n) + 1000 * i for i, n in enumerate(COUNTS)])[1:],
    385, 7500, 7600,
]  # fmt: skip


@pytest.mark.parametrize(
    "options", [{}, {"edges": EDGES}, {"edges": EDGES, "min_share": 0.01}, {"bins": 7}], ids=str
)
def test_worked_example(db, options):
    assert db.judge("histogram", AMOUNTS, **options).flagged == [998, 999]


def test_scores_are_log_shares_and_a_bin_holds_its_lower_edge(db):
    db.points(AMOUNTS, "past")
    result = db.judge("histogram", [-5, 999.9, 1000, 7500], edges=EDGES, baseline="past")
    assert np.exp(-result.scores) == pytest.approx([0.6, 0.6, 0.2, 0.002])
    assert result.reasons[3].endswith("among 1,000 peers, with 2 of them in its bin")
    assert db.run("histogram", "x0", edges=EDGES, min_share=0.25, baseline="past").flagged == [2, 3]


def test_equal_bins_match_numpy(db):
    x = np.random.default_rng(0).normal(size=500)
    counts, edges = np.histogram(x, 9)
    expected = counts[np.minimum(np.digitize(x, edges) - 1, 8)]
    assert 500 * np.exp(-db.judge("histogram", x, bins=9).scores) == pytest.approx(expected)


def test_one_huge_value_does_not_hide_another(db):
    assert db.judge("histogram", [*np.linspace(0, 1, 500), 30, 1e15]).flagged == [500, 501]


def test_a_rare_combination_of_common_categories(db):
    db.table(origin=["TH"] * 200 + ["BR"] * 201, goods=["shrimp"] * 201 + ["beef"] * 200)
    result = db.run("histogram", ["origin", "goods"])
    assert result.flagged == [200]
    assert (
        result.reasons[200]
        == "origin 'BR' occurs in 201 of 401 peers, and 1 with its combination of columns"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": [2, 1]}, "edges must be a list of up to 500 ascending numbers"),
        ({"edges": ["a"]}, "edges must be"),
        ({"edges": [1], "bins": 2}, "Give only one"),
        ({"min_share": 0.1, "top": 2}, "Give only one"),
        ({"min_share": 5}, "min_share must be a number between 0 and 1"),
    ],
)
def test_bad_options(db, options, message):
    with pytest.raises(duckdb.Error, match=message):
        db.judge("histogram", AMOUNTS, **options)
