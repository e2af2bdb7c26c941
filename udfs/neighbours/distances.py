"""Distances from a block of queries, one in each SIMD lane, to boxes and points.

`block` holds the queries column by column. A Euclidean distance is kept squared.
"""

from typing import Any

import numpy as np

from .. import lanes
from ..groups import Array
from ..jit import helper
from ..lanes import WIDTH


@helper
def add(total: Any, gap: Any, manhattan: bool) -> Any:
    return lanes.add_absolute(total, gap) if manhattan else lanes.add_square(total, gap)


@helper
def to_box(block: Array, boxes: Array, node: int, manhattan: bool) -> Any:
    total = lanes.splat(0.0)
    for column in range(boxes.shape[1]):
        values = lanes.load(block, column * WIDTH)
        low = lanes.splat(boxes[np.uint64(node), column, 0])
        high = lanes.splat(boxes[np.uint64(node), column, 1])
        inside = lanes.minimum(lanes.maximum(values, low), high)
        total = add(total, lanes.subtract(values, inside), manhattan)
    return total


@helper
def to_point(block: Array, points: Array, point: int, manhattan: bool) -> Any:
    """Two sums, of the even and the odd columns, halve the wait on each addition."""
    even = odd = lanes.splat(0.0)
    width = points.shape[1]
    for column in range(0, width - 1, 2):
        even = add(even, _gap(block, points, point, column), manhattan)
        odd = add(odd, _gap(block, points, point, column + 1), manhattan)
    if width % 2:
        even = add(even, _gap(block, points, point, width - 1), manhattan)
    return lanes.add_absolute(even, odd)


@helper
def _gap(block: Array, points: Array, point: int, column: int) -> Any:
    value = lanes.splat(points[np.uint64(point), np.uint64(column)])
    return lanes.subtract(lanes.load(block, column * WIDTH), value)
