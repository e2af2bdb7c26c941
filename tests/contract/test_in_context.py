"""What the contract means for the detectors that take a `time` or a `location`."""

import numpy as np
import pytest

from tests.contract.detectors import any_detector, cloud, having_any
from tests.support import assert_same

pytestmark = [any_detector, having_any("ordered", "located")]


def in_context(detector, column):
    return {name: column for name in ("time", "location") if name in detector.options}


@pytest.mark.parametrize("shape", ["normal", "uniform"])
def test_few_clean_rows_are_flagged(detector, shape):
    result = detector.judge(getattr(np.random.default_rng(0), shape)(size=(5000, 2)))
    assert len(result.flagged) <= 50
    assert result.flags.count(None) <= 20


@pytest.mark.parametrize("values", [[0.0] * 80, [0.3] * 79 + [0.1 + 0.2]], ids=["zero", "noise"])
def test_a_constant_column_flags_nothing(detector, values):
    assert set(detector.judge(values).flags[20:]) == {False}


def test_any_row_order_with_repeated_and_missing_times(db, detector):
    random = np.random.default_rng(0)
    when = np.where(np.arange(600) % 100 == 50, np.nan, random.integers(0, 400, 600))
    db.points(random.standard_t(2, (600, 2)).round(1), at=when, g=np.arange(600) % 2)
    expected = detector.run(per="g", **in_context(detector, "at"))
    assert expected.reasons[50] == "Not judged: at is missing"
    db.define("FROM t ORDER BY hash(id)")
    result = detector.run(["x1", "x0"], per="g", **in_context(detector, "at"))
    assert_same(result, expected)
    assert result.reasons == expected.reasons
    db.define("FROM t WHERE g = 1")
    assert_same(detector.run(**in_context(detector, "at")), expected.part(slice(1, None, 2)))


@pytest.mark.parametrize(
    "changed", ["x0 * 1e-12", "x0 * 1e12", "x0::BIGINT + 9007199254740992", "x0 + 1700000000"]
)
def test_the_unit_and_offset_do_not_matter(db, detector, changed):
    db.points(np.random.default_rng(0).integers(1000, 9000, 300))
    expected = detector.run("x0")
    db.define(f"SELECT id, {changed} AS x0 FROM t")
    assert_same(detector.run("x0"), expected, rtol=1e-7)


def test_bad_values_do_not_disturb_the_others(db, detector):
    expected = detector.judge(cloud())
    db.con.execute("INSERT INTO t VALUES (200, NULL, 0), (201, 0, 'inf'), (202, -999, 0)")
    result = detector.run(missing=-999)
    assert_same(result.part(slice(200)), expected)
    assert result.flags[200:] == [None, True, None]


def test_a_short_series_is_not_judged(detector):
    result = detector.judge([1, 2, 1e6])
    assert result.flags == [None] * 3
    assert all(reason.startswith("Not judged: ") for reason in result.reasons)


def test_top_and_threshold(detector):
    scores = detector.judge(cloud()).scores
    cut = float(np.nanmedian(scores)) * 1.0001
    assert detector.run(threshold=cut).flagged == np.flatnonzero(scores > cut).tolist()
    assert detector.run(top=1).flagged == np.flatnonzero(scores == np.nanmax(scores)).tolist()
