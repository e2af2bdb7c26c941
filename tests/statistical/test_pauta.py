import numpy as np
import pytest


def slow_pauta(values):
    left = values
    while True:
        z = lambda rows, left=left: (abs(rows - left.mean(0)) / left.std(0, ddof=1)).max(1)  # noqa: E731
        if (z(left) <= 3).all():
            return z(values)
        left = left[z(left) <= 3]


def test_finds_what_a_huge_value_hid(db):
    values = [*np.linspace(-1, 1, 50), 9, 1e9]
    assert db.judge("zscore", values).flagged == [51]
    assert db.judge("pauta", values).flagged == [50, 51]


def test_equals_the_plain_loop_in_each_group(db):
    parts = [np.random.default_rng(seed).standard_t(2 + seed, (300, 2)) for seed in range(4)]
    columns = db.points(np.vstack(parts), g=np.arange(4).repeat(300))
    assert db.run("pauta", columns, per="g").scores == pytest.approx(
        np.concatenate([*map(slow_pauta, parts)])
    )
