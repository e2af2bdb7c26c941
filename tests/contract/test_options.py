"""`threshold`, `top`, `baseline` and `missing`."""

import numpy as np
import pytest

from tests.contract.detectors import cloud, dealt, lacking, takes
from tests.support import assert_same

# A detector that returns only its top rows is held equal to its whole twin in its own tests.
pytestmark = lacking("subset")


@takes("threshold")
def test_threshold_flags_the_scores_above_it(detector):
    scores = detector.judge(cloud()).scores
    cut = float(np.sort(scores)[120])
    result = detector.run(threshold=cut)
    assert result.flags == list(scores > cut + 1e-9 * abs(cut))
    assert [reason is not None for reason in result.reasons] == result.flags


@takes("top")
@lacking("ranks")
def test_top_flags_the_highest_of_each_group_with_ties(db, detector):
    values = np.vstack([cloud(100, 1), cloud(100, 2), cloud(100, 2)[-1], [np.nan] * 2])
    db.points(values, g=[1] * 100 + [None] * 102)
    assert {199, 200} <= set(detector.run(per="g", top=1).flagged)
    result = detector.run(per="g", top=5)
    assert result.flags[-1] is None
    for part in (result.part(slice(100)), result.part(slice(100, 201))):
        cut = np.sort(part.scores)[-5]
        assert part.flags == list(part.scores >= cut - 1e-9 * abs(cut))
    assert len(detector.run(top=1000).flagged) == 201


@takes("top")
@lacking("ranks")
def test_an_infinite_value_counts_among_the_top(detector):
    assert detector.judge(np.vstack([cloud(), [0, np.inf]]), top=2).flagged == [199, 200]


@takes("baseline")
def test_a_baseline_judges_each_row_on_its_own(db, detector):
    db.points(cloud(300, far=False), "past")
    new = np.vstack([cloud(40, 1, far=False) * 0.3, np.full((60, 2), [0, 50])])
    together = detector.judge(new, baseline="past")
    assert together.flagged == list(range(40, 100))
    assert "among 300 peers" in together.reasons[-1]
    for row in (3, 99):
        assert_same(detector.judge(new[[row]], baseline="past"), together.part(slice(row, row + 1)))


@takes("baseline")
def test_a_baseline_matches_columns_and_keys_by_name(db, detector):
    keys = {"g": [1, 2] * 100, "h": [2, 1] * 100}
    db.points(cloud(far=False) * [1, 100] + np.outer(keys["g"], [500, 0]), "past", **keys)
    db.points([[500, 0], [1000, 0], [1000, 0]], g=[1, 2, 1], h=[2, 1, 2])
    expected = detector.run(per=["g", "h"], baseline="past")
    assert expected.flags == [False, False, True]
    db.define("SELECT h AS H, g::SMALLINT AS G, x1 AS X1, 'more' AS other, x0 FROM past", "past")
    assert_same(detector.run(per=["g", "h"], baseline="past"), expected)


@takes("baseline")
@lacking("nulls")
def test_bad_rows_of_a_baseline_are_left_out(db, detector):
    db.points(cloud(far=False), "past")
    expected = detector.judge(cloud(20, 1), baseline="past")
    db.con.execute(
        "INSERT INTO past VALUES (0, NULL, 9), (0, 'inf', 9), (0, 'nan', 9), (0, 9, -999)"
    )
    assert_same(detector.run(baseline="past", missing=-999), expected)


@takes("baseline")
@pytest.mark.parametrize("unit", [1, 2.0**-40])
def test_a_constant_baseline_flags_any_real_change(db, detector, unit):
    db.points([0.3 * unit] * 50, "past")
    new = np.array([0.3, 0.1 + 0.2, 0.31, 500]) * unit
    assert detector.judge(new, baseline="past").flags == [False, False, True, True]


@takes("baseline")
def test_rounding_noise_matches_a_baseline_of_few_values(db, detector):
    db.points([0.3, 0.7] * 100, "past")
    assert detector.judge([0.1 + 0.2, 0.7, 500], baseline="past").flags == [False, False, True]


@pytest.mark.parametrize(
    ("column", "codes", "absent"),
    [
        ("range - 3", [-1, 0.5], [2]),
        ("(range / 10)::FLOAT", 0.3, [3]),
        ("(range / 10)::DECIMAL(4, 1)", [0.3, 0.41, 1e9], [3]),
        ("range + 9007199254740992", [9007199254740993], [1]),
        ("DATE '1900-01-01' + range::INTEGER", ["1900-01-02", "n/a"], [1]),
    ],
)
@dealt
def test_missing_codes_match_exactly_in_the_columns_type(db, detector, column, codes, absent):
    db.define(f"SELECT range AS id, {column} AS x FROM range(40)")
    flags = detector.run("x", missing=codes).flags
    assert [row for row, flag in enumerate(flags) if flag is None] == absent
