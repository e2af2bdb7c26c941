import numpy as np
import pytest


def test_published_value_of_naniar(db, data):
    source = str(data / "missing" / "airquality.csv")
    [row] = db.rows(f"FROM outlier.mcar_test('{source}', {db.con.read_csv(source).columns})")
    assert row == (pytest.approx(35.106, abs=1e-3), 14, pytest.approx(0.001418, abs=1e-6), 4, 153)


def test_rejects_gaps_that_depend_on_the_data_and_few_others(db):
    random = np.random.default_rng(0)
    values = random.normal(size=(300 * 150, 3)) + random.normal(size=(300 * 150, 1))
    trial = np.arange(300).repeat(150)
    values[random.random(len(trial)) < np.where(trial < 250, 0.2, 0.5 * (values[:, 0] > 0)), 1] = (
        np.nan
    )
    values[random.random(len(trial)) < 0.1, 2] = np.nan
    columns = db.points(values, trial=trial)
    rejected = (
        np.array(
            db.query(f"FROM outlier.mcar_test('t', {columns}, per := 'trial') ORDER BY trial")[
                "p_value"
            ]
        )
        < 0.05
    )
    assert 0.01 < rejected[:250].mean() < 0.09
    assert rejected[250:].mean() > 0.9


def test_nothing_to_compare_gives_null(db):
    db.table(a=[1, 2, 4, 8, 9], b=[3, 1, 2, 7, 7], empty=np.full(5, np.nan))
    assert db.rows("FROM outlier.mcar_test('t', ['a', 'b', 'empty'])") == [(None, 0, None, 1, 5)]
