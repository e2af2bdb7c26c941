"""Series, discords, streams and places."""

import numpy as np
import pandas as pd
import stumpy

from .harness import Array, Bench, header, ratio, require, row, seconds

WINDOW, SPAN = 288, 100


def run(bench: Bench) -> None:
    if bench.data and bench.wants("quality"):
        _quality(bench)
    header("Input", "Ours", "Peer", "Ratio")
    for order in "g, ts", "ts, g":
        if bench.wants("series"):
            _series(bench, order)
    if bench.wants("discords"):
        _discords(bench)
    header("Method", "100,000 rows", "1,000,000 rows", "Growth")
    for method in filter(bench.wants, ["stream", "wavelet", "spatial"]):
        times, where = [], "location := ['x1', 'x2']" if method == "spatial" else "time := 'id'"
        for rows in 100_000, 1_000_000:
            bench.load(np.random.default_rng(0).normal(size=(rows, 3)))
            times.append(bench.time(f"FROM outlier.{method}('t', 'x0', {where})"))
        row(method, *times, ratio(times[1], times[0]))


def _quality(bench: Bench) -> None:
    assert bench.data
    folder, totals = bench.data / "series", np.zeros(5, int)
    windows = pd.read_csv(folder / "windows.csv", parse_dates=["window_start", "window_end"])
    header("Series", "Windows", "Hit", "Flags outside", "Hit by 3 sigma", "Its flags outside")
    for path in sorted(set(folder.glob("*.csv")) - {folder / "windows.csv"}):
        judged = bench.con.sql(
            f"FROM outlier.series('{path}', 'value', time := 'timestamp') ORDER BY timestamp"
        ).df()
        past = judged["value"].rolling(WINDOW, closed="left")
        rule = (judged["value"] - past.mean()).abs() > 3 * past.std()
        own = windows[windows["file"] == path.name]
        inside = [judged["timestamp"].between(*each) for each in own.iloc[:, 1:].to_numpy()]
        counts = [len(inside)]
        for flags in judged["is_outlier"].fillna(False).to_numpy(bool), rule.to_numpy():
            counts += [
                sum(flags[each].any() for each in inside),
                (flags & ~np.any(inside, axis=0)).sum(),
            ]
        row(path.stem, *counts)
        totals += counts
    row("All", *totals)


def _series(bench: Bench, order: str) -> None:
    bench.con.execute(
        f"""CREATE OR REPLACE TABLE t AS
        SELECT range // 1000 AS g, TIMESTAMP '2026-01-01' + to_minutes(5 * (range % 1000)) AS ts,
            random() + random() AS x
        FROM range(10000000) ORDER BY {order}"""
    )

    def rolling() -> None:
        """The MAD is the rolling median of earlier deviations, far cheaper than a true one."""
        frame = bench.con.table("t").df().sort_values(["g", "ts"])

        def median(column: str) -> Array:
            return frame.groupby("g")[column].rolling(WINDOW, 4, closed="left").median().to_numpy()

        frame["expected"] = median("x")
        frame["outlier_score"] = (frame["x"] - frame["expected"]).abs()
        frame["outlier_score"] /= 1.4826 * median("outlier_score")
        bench.con.execute("CREATE OR REPLACE TABLE theirs AS FROM frame")

    ours, theirs = (
        bench.time("FROM outlier.series('t', 'x', time := 'ts', per := 'g')"),
        seconds(rolling),
    )
    row(
        f"series, 10M points in 10,000 groups, ordered by {order}",
        ours,
        theirs,
        ratio(theirs, ours),
    )


def _discords(bench: Bench) -> None:
    stumpy.config.STUMPY_EXCL_ZONE_DENOM = SPAN / (SPAN - 1.5)  # No overlap, as ours.

    def profile(values: Array) -> Array:
        distances = stumpy.stump(values[:, 0].copy(), SPAN)[:, 0].astype(float)
        return pd.Series(np.append(distances, [0] * (SPAN - 1))).rolling(SPAN, 1).max().to_numpy()

    values = np.sin(np.arange(100_000) / 16) + np.random.default_rng(0).normal(0, 0.2, 100_000)
    profile(values[:1000, None])
    columns = bench.load(values[:, None])
    ours = bench.time(f"FROM outlier.discords('t', 'x0', time := 'id', span := {SPAN})")
    theirs = bench.time_peer(profile, columns)
    require(np.allclose(bench.column(), bench.column(table="theirs"), atol=1e-6), "STUMPY")
    row("discords, the whole profile of 100,000 points", ours, theirs, ratio(theirs, ours))
