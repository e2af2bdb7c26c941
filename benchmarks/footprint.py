"""Memory, growth and start-up, each in a process of its own. Peak memory is read on Linux."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from .harness import Bench, header, in_new_process, row

COLUMNS = ["a", "b", "c", "d"]
GAUSSIAN = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
WARM_UP = "WITH few AS (FROM range(99)) FROM outlier.lof('few', 'range', top := 1)"

REGISTER = "import duckdb, outlier_db; con = duckdb.connect(); outlier_db.register(con)"
FIRST_LOF = f"{REGISTER}; con.execute({WARM_UP!r}).fetchall()"


def process_seconds(program: str, **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", program],
        check=True,
        capture_output=True,
        env=os.environ | environment,
    )
    return time.perf_counter() - start


def run(bench: Bench) -> None:
    header("lof", "time", "peak memory, with both tables")
    for name, rows, value in [
        ("1M x 4, Gaussian", 10**6, GAUSSIAN),
        ("10M x 4, Gaussian", 10**7, GAUSSIAN),
        ("1M x 4, all the same", 10**6, "1.5::DOUBLE"),
    ]:
        if bench.wants(name):
            values = ", ".join(f"{value} AS {column}" for column in COLUMNS)
            taken, peak = in_new_process(
                f"{WARM_UP}; CREATE TABLE t AS SELECT {values} FROM range({rows})",
                f"CREATE TABLE result AS FROM outlier.lof('t', {COLUMNS}, k := 20)",
            )
            row(name, taken, f"{peak:.2f} GB")

    header("whole process", "time")
    row("import and register", min(process_seconds(REGISTER) for _ in range(5)))
    with TemporaryDirectory() as cache:
        row("the first LOF ever, compiling", process_seconds(FIRST_LOF, NUMBA_CACHE_DIR=cache))
        row("the first LOF of a later process", process_seconds(FIRST_LOF, NUMBA_CACHE_DIR=cache))
