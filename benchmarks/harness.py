"""Timing and printing. Every contestant reads the table `t` and leaves a table of results."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import outlier_db

Array = NDArray[Any]

_RUNS, _ENOUGH_SECONDS = 5, 4


def seconds(work: Callable[[], object]) -> float:
    """The best of five runs, or of as many as begin within four seconds."""
    times: list[float] = []
    while len(times) < _RUNS and sum(times) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    texts = [f"{cell:.3g} s" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def ratio(slower: float, faster: float) -> str:
    return f"{slower / faster:.2f}x" if slower < 3 * faster else f"{slower / faster:.1f}x"


def require(agrees: object, what: str) -> None:
    if not agrees:
        raise SystemExit(f"The answers differ: {what}")


def in_new_process(setup: str, query: str) -> tuple[float, float]:
    """The seconds that a query takes after a setup script, and the process's peak gigabytes."""
    program = """
import json, re, sys, time, duckdb, outlier_db
con = duckdb.connect()
outlier_db.register(con)
con.execute("SET enable_progress_bar = false").execute(sys.argv[1])
start = time.perf_counter()
con.execute(sys.argv[2]).fetchall()
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([time.perf_counter() - start, int(peak) * 1024 / 1e9]))
"""
    taken, peak = json.loads(subprocess.check_output([sys.executable, "-c", program, setup, query]))
    return taken, peak


class Bench:
    def __init__(self, data: Path | None, only: str) -> None:
        self.data, self.only = data, only
        self.con = duckdb.connect()
        self.con.execute("SET enable_progress_bar = false")
        outlier_db.register(self.con)

    def wants(self, name: str) -> bool:
        return self.only in name

    def load(self, values: Array, **more: Array) -> list[str]:
        """Make `t` of an (n, d) array and an `id`, and return the names of the d columns."""
        columns = {f"x{index}": column for index, column in enumerate(values.T)}
        rows = pa.table({"id": np.arange(len(values)), **columns, **more})
        self.con.execute("DROP TABLE IF EXISTS t")
        self.con.from_arrow(rows).create("t")
        return list(columns)

    def labelled(self, name: str) -> tuple[Array, Array]:
        """The columns and labels of a public data set."""
        assert self.data
        columns = self.con.read_parquet(
            str(self.data / "labelled" / f"{name}.parquet")
        ).fetchnumpy()
        labels = np.asarray(columns.pop("label"))
        return np.column_stack(list(columns.values())).astype(float), labels

    def time(self, query: str, table: str = "ours") -> float:
        """Warm seconds for `CREATE TABLE AS query`."""
        create = partial(self.con.execute, f"CREATE OR REPLACE TABLE {table} AS {query}")
        create()
        return seconds(create)

    def column(self, name: str = "outlier_score", table: str = "ours") -> Array:
        return np.asarray(
            self.con.sql(f"SELECT {name} AS x FROM {table} ORDER BY id").fetchnumpy()["x"]
        )

    def time_peer(self, method: Callable[..., Array], columns: list[str], *keys: str) -> float:
        """Seconds to export `t`, call `method(values, *keys)` and store its scores in `theirs`."""

        def round_trip() -> None:
            rows = self.con.table("t").to_arrow_table()
            values = np.column_stack([rows[name].to_numpy() for name in columns])
            scores = method(values, *[rows[key].to_numpy() for key in keys])
            self.con.execute("DROP TABLE IF EXISTS theirs")
            self.con.from_arrow(rows.append_column("outlier_score", pa.array(scores))).create(
                "theirs"
            )

        return seconds(round_trip)

    def time_peers(
        self,
        peers: Mapping[str, Callable[..., Array]],
        columns: list[str],
        check: Callable[[Array], object],
    ) -> dict[str, float]:
        """Time each peer, and stop unless `check` accepts its scores."""
        times = {}
        for name, method in peers.items():
            times[name] = self.time_peer(method, columns)
            require(check(self.column(table="theirs")), name)
        return times
