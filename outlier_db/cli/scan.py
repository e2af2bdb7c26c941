"""`outlier-db scan`: run a detector on a file or table, and say what it found."""

import argparse
import csv
from pathlib import Path
from typing import Any

import duckdb

from .. import catalog
from ..facade import Outliers, register
from . import summary
from .common import UsageError, connect
from .reading import add_input_options, read, with_numbers
from .writing import add_output_options, check_output, write

_DEFAULT_METHOD = "lof"
_COLUMN_LISTS = ("columns", "names")


def _detectors() -> dict[str, catalog.Function]:
    return {name: each for name, each in catalog.functions().items() if each.kind == "detector"}


def _options() -> dict[str, catalog.Option]:
    """The options of all detectors, but for `source`."""
    return {option.name: option for each in _detectors().values() for option in each.options[1:]}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _items(text: str) -> list[str]:
    """A list with commas between; an item that holds a comma goes in double quotes."""
    return next(csv.reader([text], skipinitialspace=True))


def add_to(commands: Any) -> None:
    parser = commands.add_parser("scan", help="find the outliers in a file or table")
    parser.add_argument("source", metavar="FILE_OR_TABLE")
    parser.add_argument(
        "--db", type=Path, metavar="PATH", help="the DuckDB database with the table"
    )
    parser.add_argument(
        "--method",
        default=_DEFAULT_METHOD,
        type=str.lower,
        choices=sorted(_detectors()),
        metavar="NAME",
        help="one of %(choices)s (default: %(default)s)",
    )
    parser.add_argument("--show", type=int, default=10, metavar="N", help="rows to print (10)")
    add_output_options(parser)
    group = parser.add_argument_group("the method's options; lists have commas between")
    for option in _options().values():
        group.add_argument(
            _flag(option.name),
            type=_items if option.check in (*_COLUMN_LISTS, "codes") else str,
            metavar="|".join(option.choices) or option.check.upper(),
            help=option.help.replace("%", "%%").replace("`", ""),
        )
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    function = _detectors()[arguments.method]
    options = _given(function, arguments)
    tables = {"source": arguments.source} | {
        option.name: options[option.name]
        for option in function.options
        if option.check == "table" and option.name in options
    }
    check_output(arguments.out, arguments.db, *map(Path, tables.values()))

    with connect(arguments.db, read_only=True) as con:
        outliers = _register(con)
        for role, name in tables.items():
            options[role] = read(con, name, arguments, options.get("columns", []))
            for option in function.options:
                if option.check in _COLUMN_LISTS and option.name in options:
                    options[option.name] = _resolved(options[option.name], options[role], name)
            if "mixed" not in function.traits:
                options[role] = with_numbers(options[role], options["columns"])
        __outlier_judged = getattr(outliers, function.name)(**options)
        con.execute("CREATE TEMP TABLE __outlier_result AS FROM __outlier_judged")
        result = con.table("__outlier_result")
        if arguments.out:
            write(result, arguments.out)
        print(summary.describe(result, function.name, options, arguments.show))
        if arguments.out:
            print(f"\nWrote every row to {arguments.out}")
    return 0


def _given(function: catalog.Function, arguments: argparse.Namespace) -> dict[str, Any]:
    given = {
        name: getattr(arguments, name)
        for name in _options()
        if getattr(arguments, name) is not None
    }
    taken = {option.name: option for option in function.options[1:]}
    for name in given.keys() - taken.keys():
        flags = ", ".join(map(_flag, taken))
        raise UsageError(f"{function.name} does not take {_flag(name)}. It takes {flags}.")
    for name, option in taken.items():
        if option.default is None and name not in given:
            raise UsageError(f"{function.name} needs {_flag(name)}. {option.help}")
    return given


def _register(con: duckdb.DuckDBPyConnection) -> Outliers:
    try:
        return register(con)
    except ValueError:  # The database has its own use for the name, and a scan needs none.
        return register(con, "__outlier_scan")


def _resolved(names: list[str], rows: duckdb.DuckDBPyRelation, source: str) -> list[str]:
    """The names as the table spells them."""
    spelled = {name.strip().lower(): name for name in rows.columns} | {
        name: name for name in rows.columns
    }
    found = [spelled.get(name) or spelled.get(name.strip().lower()) for name in names]
    if None in found:
        name = names[found.index(None)]
        raise UsageError(f'{source} has no column "{name}". It has: {", ".join(rows.columns)}.')
    return [name for name in found if name]
