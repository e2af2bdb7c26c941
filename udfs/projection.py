"""Multiplies rows by their group's matrix.

Unlike BLAS, this takes many groups in one call, and gives equal rows equal results to the last bit.
"""

from collections.abc import Iterable
from functools import reduce
from operator import iadd

import numpy as np

from . import lanes
from .groups import Array, Rows
from .jit import kernel
from .lanes import WIDTH
from .neighbours import blocks as blocking
from .neighbours.blocks import BUDGET, FIRST, LAST, ROOT
from .neighbours.distances import fill_block


def project(rows: Rows, matrices: Array, centres: Array | None = None) -> Array:
    """(k, n): `matrices[g] @ (row - centres[g])`, for matrices of shape (groups, k, d)."""
    count, outputs, width = matrices.shape
    centres = np.zeros((count, width)) if centres is None else np.ascontiguousarray(centres)
    result = np.empty((outputs, len(rows.values)))
    given = np.asfortranarray(rows.values).T, np.ascontiguousarray(matrices), centres, result
    batches = blocking.tasks(blocking.cut(rows.groups))
    blocking.run(lambda todo, block: _project(*given, todo, block), batches, width)
    return result


def lengths(coordinates: Iterable[Array]) -> Array:
    """Each row's Euclidean length, from one array for each coordinate."""
    return np.sqrt(reduce(iadd, (np.square(np.clip(each, -1e150, 1e150)) for each in coordinates)))


@kernel
def _project(
    columns: Array, matrices: Array, centres: Array, result: Array, blocks: Array, block: Array
) -> int:
    """Two outputs at a time halve the wait on each addition."""
    _, outputs, width = matrices.shape
    for place in range(len(blocks)):
        first, last, group = blocks[place, FIRST], blocks[place, LAST], blocks[place, ROOT]
        fill_block(block, columns.T, first, last)
        for column in range(width):
            centre = lanes.splat(centres[group, column])
            values = lanes.subtract(lanes.load(block, column * WIDTH), centre)
            lanes.store(block, column * WIDTH, values)
        for one in range(0, outputs, 2):
            other = min(one + 1, outputs - 1)
            a = b = lanes.splat(0.0)
            for column in range(width):
                values = lanes.load(block, column * WIDTH)
                a = lanes.multiply_add(values, lanes.splat(matrices[group, one, column]), a)
                b = lanes.multiply_add(values, lanes.splat(matrices[group, other, column]), b)
            lanes.store(block, width * WIDTH, a)
            lanes.store(block, (width + 1) * WIDTH, b)
            for lane in range(last - first):
                result[one, first + lane] = block[width * WIDTH + lane]
                result[other, first + lane] = block[(width + 1) * WIDTH + lane]
        if (place + 1) * outputs * width > BUDGET:
            return place + 1
    return len(blocks)
