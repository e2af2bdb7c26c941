"""A table beyond memory: `fit` on a sample, and `score` from Parquet to Parquet."""

from tempfile import TemporaryDirectory

from .harness import Bench, header, in_new_process, row

ROWS = 100_000_000


def run(bench: Bench) -> None:
    header("Step", "Time", "Peak memory")
    with TemporaryDirectory() as folder:
        bench.con.execute(
            f"""COPY (SELECT range AS id, random() + random() AS a, random() * random() AS b,
            random() AS c
            FROM range({ROWS})) TO '{folder}/rows.parquet'"""
        )
        setup = f"SET memory_limit = '1500MB'; SET temp_directory = '{folder}/spill'"
        given = f"'{folder}/rows.parquet', ['a', 'b', 'c']"
        steps = {
            "fit": f"FROM outlier.fit({given}, sample := 100000)",
            "score": f"FROM outlier.score({given}, model := '{folder}/fit.parquet')",
        }
        for name, query in steps.items():
            taken, peak = in_new_process(setup, f"COPY ({query}) TO '{folder}/{name}.parquet'")
            row(name, taken, f"{peak:.2f} GB")
