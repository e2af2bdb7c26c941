import numpy as np
import pytest
from scipy import stats


def slow_esd(values, most, alpha=0.05):
    """The outliers' rows and statistics."""
    left, steps, significant = list(range(len(values))), {}, 0
    for step in range(1, most + 1):
        z, n = abs(stats.zscore(values[left], ddof=1)), len(left)
        steps[left.pop(z.argmax())] = z.max()
        t = stats.t.isf(alpha / (2 * n), n - 2)
        if z.max() > (n - 1) * t / np.sqrt((n - 2 + t * t) * n):
            significant = step
    return dict(list(steps.items())[:significant])


def published(db, path):
    return db.con.read_csv(str(path)).df().iloc[:, -1].to_numpy()


def test_rosners_example(db, data):
    values = published(db, data / "reference" / "gesd_rosner.csv")
    result = db.judge("esd", values, max_outliers=10)
    assert sorted(values[result.flagged]) == [5.34, 5.42, 6.01]
    assert result.scores[values.argmax()] == pytest.approx(3.1189, abs=1e-4)
    assert db.judge("esd", values, max_outliers=1).flagged == []


def test_grubbs_example(db, data):
    values = published(db, data / "reference" / "grubbs_uranium.csv")
    assert db.judge("esd", values, max_outliers=1).flagged == [values.argmax()]


@pytest.mark.parametrize("seed", range(8))
def test_equals_the_plain_loop(db, seed):
    values = np.random.default_rng(seed).standard_t(2, 30 + 40 * seed)
    values[0] = 10.0 ** (3 * seed)
    expected = slow_esd(values, len(values) // 10)
    result = db.judge("esd", values)
    assert {row: result.scores[row] for row in result.flagged} == pytest.approx(expected)


def test_copies_share_a_verdict(db):
    result = db.judge("esd", [*np.linspace(0, 1, 60), 50, 50], max_outliers=1)
    assert result.flagged == [60, 61]


def test_a_new_row_gets_grubbs_test(db):
    past = np.linspace(0, 1, 20)
    db.points(past, "past")
    new = np.linspace(1, 2.5, 40)
    expected = [bool(slow_esd(np.append(past, value), 1)) for value in new]
    assert db.judge("esd", new, baseline="past").flags == expected
    assert 0 < sum(expected) < 40
