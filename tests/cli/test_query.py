import duckdb

from tests.support import EXAMPLE

FLAGGED = (
    f"FROM outlier.lof('{EXAMPLE}', ['unit_price', 'net_mass'], per := 'hs6') WHERE is_outlier"
)


def test_a_query_prints_whole_reasons(command):
    assert "for similar rows among 191 peers" in command("sql", FLAGGED).out


def test_a_query_may_write_to_the_database_but_the_functions_stay_out(command, tmp_path):
    path = tmp_path / "warehouse.duckdb"
    assert command("sql", f"CREATE TABLE flagged AS {FLAGGED}", "--db", path).status == 0
    with duckdb.connect(path) as con:
        assert len(con.table("flagged")) == 5
        assert con.execute("FROM duckdb_functions() WHERE NOT internal").fetchall() == []


def test_an_error_has_no_traceback(command):
    run = command("sql", "SELEC 1")
    assert run.status == 2
    assert run.error.startswith("outlier-db: Parser Error")


def test_a_file_that_the_query_reads_is_not_replaced(command, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x\n1\n2\n")
    assert "is an input" in command("sql", f"FROM '{path}' LIMIT 1", "--out", path).error
    assert path.read_text() == "x\n1\n2\n"
