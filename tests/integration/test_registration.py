"""Registering is safe on any connection, in any state."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import outlier_db
from tests.support import ONE_OUTLIER

FLAGGED = "SELECT x FROM outlier.lof('t', 'x') WHERE is_outlier"


@pytest.mark.parametrize("read_only", [False, True])
def test_the_users_file_is_never_written_to(path, read_only):
    before = path.read_bytes()
    with duckdb.connect(path, read_only) as con:
        outlier_db.register(con)
        assert con.execute(FLAGGED).fetchall() == [(1000,)]
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_registering_inside_a_transaction_loses_nothing(path):
    with duckdb.connect(path) as con:
        con.execute("BEGIN; INSERT INTO t VALUES (-5000)")
        outlier_db.register(con)
        assert sorted(con.execute(FLAGGED).fetchall()) == [(-5000,), (1000,)]
        con.execute("COMMIT")
    with duckdb.connect(path) as con:
        assert con.execute("SELECT count(*) FROM t").fetchall() == [(301,)]


def test_registering_repeats_and_outlives_its_cursor(path):
    with duckdb.connect(path) as con:
        for _ in range(2):
            with con.cursor() as cursor:
                outlier_db.register(cursor)
        del cursor
        gc.collect()
        with duckdb.connect(path) as second:
            outlier_db.register(second)
        assert con.cursor().execute(FLAGGED).fetchall() == [(1000,)]


def test_four_threads_register_and_query_at_once(path):
    def work(_):
        with con.cursor() as cursor:
            outlier_db.register(cursor)
            return [cursor.execute(FLAGGED).fetchall() for _ in range(5)]

    with duckdb.connect(path) as con, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [[[(1000,)]] * 5] * 4


@pytest.mark.parametrize(
    ("file", "setup", "holder"),
    [("Outlier.duckdb", "", "database"), ("other.duckdb", "CREATE SCHEMA outlier", "schema")],
)
def test_a_name_in_use_is_refused_and_another_works(tmp_path, file, setup, holder):
    with duckdb.connect(tmp_path / file) as con:
        con.execute(f"{ONE_OUTLIER}; {setup}")
        with pytest.raises(ValueError, match=f"already has a {holder} named outlier.*name='odb'"):
            outlier_db.register(con)
        odb = outlier_db.register(con, name="odb")
        assert con.execute(FLAGGED.replace("outlier.", "odb.")).fetchall() == [(1000,)]
        assert odb.zscore("t", "x").filter("is_outlier").project("x").fetchall() == [(1000,)]
    with duckdb.connect(tmp_path / file) as con:
        assert con.execute("FROM duckdb_functions() WHERE NOT internal").fetchall() == []


def test_a_name_must_be_plain():
    with pytest.raises(ValueError, match="letters, digits and underscores"):
        outlier_db.register(duckdb.connect(), name='a"; DROP')


def test_numba_is_not_imported_until_a_kernel_is_needed():
    program = """
import sys, duckdb, outlier_db
con = duckdb.connect()
outlier_db.register(con)
con.execute("WITH t AS (FROM range(20)) FROM outlier.zscore('t', 'range')").fetchall()
print(sorted({"numba", "scipy", "sqlglot"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
