"""The Python end of the bridge macros: the UDFs that DuckDB calls.

They are module-level functions because DuckDB does not keep a closure alive once the cursor
that registered it is freed. Numba and SciPy are imported by the first call, not before.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import pyarrow as pa

from .interrupts import watching

Column: TypeAlias = pa.ChunkedArray


@contextmanager
def _batch(
    call: Column, threads: Column, source: Column, baseline: Column
) -> Iterator[tuple[Any, ...]]:
    """The options, and the tables of a batch of peer groups; see sql/core/bridge.sql."""
    with watching() as interrupted:
        from .udfs import parallel
        from .udfs.adapter import table

        options = json.loads(call[0].as_py())
        tables = table.read(source, baseline) if options["baseline"] else table.read(source)
        with parallel.running(threads[0].as_py(), interrupted):
            yield options, *tables


def detect(call: Column, threads: Column, source: Column, baseline: Column) -> pa.Array:
    from .udfs.adapter.judge import judge

    with _batch(call, threads, source, baseline) as (options, *tables):
        return judge(options, *tables).to_arrow("subset" in options["traits"])


def fill(call: Column, threads: Column, source: Column, baseline: Column) -> pa.Array:
    from .udfs.adapter.fill import fill

    with _batch(call, threads, source, baseline) as given:
        return fill(*given)


def mcar(call: Column, threads: Column, source: Column, baseline: Column) -> pa.Array:
    from .udfs.adapter.fill import scaled
    from .udfs.missing.mcar_test import test

    with _batch(call, threads, source, baseline) as (_, table):
        fields = test(scaled(table, table, "zscore")[2])
    return pa.StructArray.from_arrays(
        [pa.array(each, from_pandas=True) for each in fields.values()], list(fields)
    )


def t_quantile(freedom: Column, share: Column) -> pa.Array:
    from scipy.special import stdtrit

    return pa.array(stdtrit(freedom.to_numpy(), share.to_numpy()), from_pandas=True)


#: Each UDF's name in SQL, its function and its return type.
UDFS: dict[str, tuple[Any, Any]] = {
    "__outlier_detect": (
        detect,
        "STRUCT(__outlier_id BIGINT, __outlier_score DOUBLE, __outlier_flag BOOLEAN,"
        " __outlier_column VARCHAR, __outlier_reason VARCHAR, __outlier_cluster INTEGER)[]",
    ),
    "__outlier_fill": (
        fill,
        "STRUCT(__outlier_id BIGINT, __outlier_imputation INTEGER,"
        " __outlier_estimates DOUBLE[], __outlier_donors BIGINT[])[]",
    ),
    "__outlier_mcar": (
        mcar,
        "STRUCT(statistic DOUBLE, df BIGINT, p_value DOUBLE, patterns BIGINT, row_count BIGINT)",
    ),
    "__outlier_t_quantile": (t_quantile, "DOUBLE"),
}
