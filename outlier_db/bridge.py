"""The Python end of the bridge macro: the UDFs that DuckDB calls.

They are module-level functions because DuckDB does not keep a closure alive once the cursor
that registered it is freed. NumPy and numba are imported by the first call, not before.
"""

import json

import pyarrow as pa

from .interrupts import watching


def detect(
    call: pa.ChunkedArray,
    threads: pa.ChunkedArray,
    source: pa.ChunkedArray,
    baseline: pa.ChunkedArray,
) -> pa.Array:
    """Judge a batch of peer groups; see sql/core/bridge.sql."""
    with watching() as interrupted:
        from .udfs import parallel
        from .udfs.adapter import judge, table

        options = json.loads(call[0].as_py())
        tables = table.read(source, baseline) if options["baseline"] else table.read(source)
        with parallel.running(threads[0].as_py(), interrupted):
            return judge.judge(options, *tables).to_arrow("subset" in options["traits"])


#: Each UDF's name in SQL, its function and its return type.
UDFS = {
    "__outlier_detect": (
        detect,
        "STRUCT(__outlier_id BIGINT, __outlier_score DOUBLE, __outlier_flag BOOLEAN,"
        " __outlier_column VARCHAR, __outlier_reason VARCHAR, __outlier_cluster INTEGER)[]",
    ),
}
