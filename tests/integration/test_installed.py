"""Macros that a released version installed in a user's file."""

import gzip
from pathlib import Path

import duckdb
import pytest

import outlier_db
from outlier_db.cli import main
from tests.support import EXAMPLE

CALLS = [
    "robust_zscore('t', 'unit_price', per := 'hs6')",
    "lof('t', ['unit_price', 'net_mass'], per := 'hs6', baseline := 't')",
    "tod('t', ['origin', 'unit_price'])",
    "impute_knn('t', ['value', 'net_mass', 'origin'])",
    "detect('t')",
    "series('t', 'value', time := 'date', per := 'hs6')",
    "score('t', model := 'model')",
    "mcar_test('t', ['value', 'net_mass'])",
]


@pytest.mark.parametrize(
    "script", Path(__file__).with_name("installed").glob("*.gz"), ids=lambda path: path.name
)
def test_they_keep_working_and_can_be_replaced(tmp_path, script):
    path = tmp_path / "warehouse.duckdb"
    with duckdb.connect(path) as con:
        con.execute(gzip.decompress(script.read_bytes()).decode())
        con.execute(f"CREATE TABLE t AS FROM '{EXAMPLE}'")
        outlier_db.register(con)
        known = {name for (name,) in con.sql("SELECT name FROM outlier.functions()").fetchall()}
        calls = [call for call in CALLS if call.partition("(")[0] in known]
        if "fit" in known:
            con.execute("CREATE TABLE model AS FROM outlier.fit('t')")
        for place, call in enumerate(calls):
            con.execute(
                f"CREATE VIEW v{place} AS SELECT COLUMNS(lambda c: c NOT IN ('outlier_score',"
                f" 'statistic', 'p_value')) FROM outlier.{call}"
            )

    def results():
        with duckdb.connect(path, read_only=True) as con:
            assert outlier_db.register(con).detect("t").filter("is_outlier").shape[0] == 5
            return [
                con.sql(f"FROM v{place} ORDER BY ALL").fetchall() for place in range(len(calls))
            ]

    before = results()
    assert main(["install", str(path)]) == 0
    assert results() == before
