"""`fit` and `score` give what `baseline` gives, or `fit` says that they cannot."""

import duckdb
import numpy as np
import pytest

from tests.contract.detectors import XY, cloud, takes
from tests.support import RESULT_COLUMNS, call


@takes("baseline")
def test_a_stored_model_equals_a_baseline(db, detector, tmp_path):
    past = np.vstack([cloud(150, far=False), cloud(90, 1, far=False) * 9, [[0, -999]] * 2])
    db.points(past, "past", g=["a"] * 150 + [None] * 91 + ["tiny"])
    db.define("SELECT x1, g, x0 FROM past", "past")
    new = np.vstack([cloud(30, 2), cloud(30, 3), [[0, -999], [np.inf, 0], [0, 0], [0, 0]]])
    db.points(new, g=["a"] * 30 + [None] * 32 + ["tiny", "new"])
    expected = detector.run(per="g", baseline="past", missing=-999)

    path = str(tmp_path / "model.parquet")
    fit = f"FROM {call('fit', 'past', XY, method=detector.name, per='g', missing=-999)}"
    if detector.runs_as == "sql":
        with pytest.raises(duckdb.Error, match=r"cannot be stored: .* give it as baseline"):
            db.rows(fit)
        return
    db.con.sql(fit).write_parquet(path)
    result = db.run("score", XY, model=path, per="g")
    assert result.flagged == expected.flagged
    assert 29 in result.flagged
    np.testing.assert_allclose(result.scores, expected.scores, rtol=1e-9)
    for name in RESULT_COLUMNS[1:]:
        assert result[name] == expected[name]
