"""The scan as an auditor uses it: the default method, amounts as text, workbooks and the list."""

import csv
import datetime
import time

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from outlier_db.cli import progress
from tests.support import EXAMPLE

PRICED = ["--method=unit_price", "--value=VALUE", "--quantity=net_mass", "--rate=duty_rate"]
PRICED += ["--peers=hs6,origin", "--peers=hs6"]


def test_the_default_says_which_columns_it_used(command):
    lines = command("scan", EXAMPLE).out.splitlines()
    assert lines[0].startswith("detect on date, importer, hs6,")
    assert lines[1] == "Passed over: declaration is an identifier or free text"
    assert lines[2].startswith("1,200 rows: 5 flagged")


def test_the_list_is_ranked_by_money(command, tmp_path):
    run = command("scan", EXAMPLE, *PRICED, "--list", 3, "--out", tmp_path / "top.csv")
    listed = duckdb.sql(f"SELECT declaration, amount_at_risk FROM '{tmp_path}/top.csv'").fetchall()
    assert [name for name, _ in listed] == ["D00871", "D01093", "D00402"]
    assert "Amount at risk: " in run.out


@pytest.mark.parametrize(
    ("more", "status"), [(["--threshold=999"], 0), ([], 1), (["--per=declaration"], 1)]
)
def test_fail_on_outliers(command, more, status):
    given = (
        "--method=robust_zscore",
        "--columns=unit_price",
        "--per=hs6",
        "--fail-on-outliers",
        *more,
    )
    assert command("scan", EXAMPLE, *given).status == status


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_amounts_as_text_are_never_categories(command, tmp_path, suffix):
    amounts = [f"${100 + row % 9},{row % 7}9" for row in range(300)] + ["$1.234,50", "($5,00)"]
    source = tmp_path / f"cards{suffix}"
    duckdb.from_arrow(pa.table({"amount": amounts})).to_view("cards")
    duckdb.execute(f"COPY cards TO '{source}'")
    for given in [], ["--columns=amount"], ["--columns=amount", "--method=hbos"], ["--currency=$"]:
        assert (
            "\"amount\" holds numbers as text: row 1 has '$100,09'"
            in command("scan", source, *given).error
        )
    printed = command("scan", source, "--currency=$", "--decimal=,").out
    assert "amount 1234.5 is far above" in printed
    assert "amount -5 is far below" in printed


def test_a_word_among_numbers_is_pointed_out_and_codes_are_not(command, tmp_path):
    source = tmp_path / "t.csv"
    rows = [f"{row % 90 * 3},0{row % 3}01.10,{'NA' if row % 2 else 'CN'}" for row in range(200)]
    source.write_text("\n".join(["mass,code,origin", *rows, "NA,0101.10,NA"]))
    assert "row 201 has 'NA'" in command("scan", source).error
    command("scan", source, "--missing=NA", "--out", tmp_path / "out.parquet")
    last = pq.read_table(tmp_path / "out.parquet").to_pylist()[-1]
    assert (last["mass"], last["code"], last["origin"]) == (None, "0101.10", "NA")


@pytest.mark.parametrize("spelling", ["%d-%b-%Y", "%B %-d, %Y"])
def test_dates_with_month_names(command, tmp_path, spelling):
    rows = duckdb.sql(f"SELECT * REPLACE (strftime(date, '{spelling}') AS date) FROM '{EXAMPLE}'")
    rows.write_csv(str(tmp_path / "t.csv"))
    assert command("scan", tmp_path / "t.csv").out == command("scan", EXAMPLE).out


def test_a_totals_row_is_left_out(command, tmp_path):
    source = tmp_path / "t.csv"
    source.write_text(
        "\n".join(["name,x", *(f"n{row},{row % 9}" for row in range(90)), "Total,360"])
    )
    run = command("scan", source, "--columns=x")
    assert "90 rows: 0 flagged" in run.out
    assert "left out the last row" in run.error
    source.write_text(source.read_text().replace("Total", "n90"))
    assert "91 rows: 1 flagged" in command("scan", source, "--columns=x").out
    source.write_text("x,y\n" + "0,0\n" * 30 + "5,1\n" * 2)
    assert "32 rows" in command("scan", source).out


@pytest.fixture
def workbook(tmp_path):
    """The example with a title, an empty first column and row, and codes as formatted numbers."""
    book = openpyxl.Workbook()
    book.active.append(["Import declarations"])
    book.active.append([])
    with EXAMPLE.open() as file:
        header, *rows = csv.reader(file)
    book.active.append([None, *header])
    for name, day, importer, hs6, goods, origin, *numbers in rows:
        figures = [float(each) if each else None for each in numbers]
        book.active.append(
            [
                None,
                name,
                datetime.date.fromisoformat(day),
                importer,
                int(hs6),
                goods,
                origin,
                *figures,
            ]
        )
    for (cell,) in book.active.iter_rows(min_row=4, min_col=5, max_col=5):
        cell.number_format = "000000"
    book.create_sheet("Notes")
    book.save(tmp_path / "book.xlsx")
    return book, tmp_path / "book.xlsx"


def test_a_workbook_gives_what_the_csv_gives(command, workbook):
    book, path = workbook
    expected = command("scan", EXAMPLE, "--per=hs6").out
    assert command("scan", path, "--per=hs6").out == expected
    book["Notes"].append(["Checked"])
    book.save(path)
    assert "with --sheet: Sheet, Notes" in command("scan", path).error
    assert command("scan", path, "--per=hs6", "--sheet=sheet").out == expected
    path.write_text("a,b")
    assert "is no xlsx workbook" in command("scan", path).error


def test_text_stays_text_in_a_workbook(command, tmp_path):
    texts = ["=1+1", "020110", "http://example.com", "<r><t>a</t></r>", "{=A1}"]
    query = (
        f"SELECT unnest({texts}) AS \"=name\", 2::HUGEINT << 60 AS long, 'inf'::DOUBLE, DATE"
        f" '2026-01-02', 1.5, [1]"
    )
    assert command("sql", query, "--out", tmp_path / "out.xlsx").status == 0
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in (header, *rows)] == [
        (text, "s", None) for text in ("=name", *texts)
    ]
    assert [cell.value for cell in rows[0][1:]] == [
        str(2**61),
        "inf",
        datetime.datetime(2026, 1, 2),
        1.5,
        "[1]",
    ]


def test_an_input_pattern_is_not_overwritten(command, tmp_path):
    duckdb.sql("FROM range(50)").write_parquet(str(tmp_path / "a.parquet"))
    assert (
        "is an input"
        in command("scan", tmp_path / "*.parquet", "--out", tmp_path / "a.parquet").error
    )


def test_a_long_run_shows_its_stage(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    said = ""
    with progress.Progress() as shown:
        shown.stage("Running lof")
        for _ in range(500):
            if "Running lof... " in (said := said + capsys.readouterr().err):
                break
            time.sleep(0.02)
    assert "Running lof... " in said


def test_the_dbt_package_is_copied_but_no_edit_is_lost(command, tmp_path):
    assert "has no dbt_project.yml" in command("dbt-package", tmp_path).error
    (tmp_path / "dbt_project.yml").touch()
    assert "local: packages/outlier_db" in command("dbt-package", tmp_path).out
    edited = tmp_path / "packages" / "outlier_db" / "macros" / "benford.sql"
    edited.write_text("mine")
    assert "--force" in command("dbt-package", tmp_path).error
    assert edited.read_text() == "mine"
