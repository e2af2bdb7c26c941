"""Turns what the user named, a file or a database table, into a relation."""

import argparse
import glob
from pathlib import Path

import duckdb

from .. import queries
from . import delimited
from .common import UsageError

_READERS = {
    ".parquet": "read_parquet",
    ".json": "read_json",
    ".jsonl": "read_json",
    ".ndjson": "read_json",
}


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading CSV files")
    group.add_argument("--encoding", default="utf-8", help="such as gbk, cp1252 or utf-16")
    group.add_argument("--delimiter", metavar="CHAR", help="between the fields")
    group.add_argument("--skip", type=int, metavar="N", help="lines above the header")
    group.add_argument("--decimal", choices=[".", ","], metavar="CHAR", help="the decimal mark")
    group.add_argument("--thousands", metavar="CHAR", help="the mark between thousands")
    group.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")


def read(
    con: duckdb.DuckDBPyConnection, name: str, arguments: argparse.Namespace, scored: list[str]
) -> duckdb.DuckDBPyRelation:
    """`scored` names the columns whose values must not be in doubt."""
    path = Path(name)
    if not path.is_file() or (arguments.db and not path.suffix):
        try:
            return con.sql(f"FROM {queries.text(queries.named(name))}")
        except (duckdb.CatalogException, duckdb.IOException, duckdb.ParserException):
            where = (
                f"or table in {arguments.db}" if arguments.db else "(for a table, add --db PATH)"
            )
            raise UsageError(f"There is no file {where} named {name}.") from None
    if path.suffix.lower() in (".duckdb", ".db"):
        raise UsageError(f"{name} is a database. Name a table in it: scan TABLE --db {name}")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UsageError(f"{name} is a workbook, which scan does not read. Save the sheet as CSV.")
    if reader := _READERS.get(path.suffix.lower()):
        call = queries.table_function(reader, glob.escape(str(path.absolute())))
        return con.sql(f"FROM {queries.text(call)}")
    return delimited.read(con, path, arguments, scored)


def with_numbers(rows: duckdb.DuckDBPyRelation, names: list[str]) -> duckdb.DuckDBPyRelation:
    """In a file, one stray cell makes a whole column text. Point to it, unless it is a number."""
    for name, kind in zip(rows.columns, rows.types, strict=True):
        if name in names and kind.id == "varchar":
            column = queries.identifier(name)
            strays = (
                rows.project(f"row_number() OVER () AS row, {column} AS cell")
                .filter("cell IS NOT NULL AND TRY_CAST(cell AS DOUBLE) IS NULL")
                .order("TRY_CAST(replace(cell, ',', '.') AS DOUBLE) IS NOT NULL, row")
            )
            for row, cell in strays.limit(1).fetchall():
                raise UsageError(
                    f'Column "{name}" must hold numbers or dates, but row {row} has {cell[:40]!r}.'
                    " For a gap, give --missing; for another spelling, --decimal, --thousands or"
                    " --date-format."
                )
            rows = rows.project(f"* REPLACE ({column}::DOUBLE AS {column})")
    return rows
