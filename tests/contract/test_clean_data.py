"""Clean data can come back clean, at any scale and offset."""

import numpy as np
import pytest

from tests.contract.detectors import cloud, dealt, lacking
from tests.support import assert_same

# A detector that returns only its top rows is held equal to its whole twin in its own tests.
pytestmark = lacking("subset")


@pytest.mark.parametrize("shape", ["normal", "uniform"])
@pytest.mark.parametrize("seed", [0, 1])
@dealt
def test_few_clean_rows_are_flagged_and_a_far_one_is(detector, shape, seed):
    values = getattr(np.random.default_rng(seed), shape)(size=(5000, 2))
    allowed = 100 if "flags_tails" in detector.traits else 50
    assert len(detector.judge(values).flagged) <= allowed
    values[-1] = values.mean() + 12 * values.std()
    assert detector.judge(values).flags[-1]


@pytest.mark.parametrize("values", [[0.0] * 30, [14.62] * 1000, [0.3] * 29 + [0.1 + 0.2]], ids=len)
def test_a_constant_column_flags_nothing(detector, values):
    result = detector.judge(values)
    assert set(result.flags) == {False}
    assert np.isfinite(result.scores).all()


def test_rounding_noise_is_no_outlier_beside_a_real_one(detector):
    assert detector.judge([0.3] * 300 + [0.1 + 0.2, 9.0]).flagged == [301]


def test_a_constant_column_does_not_hide_the_others(detector):
    assert detector.judge(cloud() * [0, 1] + [0.3, 0]).flags[-1]


@pytest.mark.parametrize("columns", [1, 3])
def test_one_different_value_among_copies_is_flagged(detector, columns):
    values = np.full((1001, columns), 9.99)
    values[-1, -1] = 10
    assert detector.judge(values).flagged == [1000]


@pytest.mark.parametrize("factor", [1e-12, 1e12, 1e-200, 1e200])
@dealt
def test_the_unit_does_not_matter(detector, factor):
    assert_same(detector.judge(cloud() * factor), detector.judge(cloud()))


@pytest.mark.parametrize(
    "shifted",
    [
        "n + 1700000000",
        "(n + 1700000000)::DOUBLE",
        "n + 9007199254740992",
        "n - 9000000000000000000",
        "n::UBIGINT + 18446744073709000000::UBIGINT",
        "n::HUGEINT + 10000000000000000000000",
        "n::UHUGEINT + 340282366920938463463374607431768210000::UHUGEINT",
        "DATE '2020-01-01' + n::INTEGER",
        "TIMESTAMP '2020-01-01' + to_microseconds(n)",
        "TIMESTAMPTZ '2020-01-01' + to_hours(n)",
        "make_timestamp_ns(1700000000000000000 + n)",
        "(n / 100)::DECIMAL(9, 2)",
        "n::FLOAT",
        "n::USMALLINT",
        "(TIMESTAMP '2200-01-01' + to_seconds(n))::TIMESTAMP_S",
        "make_timestamp_ns(1700000000000000000 + n)::TIMESTAMPTZ_NS",
    ],
)
@dealt
def test_offsets_and_types_do_not_matter(db, detector, shifted):
    db.table(n=np.append(np.random.default_rng(0).integers(0, 90, 150), 1000))
    expected = detector.run("n")
    db.define(f"SELECT id, {shifted} AS x FROM t")
    result = detector.run("x")
    assert_same(result, expected)
    assert result.flags[-1]


@pytest.mark.parametrize("huge", [1e30, 1e200, 1.7e308])
@dealt
def test_a_huge_value_is_flagged_and_nothing_is_nan(detector, huge):
    values = cloud()
    values[-1, 1] = huge
    result = detector.judge(values)
    assert result.flags[-1]
    assert not np.isnan(result.scores).any()
