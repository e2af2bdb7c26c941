"""Reads CSV as people save it, with DuckDB's reader, and stops where a value could mean two things.

Left alone, that reader may skip rows that it takes for comments or for a preamble, and it guesses
between day and month. So the layout is settled first, and then every row has to fit it.
"""

import argparse
import csv
import gzip
import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import duckdb

from .. import queries
from .common import UsageError

_HEAD_ROWS = 30
#: Without these, 2,5 and 2.5 cannot be told from 2,500 and 2.500.
_THOUSANDS_OR_DECIMAL = r"[+-]?([1-9]\d{0,2}[.,]\d{3}|\d{1,3})"


def read(
    con: duckdb.DuckDBPyConnection, path: Path, arguments: argparse.Namespace, scored: Sequence[str]
) -> duckdb.DuckDBPyRelation:
    """Load the file into a temporary table, less its empty rows."""
    with TemporaryDirectory(prefix="outlier-db-") as folder:
        copy = Path(folder, "input.csv")
        _copy_as_utf8(path, copy, arguments.encoding)
        try:
            return _File(con, copy, arguments).load({name.lower() for name in scored})
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            cause = str(error).replace(str(copy), str(path)).removeprefix("Invalid Input Error: ")
            raise UsageError(f"Cannot read {path}: {cause}") from None


def _copy_as_utf8(path: Path, copy: Path, encoding: str) -> None:
    opened = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with (
            opened(path, "rt", encoding=encoding) as text,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            shutil.copyfileobj(text, out)
    except LookupError:
        raise UsageError(f"There is no encoding called {encoding}.") from None
    except UnicodeError:
        raise UsageError(
            f"{path} is not {encoding} text. Give its encoding, such as --encoding cp1252, gbk or utf-16."
        ) from None


class _File:
    def __init__(
        self, con: duckdb.DuckDBPyConnection, path: Path, arguments: argparse.Namespace
    ) -> None:
        self._con, self._path, self._arguments = con, path, arguments
        self._options: dict[str, Any] = {"comment": "", "quote": '"', "escape": '"'}
        delimiter = arguments.delimiter or self._sniff("Delimiter", ignore_errors=True)[0]
        delimiter = delimiter.replace("\\t", "\t")
        skip = _lines_above_header(path, delimiter) if arguments.skip is None else arguments.skip
        self._options |= {"delim": delimiter, "skip": skip, "header": True}

    def load(self, scored: set[str]) -> duckdb.DuckDBPyRelation:
        text = self._rows(all_varchar=True, ignore_errors=True)
        # Stated columns make a row of another length an error that gives its line.
        text = self._rows(auto_detect=False, columns=dict.fromkeys(text.columns, "VARCHAR"))
        text.aggregate("count(COLUMNS(*))").fetchall()

        given = self._arguments
        self._options |= {
            "sample_size": -1,
            "thousands": given.thousands,
            "dateformat": given.date_format,
        }
        decimal = given.decimal or {".": ",", ",": "."}.get(given.thousands)
        readings = {
            mark: self._sniff("Columns, DateFormat, TimestampFormat", decimal_separator=mark)
            for mark in decimal or ".,"
        }
        mark = max(readings, key=lambda mark: sum(c["type"] == "DOUBLE" for c in readings[mark][0]))
        columns, date_format, timestamp_format = readings[mark]
        types = {column["name"]: column["type"] for column in columns}

        doubts = {}
        if not decimal and (mark, self._options["delim"]) != (".", ","):
            doubts |= _doubtful_numbers(text, [name for name in types if types[name] == "DOUBLE"])
        if not given.date_format:
            doubts |= _doubtful_dates(text, [n for n in types if types[n] == "DATE"], date_format)
            doubts |= _doubtful_dates(
                text, [n for n in types if types[n] == "TIMESTAMP"], timestamp_format
            )
        for name, doubt in doubts.items():
            if name.lower() in scored:
                raise UsageError(f'Column "{name}" is ambiguous: {doubt}.')
            types[name] = "VARCHAR"

        self._options |= {"dateformat": date_format, "timestampformat": timestamp_format}
        typed = self._call("read_csv", auto_detect=False, columns=types, decimal_separator=mark)
        table = f"file_{uuid4().hex}"
        self._con.execute(
            f"CREATE TEMP TABLE {table} AS FROM {typed} WHERE trim(concat(UNPACK(COLUMNS(*)))) <> ''"
        )
        return self._con.table(table)

    def _call(self, function: str, **more: Any) -> str:
        options = {
            name: value for name, value in (self._options | more).items() if value is not None
        }
        return queries.text(queries.table_function(function, str(self._path), **options))

    def _rows(self, **more: Any) -> duckdb.DuckDBPyRelation:
        return self._con.sql(f"FROM {self._call('read_csv', **more)}")

    def _sniff(self, fields: str, **more: Any) -> tuple[Any, ...]:
        return self._con.sql(f"SELECT {fields} FROM {self._call('sniff_csv', **more)}").fetchall()[
            0
        ]


def _lines_above_header(path: Path, delimiter: str) -> int:
    """A title fills a cell or two. The header is the first row that fills most of them."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = islice(csv.reader(file, delimiter=delimiter[0]), _HEAD_ROWS)
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise UsageError("The file is empty.")
    return next(line for line, cells in enumerate(filled) if 2 * cells > max(filled))


def _doubtful_numbers(text: duckdb.DuckDBPyRelation, names: list[str]) -> dict[str, str]:
    """One value such as 2,5 in any column settles which mark is the decimal one."""
    doubts = {}
    for name in names:
        cell = f"trim({queries.identifier(name)})"
        [(doubtful, example)] = text.aggregate(
            f"bool_and(regexp_full_match({cell}, '{_THOUSANDS_OR_DECIMAL}')), arg_max({cell}, len({cell}))"
        ).fetchall()
        if not doubtful:
            return {}
        doubts[name] = f"{example} may have decimals or thousands. Give --decimal or --thousands"
    return doubts


def _doubtful_dates(
    text: duckdb.DuckDBPyRelation, names: list[str], spelling: str | None
) -> dict[str, str]:
    """One day past the 12th in any column settles which number is the day."""
    if not spelling or spelling.startswith("%Y"):
        return {}
    rival = spelling.translate(str.maketrans("dm", "md"))
    doubts = {}
    for name in names:
        cell = queries.identifier(name)
        [(doubtful, example)] = text.aggregate(
            f"count({cell}) = count(try_strptime({cell}, '{rival}')), any_value({cell})"
        ).fetchall()
        if not doubtful:
            return {}
        doubts[name] = f"{example} may be {spelling} or {rival}. Give --date-format"
    return doubts
