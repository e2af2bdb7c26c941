import csv
import shutil

import duckdb
import pytest

from tests.support import EXAMPLE

OPTIONS = "--columns", "unit_price,net_mass", "--per", "hs6", "--method", "lof"


def test_the_example_gives_its_five_faults(command):
    run = command("scan", EXAMPLE, *OPTIONS)
    assert run.status == 0
    assert "1,200 rows: 5 flagged (0.42%), 1,193 normal, 2 not judged" in run.out
    assert "2  Not judged: net_mass is missing" in run.out
    listed = run.out.splitlines()[-5:]
    assert {int(line.split()[0]) for line in listed} == {137, 402, 655, 871, 1093}
    assert "D00655       640399  unit_price 314.2 is far above the usual" in listed[0]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_out_holds_every_row_in_order(command, tmp_path, suffix):
    out = tmp_path / f"result{suffix}"
    command("scan", EXAMPLE, *OPTIONS, "--out", out)
    written = duckdb.sql(f"SELECT declaration, hs6, origin FROM '{out}'").fetchall()
    with EXAMPLE.open() as file:
        assert written == [
            (row["declaration"], row["hs6"], row["origin"]) for row in csv.DictReader(file)
        ]
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("name", ["warehouse.duckdb", "outlier.duckdb"])
def test_a_database_table_is_only_read(command, tmp_path, name):
    path = tmp_path / name
    with duckdb.connect(path) as con:
        con.execute(f"CREATE TABLE declarations AS FROM '{EXAMPLE}'")
    before = path.read_bytes()
    assert (
        command("scan", "declarations", "--db", path, *OPTIONS).out
        == command("scan", EXAMPLE, *OPTIONS).out
    )
    assert path.read_bytes() == before


def test_options_reach_the_detector(command):
    options = "--method", "zscore", "--side", "low", "--top", "1", "--baseline", EXAMPLE
    run = command("scan", EXAMPLE, "--columns", "Unit_Price", "--per", "hs6", *options)
    assert "6 flagged" in run.out
    assert run.out.count("far below") == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["absent.csv", "--columns", "a"],
            "There is no file (for a table, add --db PATH) named absent.csv",
        ),
        (["t", "--db", "absent.duckdb", "--columns", "a"], "There is no database at absent.duckdb"),
        ([EXAMPLE, "--columns", "price"], 'has no column "price". It has: declaration, date,'),
        ([EXAMPLE, "--method", "lof"], "lof needs --columns"),
        (
            [EXAMPLE, "--method", "lof", "--columns", "goods"],
            '"goods" must hold numbers or dates, but row 1 has',
        ),
        ([EXAMPLE, *OPTIONS, "--k", "0"], "k must be a whole number"),
        ([EXAMPLE, *OPTIONS, "--side", "low"], "lof does not take --side"),
        ([EXAMPLE, *OPTIONS, "--out", "result.doc"], "--out must end in one of"),
        ([EXAMPLE, *OPTIONS, "--out", "absent/result.csv"], "There is no folder absent"),
    ],
)
def test_mistakes_get_one_clear_line(command, arguments, message):
    run = command("scan", *arguments)
    assert run.status == 2
    assert message in run.error
    assert run.error.count("\n") == 1


def test_no_file_is_lost(command, tmp_path):
    source, out = shutil.copy(EXAMPLE, tmp_path), tmp_path / "old.csv"
    (tmp_path / "link.csv").symlink_to(source)
    assert "is an input" in command("scan", source, *OPTIONS, "--out", tmp_path / "link.csv").error
    out.write_text("earlier result")
    assert (
        command(
            "sql", "SELECT if(range < 9000, 1, error('late')) FROM range(9999)", "--out", out
        ).status
        == 2
    )
    assert out.read_text() == "earlier result"
    assert len(list(tmp_path.iterdir())) == 3


def test_users_text_stays_text(command, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("note,=x\n" + "plain,1\n" * 30 + "-5,1\n=1+\x1b[2J,-99\n")
    run = command("scan", source, "--columns", "=x", "--method", "zscore", "--out", out)
    assert "\x1b" not in run.out
    with out.open() as file:
        header, *_, number, formula = csv.reader(file)
    assert (header[1], number[0], formula[:2]) == ("'=x", "-5", ["'=1+\x1b[2J", "-99"])
    assert formula[-1].startswith("'=x -99 is far below")


def test_a_table_is_not_hidden_by_a_file_of_its_name(command, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    path.with_name("t").write_text("x\n1\n")
    assert "300 rows" in command("scan", "t", "--db", path, "--columns", "x").out
