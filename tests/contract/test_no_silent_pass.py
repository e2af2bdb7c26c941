"""A row that could not be judged says so, and does not disturb the others."""

import re

import numpy as np
import pytest

from tests.contract.detectors import cloud, dealt, having, lacking, takes
from tests.support import assert_same

# A detector that returns only its top rows is held equal to its whole twin in its own tests.
pytestmark = lacking("subset")


@lacking("nulls")
@pytest.mark.parametrize("absent", ["NULL", "'NaN'::DOUBLE", "-999"])
@dealt
def test_a_missing_value_leaves_its_row_not_judged(db, detector, absent):
    expected = detector.judge(cloud())
    db.con.execute(f"INSERT INTO t VALUES (200, 1000, {absent})")
    result = detector.run(missing=[-999, -1])
    assert_same(result.part(slice(200)), expected)
    assert (result["outlier_score"][200], result.flags[200]) == (None, None)
    assert result["outlier_column"][200] is None
    assert result.reasons[200] == "Not judged: x1 is missing"


@having("nulls")
def test_a_row_with_gaps_is_judged_on_the_rest(db, detector):
    gaps = [[np.nan, 0], [np.nan, 60], [0, -999], [np.nan, -999]]
    db.points(np.vstack([cloud(), gaps]))
    result = detector.run(missing=-999).part(slice(200, None))
    assert result.flags == [False, True, False, None]
    assert result["outlier_column"][1] == "x1"
    assert result.reasons[3] == "Not judged: all of its scored values are missing"


@lacking("nulls")
def test_a_column_of_nulls_judges_nothing(db, detector):
    db.define("SELECT range AS id, range AS x0, NULL::DOUBLE AS x1 FROM range(30)")
    assert set(detector.run().reasons) == {"Not judged: x1 is missing"}


def test_an_infinite_value_is_flagged_and_stays_out_of_the_fit(db, detector):
    expected = detector.judge(cloud())
    result = detector.judge(np.vstack([cloud(), [[0, np.inf], [-np.inf, 1e6]]]))
    assert_same(result.part(slice(200)), expected)
    assert result.flags[200:] == [True, True]
    assert result["outlier_score"][200:] == [np.inf, np.inf]
    assert result.reasons[200:] == ["x1 is infinite", "x0 is infinite"]


def test_a_tiny_group_is_not_judged(db, detector):
    expected = detector.judge(cloud())
    db.points(np.vstack([cloud(), [[0, 0], [1, 1e6], [5, 5]]]), g=[0] * 200 + [1, 1, 2])
    result = detector.run(per="g")
    assert_same(result.part(slice(200)), expected)
    assert result.flags[200:] == result["outlier_score"][200:] == [None] * 3
    for reason in result.reasons[200:]:
        assert re.fullmatch(r"Not judged: its group has fewer than \d+ usable rows", reason)


def test_no_group_passes_a_far_row_as_normal(db, detector):
    sizes = np.arange(1, 45)
    values = np.vstack([cloud(size, seed=size) * [1, 1e-3] for size in sizes])
    last = np.cumsum(sizes) - 1
    values[last, 1] = 1e6
    db.points(values, g=np.repeat(sizes, sizes))
    flags = dict(zip(sizes, np.array(detector.run("x1", per="g").flags)[last], strict=True))
    assert False not in flags.values()
    assert flags[12] and flags[21] and flags[22]


@pytest.mark.parametrize("size", [12, 21, 22])
def test_a_far_point_is_found_in_a_small_group(db, detector, size):
    values = cloud(size, far=False)
    values[-1] = 1000
    assert detector.judge(values).flags[-1]
    assert detector.judge([7.0] * (size - 1) + [1e6]).flagged == [size - 1]


@having("neighbours")
def test_k_must_leave_some_rows_out(detector):
    assert set(detector.judge(cloud(10), k=9).flags) == {None}
    assert None not in detector.judge(cloud(10), k=8).flags


@having("neighbours")
@pytest.mark.parametrize(("size", "k"), [(3, 1), (12, 5), (41, 20), (90, 20)])
def test_the_default_k(detector, size, k):
    assert_same(detector.judge(cloud(size)), detector.judge(cloud(size), k=k))


@takes("baseline")
def test_a_group_absent_from_the_baseline_is_not_judged(db, detector):
    db.points(cloud(far=False), "past", g=["a"] * 200)
    db.points([[0, 0], [0, 0]], g=["a", "b"])
    result = detector.run(per="g", baseline="past")
    assert result.flags == [False, None]
    assert result.reasons[1] == "Not judged: its group is not in the baseline"
    db.define("FROM past LIMIT 0", "past")
    assert detector.run(baseline="past").flags == [None, None]
