"""Every function, at three sizes and on shapes that nothing was tuned to, by all three routes.

`--only` picks a part (sizes, shapes, routes), a function, or both, as in `shapes:lof,knn`.
"""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

import outlier_db
from outlier_db import catalog, queries

from .harness import Bench, header, ratio, row

SIZES, SHAPE_ROWS = (1_000, 100_000, 1_000_000), 100_000
#: A call is not tried at ten times the size once it takes this long.
SLOW_SECONDS = 1.2
_NORMAL = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
#: Each shape's value for a scored column, and what else it changes.
SHAPES: dict[str, dict[str, Any]] = {
    "plain": {},
    "wide": {"more": "".join(f", random() AS extra_{place}" for place in range(100))},
    "copies": {"value": f"if(range % 10 < 8, range % 3, {_NORMAL})"},
    "grid": {"value": "floor(random() * 20)"},
    "money": {"value": f"round(exp(5 + 2 * {_NORMAL}), 2)"},
    "sorted": {"order": "ORDER BY a"},
    "uneven": {"key": "if(range % 2 = 0, -1, range // 24)", "options": {"per": "g"}},
    "tiny groups": {"key": "range", "options": {"per": "g"}},
    "k = 200": {"options": {"k": 200}},
    "baseline": {"options": {"baseline": "t"}},
}
#: What a function is given in place of `columns := ['a', 'b', 'c']`.
_OWN: dict[str, dict[str, Any]] = {
    "unit_price": {"value": "amount", "quantity": "mass"},
    "rare_text": {"columns": "reference"},
    "spatial": {"columns": "a", "location": ["b", "c"]},
    "discords": {"columns": "a"},
    "evaluate": {},
    "pool": {"estimate": "a", "standard_error": "mass"},
    "detect_columns": {},
    "functions": {},
}


def run(bench: Bench) -> None:
    part, _, chosen = bench.only.rpartition(":")
    part, chosen = (chosen, "") if chosen in ("sizes", "shapes", "routes") else (part, chosen)
    functions = [
        each
        for name, each in catalog.functions().items()
        if not chosen or name in chosen.split(",")
    ]
    for name, measure in ("sizes", _sizes), ("shapes", _shapes), ("routes", _routes):
        if part in ("", name):
            measure(bench.con, functions)


def _make(con: duckdb.DuckDBPyConnection, rows: int, name: str = "t", **shape: Any) -> None:
    value = shape.get("value", _NORMAL)
    con.execute(
        f"""SELECT setseed(0.5); CREATE OR REPLACE TABLE {name} AS
        SELECT *, if(hash(id) % 20 = 0, NULL, a) AS gappy, exp(asinh(a)) AS amount, exp(asinh(b))
        AS mass,
            abs(a) + abs(b) AS outlier_score, abs(a) > 3 AS is_outlier, hash(id) % 20 = 0 AS label
        FROM (
            SELECT range AS id, {shape.get("key", 0)} AS g, 'INV-' || range AS reference,
                {value} AS a, {value} AS b, {value} AS c {shape.get("more", "")}
            FROM range({rows})
        ) {shape.get("order", "")}"""
    )


def _arguments(function: catalog.Function, **more: Any) -> dict[str, Any]:
    first = "gappy" if function.family == "missing" else "a"
    usual = {"source": "t", "time": "id", "label": "label", "model": "model"}
    taken = {option.name for option in function.options}
    given = {name: value for name, value in usual.items() if name in taken}
    return given | _OWN.get(function.name, {"columns": [first, "b", "c"]}) | more


def _query(function: catalog.Function, **more: Any) -> str:
    if function.kind == "scalar":
        return (
            f"SELECT *, outlier.{function.name}(gappy, per := {more.get('per', 'NULL')}) AS new"
            f" FROM t"
        )
    called = queries.table_function(function.name, **_arguments(function, **more))
    return f"FROM outlier.{queries.text(called)}"


def _timed(work: Callable[[], object]) -> float:
    """The better of two runs, unless the first is slow."""
    times: list[float] = []
    while len(times) < (3 if sum(times) < 0.3 else 2) and sum(times) < 0.5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _in_sql(con: duckdb.DuckDBPyConnection, function: catalog.Function, **more: Any) -> float:
    if function.name == "score":
        con.execute(
            f"CREATE OR REPLACE TABLE model AS {_query(catalog.functions()['fit'], **more)}"
        )
    return _timed(
        partial(con.execute, f"CREATE OR REPLACE TABLE ours AS {_query(function, **more)}")
    )


def _peak(is_reset: bool = False) -> float:
    """The process's peak gigabytes since the last reset."""
    if is_reset:
        Path("/proc/self/clear_refs").write_text("5")
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e6


def _sizes(con: duckdb.DuckDBPyConnection, functions: list[catalog.Function]) -> None:
    header("Function", *(f"{rows:,}" for rows in SIZES), "Growth", "Peak memory")
    for rows in SIZES:
        _make(con, rows, f"t_{rows}")
    for function in functions:
        times: list[float] = []
        for rows in SIZES:
            if rows == SIZES[-1] and times[-1] > SLOW_SECONDS:
                break
            con.execute(f"CREATE OR REPLACE TABLE t AS FROM t_{rows}")
            if not times:
                _in_sql(con, function)  # Compiles it.
            _peak(is_reset=True)
            times.append(_in_sql(con, function))
        last = [ratio(times[2], times[1])] if len(times) > 2 else ["", ""]
        row(function.name, *times, *last, f"{_peak():.1f} GB")
    con.execute("; ".join(f"DROP TABLE t_{rows}" for rows in SIZES))


def _shapes(con: duckdb.DuckDBPyConnection, functions: list[catalog.Function]) -> None:
    header("Function", *SHAPES)
    for place, shape in enumerate(SHAPES.values()):
        _make(con, SHAPE_ROWS, f"t_{place}", **shape)
    for function in functions:
        cells, taken = [], {option.name for option in function.options}
        for place, (name, shape) in enumerate(SHAPES.items()):
            options = shape.get("options", {})
            # Thousands of networks would take minutes.
            if set(options) - taken or (name == "uneven" and "trained" in function.traits):
                cells.append("")
                continue
            con.execute(f"CREATE OR REPLACE TABLE t AS FROM t_{place}")
            more = {"method": "knn"} if "k" in options and function.name == "fit" else {}
            if not cells:
                _in_sql(con, function)  # Compiles it.
            cells.append(f"{_in_sql(con, function, **options, **more):.2f}")
        row(function.name, *cells)
    con.execute("; ".join(f"DROP TABLE t_{place}" for place in range(len(SHAPES))))


def _routes(con: duckdb.DuckDBPyConnection, functions: list[catalog.Function]) -> None:
    header("Function", "SQL", "Facade", "Command line")
    _make(con, SHAPE_ROWS)
    outliers, frame = outlier_db.register(con), con.table("t").df()
    with TemporaryDirectory() as folder:
        con.table("t").write_parquet(f"{folder}/t.parquet")
        for function in (each for each in functions if each.kind == "detector"):
            arguments = _arguments(function, source=frame)
            _in_sql(con, function)  # Compiles it.
            facade = _timed(lambda: getattr(outliers, function.name)(**arguments).df())  # noqa: B023
            flags = [
                f"--{name}={value if isinstance(value, str) else ','.join(value)}"
                for name, value in arguments.items()
                if name != "source"
            ]
            command = [
                sys.executable,
                "-m",
                "outlier_db",
                "scan",
                f"{folder}/t.parquet",
                "--method",
                function.name,
                *flags,
            ]
            scan = _timed(partial(subprocess.run, command, check=True, capture_output=True))
            row(function.name, _in_sql(con, function), facade, scan)
