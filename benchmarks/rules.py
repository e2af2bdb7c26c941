"""The pure SQL functions beside a bare query for the same statistic, and beside pandas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .harness import Bench, header, in_new_process, ratio, require, row, seconds

ROWS = 10_000_000


@dataclass(frozen=True)
class Case:
    call: str  # with {} for the source, column and `per`
    aggregates: str
    value: str
    #: From the column, and `by(series, aggregate, *more_keys)`, which aggregates by group.
    pandas: Callable[[Any, Callable[..., Any]], Any]
    result: str = "outlier_score"
    bin: str = ""  # If given, `value` may read `bin`, and `c`: the rows in it.

    def bare(self, grouped: bool) -> str:
        """No check, no reason, no NULL key: the statistic, joined back."""
        key, join = ("g,", "JOIN {} USING (g)") if grouped else ("", ", {}")
        rows = "t " + join.format(f"(SELECT {key} {self.aggregates} FROM t GROUP BY ALL)")
        if self.bin:
            binned = f"(SELECT *, {self.bin} AS bin FROM {rows})"
            counts = f"(SELECT {key} bin, count(*) AS c FROM {binned} GROUP BY ALL)"
            rows = f"{binned} LEFT JOIN {counts} USING ({key} bin)"
        if self.result == "x":
            return f"SELECT id, g, {self.value} AS x FROM {rows}"
        return f"SELECT id, g, x, {self.value} AS outlier_score, outlier_score > 3 FROM {rows}"


def _zscore(x: Any, by: Callable[..., Any]) -> Any:
    return (x - by(x, "mean")) / by(x, "std")


def _minmax(x: Any, by: Callable[..., Any]) -> Any:
    least = by(x, "min")
    return (x - least) / (by(x, "max") - least)


def _robust_zscore(x: Any, by: Callable[..., Any]) -> Any:
    gap = (x - by(x, "median")).abs()
    return gap / (1.4826 * by(gap, "median"))


def _iqr(x: Any, by: Callable[..., Any]) -> Any:
    lower, upper = by(x, 0.25), by(x, 0.75)
    return (x - x.clip(lower, upper)).abs() / (upper - lower)


def _histogram(x: Any, by: Callable[..., Any]) -> Any:
    return np.log(
        by(x, "count") / by(x, "count", np.minimum(np.floor(_minmax(x, by) * 20 + 1e-9), 19))
    )


def _hbos(x: Any, by: Callable[..., Any]) -> Any:
    rows = by(x, "count")
    m = np.maximum(1, np.cbrt(rows) / 3)
    bins = np.floor(
        0.5 + 1e-9 + m * np.arcsinh((x - by(x, "median")) / (by(x, 0.75) - by(x, 0.25)) / 2)
    )
    return np.log(rows / by(x, "count", bins) * 4 * np.sinh(0.5 / m) * np.cosh(bins / m))


def _mode(x: Any, by: Callable[..., Any]) -> Any:
    copies = by(x, "count", x)
    return x.fillna(by(x.where(copies == by(copies, "max")), "min"))


CASES = {
    "zscore": Case(
        "zscore({})", "avg(x) a, stddev(x) b", "abs(x - a) / b", lambda x, by: _zscore(x, by).abs()
    ),
    "robust_zscore": Case(
        "robust_zscore({})", "median(x) a, mad(x) b", "abs(x - a) / (1.4826 * b)", _robust_zscore
    ),
    "iqr": Case(
        "iqr({})", "quantile_cont(x, [0.25, 0.75]) q",
        "abs(x - least(greatest(x, q[1]), q[2])) / (q[2] - q[1])", _iqr,
    ),
    "histogram": Case(
        "histogram({}, bins := 20)", "min(x) a, max(x) b, count(x) n", "ln(n / c)", _histogram,
        bin="if(x = b, 19, floor((x - a) / (b - a) * 20 + 1e-9))",
    ),
    "hbos": Case(
        "hbos({})", "quantile_cont(x, [0.25, 0.5, 0.75]) q, count(x) n, greatest(1, cbrt(n) / 3) m",
        "ln(n / c * 4 * sinh(0.5 / m) * cosh(bin / m))", _hbos,
        bin="floor(0.5 + 1e-9 + m * asinh((x - q[2]) / (q[3] - q[1]) / 2))",
    ),
    "normalize zscore": Case("normalize({})", "avg(x) a, stddev(x) b", "(x - a) / b", _zscore, "x"),
    "normalize minmax": Case(
        "normalize({}, method := 'minmax')", "min(x) a, max(x) b", "(x - a) / (b - a)", _minmax, "x"
    ),
    "impute_mean": Case(
        "impute_mean({})", "avg(x) a", "coalesce(x, a)", lambda x, by: x.fillna(by(x, "mean")), "x"
    ),
    "impute_median": Case(
        "impute_median({})", "median(x) a", "coalesce(x, a)",
        lambda x, by: x.fillna(by(x, "median")), "x",
    ),
    "impute_mode": Case("impute_mode({})", "mode(x ORDER BY x) a", "coalesce(x, a)", _mode, "x"),
}  # fmt: skip


def table(rows: int, groups: int) -> str:
    """One value in a hundred is missing."""
    x = "if(hash(range, 1) % 100 = 0, NULL, (hash(range, 2) % 1000003) / 1000)"
    return (
        f"SELECT range AS id, (hash(range) % {groups})::INTEGER AS g, {x} AS x FROM range({rows})"
    )


def pandas_round_trip(bench: Bench, case: Case, grouped: bool) -> None:
    def by(series: Any, aggregate: str | float, *more_keys: Any) -> Any:
        name, *arguments = [aggregate] if isinstance(aggregate, str) else ["quantile", aggregate]
        if keys := [frame["g"]] * grouped + list(more_keys):
            return series.groupby(keys, sort=False).transform(name, *arguments)
        return getattr(series, str(name))(*arguments)

    frame = bench.con.table("t").df()
    frame[case.result] = case.pandas(frame["x"], by)
    bench.con.execute("DROP TABLE IF EXISTS theirs")
    bench.con.from_df(frame).create("theirs")


def compare(bench: Bench, name: str, case: Case, groups: int) -> None:
    grouped = groups > 1
    ours = bench.time("FROM outlier." + case.call.format("'t', 'x'" + ", per := 'g'" * grouped))
    bare = bench.time(case.bare(grouped), "bare")
    pandas = seconds(partial(pandas_round_trip, bench, case, grouped))
    for peer in ("bare", "theirs"):  # The peers have no answer where a group's spread is 0.
        [(worst,)] = bench.con.execute(
            f"SELECT max(abs(a.{case.result} - b.{case.result}))"
            f" FROM ours a JOIN {peer} b USING (id) WHERE isfinite(b.{case.result})"
        ).fetchall()
        require(worst < 1e-6, f"{name}, {peer}")
    row(name, f"{groups:,}", ours, bare, ratio(ours, bare), pandas, ratio(pandas, ours))


def beyond_memory(bench: Bench) -> None:
    header("100M rows of Parquet, 5,000 groups, `memory_limit = '2GB'`", "time", "peak memory")
    with TemporaryDirectory() as folder:
        bench.con.sql(table(10 * ROWS, 5000)).write_parquet(f"{folder}/t.parquet")
        for name in (
            "zscore",
            "robust_zscore",
            "iqr",
            "normalize zscore",
            "impute_mean",
            "impute_median",
        ):
            call = CASES[name].call.format(f"'{folder}/t.parquet', 'x', per := 'g'")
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
