"""Peer groups as the bridge macro packs them, read into NumPy."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..groups import Array, Groups


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # See _kind in sql/core/numbers.sql.
    noise: float  # The relative difference that rounding alone may cause.


@dataclass(frozen=True)
class Table:
    """A cell's exact value is `numbers + rests`; NaN stands for NULL."""

    columns: list[Column]
    groups: Groups
    ids: Array  # (n,)
    numbers: list[Array]  # (n,) for each column
    rests: Array | None  # (d, n), unless all are 0

    def select(self, rows: Array, groups: Groups) -> "Table":
        """These ascending row numbers, divided among these groups."""
        if len(rows) == len(self.ids):
            return replace(self, groups=groups)
        rests = None if self.rests is None else self.rests[:, rows]
        return Table(self.columns, groups, self.ids[rows], [x[rows] for x in self.numbers], rests)

    def is_finite(self) -> Array:
        finite = np.ones(len(self.ids), np.bool_)
        for numbers in self.numbers:
            finite &= np.isfinite(numbers)
        return finite


def read(packed: pa.ChunkedArray) -> Table:
    """Read a column of groups; see _packed in sql/core/bridge.sql. A NULL group is empty."""
    lists, rest_lists, descriptions = _whole(packed).flatten()
    ids, *numbers = _fields(lists)
    described = descriptions.drop_null()
    columns = [Column(**column) for column in described[0].as_py()] if len(described) else []
    sizes = lists.value_lengths().fill_null(0).to_numpy()

    rests = None
    inexact, *remainders = _fields(rest_lists)
    if len(inexact):
        by_id = np.argsort(ids)
        rests = np.zeros((len(numbers), len(ids)))
        rests[:, by_id[np.searchsorted(ids, inexact, sorter=by_id)]] = remainders
    return Table(columns, Groups.of_sizes(sizes), ids, numbers, rests)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _fields(lists: pa.Array) -> list[Array]:
    """The fields of a list of structs. `flatten` serves every list layout that Arrow has."""
    return [field.to_numpy(zero_copy_only=False) for field in lists.flatten().flatten()]
