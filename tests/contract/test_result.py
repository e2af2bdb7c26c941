"""The shape of the result, its reasons, and how calls compose."""

import re

import duckdb
import numpy as np
import pytest

from tests.contract.detectors import XY, any_detector, cloud, dealt, having, lacking, listed
from tests.support import RESULT_COLUMNS, assert_same


def test_the_suite_finds_detectors():
    assert {"lof", "knn", "zscore"} <= {row["name"] for row in listed()}


@any_detector
@lacking("subset", "text", "labelled")
def test_every_row_comes_back_once_and_unchanged(db, detector):
    db.points(np.vstack([cloud(), cloud()[:5]]))
    db.define(
        "SELECT *, [id, 1] AS l, {'a': id} AS s, NULL::DATE AS d, 1.5::DECIMAL(4, 1) AS m FROM t"
    )
    source, result = db.con.table("t"), db.con.sql(f"FROM {detector.call()} ORDER BY id")
    width = len(source.columns)
    assert result.columns[: width + 4] == source.columns + RESULT_COLUMNS
    assert result.types[: width + 4] == [*source.types, "DOUBLE", "BOOLEAN", "VARCHAR", "VARCHAR"]
    assert [row[:width] for row in result.fetchall()] == source.fetchall()


@lacking("subset")
def test_only_flagged_rows_have_a_column_and_a_reason(detector):
    result = detector.judge(cloud())
    assert not np.isnan(result.scores).any()
    assert result.scores[199] == result.scores.max() > np.median(result.scores)
    assert [column is not None for column in result["outlier_column"]] == result.flags
    assert [reason is not None for reason in result.reasons] == result.flags


@pytest.mark.parametrize(("sign", "word"), [(1, "above"), (-1, "below")])
def test_a_reason_speaks_in_the_columns_own_units(db, detector, sign, word):
    values = cloud(1200) * [1e6, sign * 0.1] + [0, 22.8]
    db.table(mass=values[:, 0], Unit_Price=values[:, 1].round(2))
    result = detector.run(["mass", "unit_price"])
    assert result["outlier_column"][-1] == "Unit_Price"
    said = re.fullmatch(
        rf"Unit_Price (\S+) is far {word} the usual (\S+) .*among 1,200 peers.*", result.reasons[-1]
    )
    assert float(said[1]) == 22.8 + sign * 5
    assert float(said[2]) == pytest.approx(22.8, abs=0.35)


@any_detector
@lacking("text", "labelled")
def test_an_empty_source_gives_an_empty_result(db, detector):
    columns = list(detector.judge(cloud()))
    db.define("FROM t LIMIT 0")
    assert detector.run() == {name: [] for name in columns}
    assert detector.run(per="id") == {name: [] for name in columns}


@lacking("subset")
@dealt
def test_the_newest_result_holds_the_plain_names(db, detector):
    direct = detector.judge(cloud())
    db.define("FROM outlier.zscore('t', 'x0')", "once")
    db.define(f"FROM {detector.call('once')}", "twice")
    chained = detector.run(source="twice")
    for name in RESULT_COLUMNS:
        assert chained[name] == pytest.approx(direct[name])
    assert chained["previous_outlier_score"] == pytest.approx(db.run("zscore", "x0").scores)


def test_an_earlier_score_can_be_scored(db, detector):
    db.points(cloud())
    db.define("FROM outlier.zscore('t', 'x1')")
    assert detector.run("outlier_score").flags[-1]


@any_detector
def test_reserved_names_are_refused(db, detector):
    for name in ("__outlier_id", "__OUTLIER_key_1", "__outlier"):
        db.points(cloud(), **{name: ["a"] * 200})
        with pytest.raises(duckdb.Error, match=f"reserved. Rename {name}"):
            detector.run()


@any_detector
@lacking("text", "labelled", "priced")
@pytest.mark.parametrize(
    "names",
    [
        ["source", "columns", "per"],
        ["outlier", "baseline", "k"],
        ["x.*", "a b", "单价"],
        ['say "hi"', "it's; DROP TABLE t; --", "back\\1"],
        ["{x}", "[[per: {}]]", "${call}"],
        ["Émile", "émile", "peers"],
        ["c", "code", "name"],
    ],
    ids=lambda names: names[0],
)
@dealt
def test_any_name_is_just_a_name(db, detector, names):
    values = cloud()
    db.points(values, g=[1] * 200)
    expected = detector.run(per="g")
    db.table(**dict(zip(names, [*values.T, [1] * 200], strict=True)), x_decoy=np.arange(200.0))
    result = detector.run(names[:2], per=names[2], missing=[-999])
    assert_same(result, expected)
    assert result["outlier_column"] == [
        name and names[XY.index(name)] for name in expected["outlier_column"]
    ]


@dealt
def test_names_match_in_any_case_and_order(db, detector):
    expected = detector.judge(cloud())
    assert_same(detector.run(["X1", "X0"]), expected)
    assert_same(detector.run("x1"), detector.run(["x1"]))


@any_detector
@lacking("text", "labelled")
@dealt
def test_the_source_may_be_a_view_a_cte_or_a_file(db, detector, tmp_path, monkeypatch):
    expected = detector.judge(cloud())
    db.con.execute('CREATE TEMP VIEW "my view" AS FROM t')
    assert_same(detector.run(source="my view"), expected)
    assert_same(detector.run(source="temp.main.t"), expected)
    for cte in ("source", "peers", "earlier"):
        assert_same(
            db.query(f"WITH {cte} AS (FROM t) FROM {detector.call(cte)} ORDER BY id"), expected
        )
    path = str(tmp_path / "it's {a} file.parquet")
    db.con.table("t").write_parquet(path)
    assert_same(detector.run(source=path), expected)
    monkeypatch.chdir(tmp_path)
    for name in ("plain.csv", "two words.v1.csv"):
        db.con.table("t").write_csv(name)
        assert_same(detector.run(source=name), expected)


@lacking("subset")
@dealt
def test_outer_filters_and_joins_do_not_change_the_fit(db, detector):
    expected = detector.judge(cloud()).part(slice(190, None))
    assert_same(db.query(f"FROM {detector.call()} WHERE id >= 190 ORDER BY id"), expected)
    joined = f"FROM {detector.call()} JOIN range(190, 200) r(id) USING (id) ORDER BY id"
    assert_same(db.query(joined), expected)


@pytest.mark.parametrize(
    "view",
    ["SELECT id, random() AS x0, x1 FROM t", "FROM t USING SAMPLE 150"],
    ids=["random", "sample"],
)
@lacking("subset")
@dealt
def test_a_volatile_source_is_judged_as_it_is_returned(db, detector, view):
    db.points(cloud(300))
    db.con.execute(f"CREATE TEMP VIEW v AS {view}")
    db.define(f"FROM {detector.call('v')}", "judged")
    db.define(f"SELECT id, {', '.join(XY)} FROM judged")
    assert_same(db.query("FROM judged ORDER BY id"), detector.run())


@having("clusters")
def test_clusters_are_numbered_by_size_and_a_far_row_is_in_none_of_the_large(db, detector):
    result = detector.judge(np.vstack([cloud(100, far=False), cloud(300) + np.array([60, 0])]))
    clusters = result["outlier_cluster"]
    assert list(result)[-1] == "outlier_cluster"
    sizes = np.bincount([cluster for cluster in clusters if cluster])[1:]
    assert sizes.all()
    assert clusters[-1] is None or sizes[clusters[-1] - 1] == 1
    assert list(sizes) == sorted(sizes, reverse=True)
    assert not (set(clusters[:100]) & set(clusters[100:])) - {None}
    db.define(f"FROM {detector.call()}")
    assert detector.run()["previous_outlier_cluster"] == clusters
