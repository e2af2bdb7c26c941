"""Peer groups as the bridge macro packs them, read into NumPy."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..groups import Array, Groups


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # See _kind in sql/core/numbers.sql.
    noise: float  # The relative difference that rounding alone may cause.
    is_category: bool
    field: int  # Its place in the call's `columns`, from 1, which names its fields.
    labels: pa.Array | None = None  # A category's values, sorted. Its numbers are places in this.


@dataclass(frozen=True)
class Table:
    """A cell's exact value is `numbers + rests`; NaN stands for NULL."""

    columns: list[Column]
    groups: Groups
    ids: Array  # (n,)
    numbers: list[Array]  # (n,) for each column
    rests: Array | None  # (d, n), unless all are 0
    ranks: Array | None  # (n,) places in `order_by`, if that is given

    def select(self, rows: Array, is_chosen: Array) -> "Table":
        """The chosen groups alone, holding these ascending row numbers, which all lie in them."""
        groups = Groups.of_sizes(self.groups.select(rows).sizes[is_chosen])
        if len(rows) == len(self.ids):
            return replace(self, groups=groups)
        rests = None if self.rests is None else self.rests[:, rows]
        ranks = None if self.ranks is None else self.ranks[rows]
        numbers = [column[rows] for column in self.numbers]
        return Table(self.columns, groups, self.ids[rows], numbers, rests, ranks)


def read(*packed: pa.ChunkedArray) -> list[Table]:
    """Read columns of groups, which share their category codes; see _packed in sql/core/bridge.sql.

    A NULL group is empty.
    """
    parts = [_whole(each).flatten() for each in packed]
    described = [part[2].drop_null() for part in parts]
    columns = [Column(**each, field=place) for place, each in enumerate(described[0][0].as_py(), 1)]
    for other in filter(len, described[1:]):
        for index, each in enumerate(other[0].as_py()):
            columns[index] = replace(columns[index], noise=max(columns[index].noise, each["noise"]))
    # Seeded methods order rows by value, which must not depend on how the call lists the columns.
    table_order = parts[0][3][0].as_py()
    columns.sort(key=lambda column: table_order.index(column.name))

    cells = [part[0].flatten() for part in parts]
    for index, column in enumerate(columns):
        if column.is_category:
            texts = [_texts(each, column) for each in cells]
            labels = pc.unique(pa.chunked_array(texts)).drop_null()
            columns[index] = replace(column, labels=labels.take(pc.sort_indices(labels)))
    return [_table(columns, each, *part[:2]) for each, part in zip(cells, parts, strict=True)]


def _table(columns: list[Column], cells: pa.Array, lists: pa.Array, rest_lists: pa.Array) -> Table:
    ids = _numpy(cells.field("__outlier_id"))
    numbers = [
        _numpy(pc.index_in(_texts(cells, column), column.labels)).astype(np.float64)
        if column.is_category
        else _numpy(cells.field(f"__outlier_number_{column.field}"))
        for column in columns
    ]
    has_ranks = cells.type.get_field_index("__outlier_rank") >= 0
    ranks = _numpy(cells.field("__outlier_rank")) if has_ranks else None

    rests = None
    inexact, *remainders = map(_numpy, rest_lists.flatten().flatten())
    if len(inexact):
        by_id = np.argsort(ids)
        rests = np.zeros((len(numbers), len(ids)))
        rests[:, by_id[np.searchsorted(ids, inexact, sorter=by_id)]] = [
            remainders[column.field - 1] for column in columns
        ]
    groups = Groups.of_sizes(np.nan_to_num(_numpy(lists.value_lengths())).astype(np.int64))
    return Table(columns, groups, ids, numbers, rests, ranks)


def _texts(cells: pa.Array, column: Column) -> pa.Array:
    return cells.field(f"__outlier_label_{column.field}").cast(pa.large_string())


def _numpy(array: pa.Array) -> Array:
    return array.to_numpy(zero_copy_only=False)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
