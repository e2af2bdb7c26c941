"""Grouped LOF on Spark in local mode, beside applyInPandas with scikit-learn."""

import os
import sys
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.sql import SparkSession
from sklearn.neighbors import LocalOutlierFactor

from outlier_db.spark import register

from .harness import Bench, header, ratio, require, row, seconds
from .inputs import gaussian

GROUP_ROWS, COLUMNS = 200, ["x0", "x1", "x2", "x3"]


def run(bench: Bench) -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    header("Rows", "Workers", "Ours", "applyInPandas", "Ratio")
    with TemporaryDirectory() as folder:
        for rows in 1_000_000, 10_000_000:
            bench.load(gaussian(rows, 4))
            bench.con.execute(
                f"COPY (SELECT *, id % {rows // GROUP_ROWS} AS g FROM t) TO"
                f" '{folder}/{rows}.parquet'"
            )
        for workers in (each for each in (2, 1) if bench.wants(f"{each} workers")):
            settings = {
                "spark.driver.host": "127.0.0.1",
                "spark.driver.bindAddress": "127.0.0.1",
                "spark.driver.memory": "4g",
                "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false",
                "spark.sql.shuffle.partitions": str(2 * workers),
            }
            with (
                SparkSession.builder.master(f"local[{workers}]")
                .config(map=settings)
                .getOrCreate() as spark
            ):
                _compare(spark, workers, folder)


def _compare(spark: Any, workers: int, folder: str) -> None:
    def ours(frame: Any) -> Any:
        return register(spark).lof(frame, COLUMNS, per="g", k=20)

    def one_group(rows: Any) -> Any:
        values = rows[COLUMNS].to_numpy()
        fitted = LocalOutlierFactor(20).fit((values - values.mean(0)) / values.std(0))
        return rows.assign(outlier_score=-fitted.negative_outlier_factor_)

    def theirs(frame: Any) -> Any:
        return frame.groupBy("g").applyInPandas(
            one_group, f"{frame.schema.toDDL()}, outlier_score DOUBLE"
        )

    def finish(method: Any, frame: Any) -> None:
        method(frame).write.format("noop").mode("overwrite").save()

    some = spark.read.parquet(f"{folder}/1000000.parquet").where("g < 200")
    totals = [method(some).agg({"outlier_score": "sum"}).first()[0] for method in (ours, theirs)]
    require(abs(totals[0] / totals[1] - 1) < 1e-6, "scikit-learn")
    finish(ours, spark.read.parquet(f"{folder}/1000000.parquet"))  # Java compiles, too.
    for rows in 1_000_000, 10_000_000:
        frame = spark.read.parquet(f"{folder}/{rows}.parquet")
        mine = seconds(partial(finish, ours, frame))
        if rows > 1_000_000:  # The peer would take minutes.
            row(f"{rows:,}", workers, mine, "", "")
        else:
            peer = seconds(partial(finish, theirs, frame))
            row(f"{rows:,}", workers, mine, peer, ratio(peer, mine))
