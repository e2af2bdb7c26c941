import subprocess
import sys

import duckdb
import pytest

import outlier_db
from tests.support import ONE_OUTLIER, call


def macros(path):
    with duckdb.connect(path) as con:
        query = "SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal"
        return sorted(con.execute(query).fetchall())


def test_views_work_in_a_process_without_the_package(command, path):
    assert command("install", path).status == 0
    with duckdb.connect(path) as con:
        rules = (
            "SELECT name FROM outlier.functions() WHERE runs_as = 'sql' AND 'columns' IN options"
        )
        names = [name for (name,) in con.execute(rules).fetchall()]
        for name in names:
            con.execute(f"CREATE VIEW v_{name} AS FROM {call(name, 't', 'x', missing=[-1])}")
        con.execute(
            "CREATE VIEW listed AS SELECT outlier.scale_max(x) AS s, outlier.fill_mean(x) FROM t"
        )
    program = f"""
import sys, duckdb
con = duckdb.connect({str(path)!r}, read_only=True)
assert all(con.execute(f"FROM v_{{name}}").fetchall() for name in {names})
print(con.execute("SELECT x, (SELECT max(s) FROM listed) FROM v_iqr WHERE is_outlier").fetchall())
assert "outlier_db" not in sys.modules
"""
    assert len(names) >= 12
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[(1000, 1.0)]\n"


@pytest.mark.parametrize("read_only", [False, True])
def test_register_adds_the_python_methods(command, path, read_only):
    command("install", path)
    before = path.read_bytes()
    with duckdb.connect(path, read_only) as con:
        with pytest.raises(duckdb.CatalogException, match="__outlier_"):
            con.execute("FROM outlier.lof('t', 'x')")
        assert len(outlier_db.register(con).lof("t", "x").filter("is_outlier")) == 1
    assert path.read_bytes() == before


def test_an_older_install_is_replaced_and_the_users_things_stay(command, path):
    command("install", path)
    with duckdb.connect(path) as con:
        con.execute("CREATE MACRO outlier.mine() AS 1; CREATE TABLE outlier.notes AS SELECT 'kept'")
    fresh = macros(path)
    with duckdb.connect(path) as con:
        for name in ("_build", "_retired"):
            con.execute(f"CREATE OR REPLACE MACRO outlier.{name}() AS 'old'")
            con.execute(f"COMMENT ON MACRO outlier.{name} IS 'Installed by outlier-db'")
        with pytest.raises(ValueError, match=r"another version.*outlier-db install"):
            outlier_db.register(con)
    assert command("install", path).status == 0
    assert macros(path) == fresh
    with duckdb.connect(path) as con:
        assert con.execute("FROM outlier.notes").fetchall() == [("kept",)]


def test_a_users_macro_of_the_same_name_stops_the_install(command, path):
    with duckdb.connect(path) as con:
        con.execute("CREATE SCHEMA outlier; CREATE MACRO outlier.zscore(x) AS x")
    assert "outlier.zscore is yours" in command("install", path).error
    assert macros(path) == [("zscore", "x")]
    assert command("install", path, "--name", "odb").status == 0


def test_the_printed_script_does_the_same(command, path, tmp_path):
    command("install", path)
    with duckdb.connect(tmp_path / "scripted.duckdb") as con:
        for _ in range(2):
            con.execute(command("install", "--print").out)
    assert macros(tmp_path / "scripted.duckdb") == macros(path)


def test_a_file_named_outlier_needs_another_name(command, tmp_path):
    assert "--name odb" in command("install", tmp_path / "outlier.duckdb").error


def test_the_format_of_duckdb_1_is_upgraded_only_when_asked(command, tmp_path):
    path = tmp_path / "old.duckdb"
    with duckdb.connect() as con:
        con.execute(f"ATTACH '{path}' (STORAGE_VERSION 'v1.0.0'); USE old; {ONE_OUTLIER}")
    before = path.read_bytes()
    assert "--upgrade-storage" in command("install", path).error
    assert path.read_bytes() == before
    assert command("install", path, "--upgrade-storage").status == 0
    with duckdb.connect(path) as con:
        assert con.execute(
            "SELECT x FROM outlier.zscore('t', 'x') WHERE is_outlier"
        ).fetchall() == [(1000,)]
