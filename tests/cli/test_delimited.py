"""A CSV file as people save it gives the clean file's result, or a message that says why not."""

import duckdb
import pytest

ROWS = [("020110", "NA", f"{day:02}.03.2026", f"{10 + day % 7}.5") for day in range(1, 29)]
ROWS.append(("#1", "CN", "30.03.2026", "999.25"))


def text(separator=",", header=("code", "origin", "day", "price"), rows=ROWS):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


@pytest.fixture
def scan(command, tmp_path):
    def run(content, *options, columns="price", encoding="utf-8"):
        source, out = tmp_path / "in [1].csv", tmp_path / "out.parquet"
        source.write_bytes(content.encode(encoding))
        done = command(
            "scan", source, "--method", "zscore", "--columns", columns, "--out", out, *options
        )
        return (
            done.error
            if done.status
            else duckdb.read_parquet(str(out)).select("#1, #2, #3, #4, is_outlier").fetchall()
        )

    return run


def test_the_clean_file_keeps_codes_and_every_row(scan):
    rows = scan(text())
    assert [row[:2] for row in rows] == [row[:2] for row in ROWS]
    assert [row[-1] for row in rows] == [False] * 28 + [True]


COMMA_ROWS = [(*row[:3], row[3].replace(".", ",")) for row in ROWS]
VARIANTS = {
    "tabs": text("\t"),
    "decimal commas": text(";", rows=COMMA_ROWS),
    "title": "Declarations, March\n\n" + text(),
    "padded title": "Declarations;;;\n;;;\n" + text(";"),
    "empty rows": text().replace("\n", "\n\n,,,\n  \n", 3) + "\n\n",
    "byte order mark": "\ufeff" + text().replace("\n", "\r\n"),
    "header case": text(header=("Code", "ORIGIN", "Day", " Price ")),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_give_the_same_result(scan, name):
    assert scan(VARIANTS[name]) == scan(text())


def test_another_encoding_must_be_named(scan):
    chinese = text(header=("税号", "原产地", "日期", "单价"))
    assert "Give its encoding" in scan(chinese, columns="单价", encoding="gbk")
    assert scan(chinese, "--encoding", "gbk", columns="单价", encoding="gbk") == scan(text())


def test_a_row_of_another_length_is_an_error(scan):
    assert "Line: 31" in scan(text() + "1,2,3,4,5\n")
    assert "Line: 31" in scan(text() + "Total\n")
    assert "empty" in scan("")


def test_an_infinite_value_is_a_number(scan):
    assert scan(text() + "1,CN,31.03.2026,inf\n")[-1][3:] == (float("inf"), True)


def test_an_ambiguous_number_is_not_guessed(scan):
    content = text(";", rows=[(*row[:3], "1.250") for row in ROWS])
    assert "1.250 may have decimals or thousands" in scan(content)
    assert scan(content, "--thousands", ".")[0][3] == 1250
    assert scan(content, "--decimal", ".")[0][3] == 1.25


def test_an_ambiguous_date_is_not_guessed(scan):
    content = text(rows=[("1", "CN", f"{day:02}/03/2026", "1.5") for day in range(1, 13)])
    assert "Give --date-format" in scan(content, columns="day")
    assert scan(content)[0][2] == "01/03/2026"
    assert scan(content, "--date-format", "%m/%d/%Y", columns="day")[1][2].month == 2


def test_a_code_is_a_gap_in_the_scored_column_alone(scan):
    content = text(";", rows=[*COMMA_ROWS, ("1", "NA", "31.03.2026", "NA")])
    assert "row 30 has 'NA'" in scan(content)
    *rows, last = scan(content, "--missing", "NA")
    assert rows == scan(text())
    assert (last[1], last[3], last[4]) == ("NA", None, None)
