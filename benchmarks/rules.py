"""The pure SQL functions beside a bare query for the same statistic, and beside pandas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from .harness import Bench, header, in_new_process, ratio, require, row, seconds

ROWS = 10_000_000


@dataclass(frozen=True)
class Case:
    call: str  # with {} for the source and `per`
    aggregates: str
    value: str
    #: From the column and a function that applies an aggregate to any series by group.
    pandas: Callable[[Any, Callable[..., Any]], Any]
    cut: float | None = None  # None for a cleaning function, which rewrites x

    def bare(self, grouped: bool) -> str:
        join = (
            f"JOIN (SELECT g, {self.aggregates} FROM t GROUP BY g) USING (g)"
            if grouped
            else f", (SELECT {self.aggregates} FROM t)"
        )
        if self.cut is None:
            return f"SELECT t.* REPLACE ({self.value} AS x) FROM t {join}"
        return (
            f"SELECT t.*, {self.value} AS outlier_score, outlier_score > {self.cut} FROM t {join}"
        )


def _robust_zscore(x: Any, by: Callable[..., Any]) -> Any:
    gap = (x - by(x, "median")).abs()
    return gap / (1.4826 * by(gap, "median"))


def _iqr(x: Any, by: Callable[..., Any]) -> Any:
    lower, upper = by(x, "quantile", 0.25), by(x, "quantile", 0.75)
    return (x - x.clip(lower, upper)).abs() / (upper - lower)


CASES = {
    "zscore": Case(
        "zscore({})", "avg(x) a, stddev(x) b", "abs(x - a) / b",
        lambda x, by: (x - by(x, "mean")).abs() / by(x, "std"), 3,
    ),
    "robust_zscore": Case(
        "robust_zscore({})", "median(x) a, mad(x) b", "abs(x - a) / (1.4826 * b)", _robust_zscore, 3.5
    ),
    "iqr": Case(
        "iqr({})", "quantile_cont(x, [0.25, 0.75]) q",
        "abs(x - least(greatest(x, q[1]), q[2])) / (q[2] - q[1])", _iqr, 1.5,
    ),
    "normalize zscore": Case(
        "normalize({})", "avg(x) a, stddev(x) b", "(x - a) / b",
        lambda x, by: (x - by(x, "mean")) / by(x, "std"),
    ),
    "normalize minmax": Case(
        "normalize({}, method := 'minmax')", "min(x) a, max(x) b", "(x - a) / (b - a)",
        lambda x, by: (x - by(x, "min")) / (by(x, "max") - by(x, "min")),
    ),
    "impute_mean": Case(
        "impute_mean({})", "avg(x) a", "coalesce(x, a)", lambda x, by: x.fillna(by(x, "mean"))
    ),
    "impute_median": Case(
        "impute_median({})", "median(x) a", "coalesce(x, a)", lambda x, by: x.fillna(by(x, "median"))
    ),
}  # fmt: skip


def table(rows: int, groups: int) -> str:
    """One value in a hundred is missing."""
    x = "if(hash(range, 1) % 100 = 0, NULL, (hash(range, 2) % 1000003) / 1000)"
    return (
        f"SELECT range AS id, (hash(range) % {groups})::INTEGER AS g, {x} AS x FROM range({rows})"
    )


def pandas_round_trip(bench: Bench, case: Case, grouped: bool) -> None:
    def by(series: Any, name: str, *arguments: Any) -> Any:
        if grouped:
            return series.groupby(frame["g"]).transform(name, *arguments)
        return getattr(series, name)(*arguments)

    frame: pd.DataFrame = bench.con.table("t").df()
    frame["x" if case.cut is None else "outlier_score"] = case.pandas(frame["x"], by)
    bench.con.execute("DROP TABLE IF EXISTS theirs")
    bench.con.from_df(frame).create("theirs")


def compare(bench: Bench, name: str, case: Case, groups: int) -> None:
    grouped = groups > 1
    ours = bench.time("FROM outlier." + case.call.format("'t', 'x'" + ", per := 'g'" * grouped))
    bare = bench.time(case.bare(grouped), "bare")
    pandas = seconds(partial(pandas_round_trip, bench, case, grouped))
    result = "x" if case.cut is None else "outlier_score"
    for peer in ("bare", "theirs"):  # The peers give numbers also for groups too small to judge.
        [(worst,)] = bench.con.execute(
            f"SELECT max(abs(a.{result} - b.{result})) FROM ours a JOIN {peer} b USING (id) WHERE isfinite(b.{result})"
        ).fetchall()
        require(np.less(worst, 1e-6), f"{name}, {peer}")
    row(name, f"{groups:,}", ours, bare, ratio(ours, bare), pandas, ratio(pandas, ours))


def beyond_memory(bench: Bench) -> None:
    header("100M rows of Parquet, 5,000 groups, `memory_limit = '2GB'`", "time", "peak memory")
    with TemporaryDirectory() as folder:
        bench.con.sql(table(10 * ROWS, 5000)).write_parquet(f"{folder}/t.parquet")
        for name, case in CASES.items():
            call = case.call.format(f"'{folder}/t.parquet', 'x', per := 'g'")
            taken, peak = in_new_process(
                f"SET memory_limit = '2GB'; SET temp_directory = '{folder}/spill'",
                f"COPY (FROM outlier.{call}) TO '{folder}/result.parquet'",
            )
            row(name, taken, f"{peak:.2f} GB")


def run(bench: Bench) -> None:
    header(
        "10M rows", "groups", "outlier-db", "bare query", "ours / bare", "pandas", "pandas / ours"
    )
    for groups in (1, 5000, 1_000_000):
        bench.con.execute(f"CREATE OR REPLACE TABLE t AS {table(ROWS, groups)}")
        for name, case in CASES.items():
            if bench.wants(name):
                compare(bench, name, case, groups)
    if bench.wants("100M"):
        beyond_memory(bench)
