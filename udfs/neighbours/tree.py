"""A k-d tree for each group, over its distinct rows.

A node is cut at the middle of its widest side, which copes with skewed data and keeps equal
rows together, so that they collapse into one weighted point. The tree and the order of its
points depend on the rows' values alone, never on the order in which they arrive.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from .. import lanes, parallel
from ..buffers import aligned, sparse
from ..groups import Array, Groups, Rows
from ..jit import helper, kernel
from .sieve import coarse

#: The fields of a node. Its children are `CHILD` and `CHILD + 1`; a leaf's `CHILD` is 0.
START, END, CHILD = 0, 1, 2

_LEAF_ROWS = 16
#: A task finishes any node of up to this many rows, and cuts a larger one only once.
_TASK_ROWS = 1 << 15


@dataclass(frozen=True)
class Tree:
    """Node `g` is the root of group `g`."""

    points: Array  # (p, d) the distinct rows, in tree order
    tiles: Array  # (p / WIDTH, d, WIDTH) the same in float32, for the sieve
    weights: Array  # (p,) how many rows each point stands for
    groups: Groups  # divides the points
    point_of_row: Array  # (n,)
    nodes: Array  # (slots, 3); unused slots are never touched, and so take no memory
    boxes: Array  # (slots, d, 2) the least and greatest value in each column

    def subset(self, points: Array) -> "Tree":
        """A tree of these ascending points. Its `point_of_row` says where each has gone."""
        return build(Rows(self.points, self.groups).select(points), self.weights[points])

    @cached_property
    def rows_before(self) -> Array:
        """(p + 1,) running weights, so that a node's rows are a difference of two."""
        return np.concatenate(([0], np.cumsum(self.weights, dtype=np.int64)))


def build(rows: Rows, row_weights: Array | None = None) -> Tree:
    """Index finite rows of shape (n, d), each standing for one row or for its weight.

    Groups may be empty.
    """
    count, width = rows.values.shape
    roots = len(rows.groups)
    columns = np.array(rows.values.T, np.float64, order="C")
    order = np.arange(count, dtype=np.int32)
    is_copy = np.zeros(count, np.bool_)
    nodes = sparse((roots + 2 * count, 3), np.int32)
    boxes = sparse((len(nodes), width, 2), np.float64)
    nodes[:roots, START], nodes[:roots, END] = rows.groups.starts[:-1], rows.groups.starts[1:]
    scratch = np.empty(count, np.int32)

    grow = partial(_grow, columns, order, is_copy, nodes, boxes, scratch, roots)
    pending = rows.groups.batches(_TASK_ROWS)
    while pending:
        parallel.each(lambda span: grow(*span), pending)
        grown = np.concatenate([nodes[first:last] for first, last in pending])
        cut_once = grown[(grown[:, END] - grown[:, START] > _TASK_ROWS) & (grown[:, CHILD] > 0)]
        children = cut_once[:, CHILD].astype(np.int64)
        pending = [(node, node + 1) for child in children for node in (child, child + 1)]

    distinct = count - np.count_nonzero(is_copy)
    points, weights = np.empty((distinct, width)), np.zeros(distinct, np.int32)
    point_of_row, rank = np.empty(count, np.int32), np.empty(count + 1, np.int32)
    shape = distinct // lanes.WIDTH + 4, width, lanes.WIDTH
    tiles = aligned(math.prod(shape), np.float32).reshape(shape)
    _collapse(columns, order, is_copy, points, tiles, weights, point_of_row, rank)
    if row_weights is not None:
        weights = np.bincount(point_of_row, row_weights, distinct).astype(np.int32)
    if distinct < count:
        _renumber(nodes, roots, rank, scratch)
    groups = Groups(rank[rows.groups.starts].astype(np.int64))
    return Tree(points, tiles, weights, groups, point_of_row, nodes, boxes)


@kernel
def _grow(
    columns: Array,
    order: Array,
    is_copy: Array,
    nodes: Array,
    boxes: Array,
    scratch: Array,
    roots: int,
    first: int,
    last: int,
) -> None:
    """Grow the nodes `first` to `last`, which cover adjacent rows.

    Tasks share `nodes` without a lock. A cut needs one pair of slots, and there are fewer cuts
    than rows, so each task takes the pairs numbered like its own rows.
    """
    free = roots + 2 * (nodes[first, START] + 1)
    for top in range(first, last):
        cut_once = nodes[top, END] - nodes[top, START] > _TASK_ROWS
        node, waiting = top, free
        while True:
            start, end = np.int64(nodes[node, START]), np.int64(nodes[node, END])
            nodes[node, CHILD] = 0
            side = _measure(columns, start, end, boxes, node)
            low, high = boxes[node, side, 0], boxes[node, side, 1]
            if not low < high:
                for row in range(start + 1, end):
                    is_copy[row] = True
            elif end - start <= _LEAF_ROWS:
                _sort_leaf(columns, order, is_copy, start, end)
            else:
                pivot = 0.5 * (low + high)
                pivot = pivot if pivot > low else high
                middle = _partition(columns, order, scratch, start, end, side, pivot)
                child = roots + 2 * middle if cut_once else free
                nodes[node, CHILD] = child
                nodes[child, START], nodes[child, END] = start, middle
                nodes[child + 1, START], nodes[child + 1, END] = middle, end
                free += 2
            if cut_once or waiting == free:
                break
            node, waiting = waiting, waiting + 1
        if cut_once:
            free = roots + 2 * (nodes[top, END] + 1)


@helper
def _measure(columns: Array, start: int, end: int, boxes: Array, node: int) -> int:
    """Record the node's box, and return its widest column."""
    widest, extent = 0, -np.inf
    for column in range(len(columns)):
        low, high = np.inf, -np.inf
        offset = column * columns.shape[1]
        if end - start >= lanes.WIDTH:
            lows = highs = lanes.load(columns, offset + end - lanes.WIDTH)
            for row in range(start, end - lanes.WIDTH, lanes.WIDTH):
                values = lanes.load(columns, offset + row)
                lows, highs = lanes.minimum(lows, values), lanes.maximum(highs, values)
            low, high = lanes.smallest(lows), lanes.largest(highs)
        else:
            for row in range(start, end):
                value = columns[column, np.uint64(row)]
                low, high = value if value < low else low, value if value > high else high
        boxes[node, column, 0], boxes[node, column, 1] = low, high
        if high - low > extent:
            widest, extent = column, high - low
    return widest


@helper
def _partition(
    columns: Array, order: Array, scratch: Array, start: int, end: int, side: int, pivot: float
) -> int:
    """Move the rows below the pivot to the front, without branching on the data."""
    keys = columns[side]
    middle = start
    for row in range(start, end):
        middle += keys[np.uint64(row)] < pivot
    left, right = start, middle
    for row in range(start, middle):
        scratch[np.uint64(left)] = row
        left += keys[np.uint64(row)] >= pivot
    for row in range(middle, end):
        scratch[np.uint64(right)] = row
        right += keys[np.uint64(row)] < pivot
    lefts, rights = scratch[start:left], scratch[middle:right]
    for column in range(len(columns)):
        _swap(columns[column], lefts, rights)
    _swap(order, lefts, rights)
    return middle


@helper
def _swap(values: Array, lefts: Array, rights: Array) -> None:
    for pair in range(len(lefts)):
        a, b = np.uint32(lefts[pair]), np.uint32(rights[pair])
        values[a], values[b] = values[b], values[a]


@helper
def _sort_leaf(columns: Array, order: Array, is_copy: Array, start: int, end: int) -> None:
    """Put a leaf's rows in dictionary order, and mark those that repeat the one before."""
    for next_row in range(start + 1, end):
        row = next_row
        while row > start:
            column = 0
            while column < len(columns) and columns[column, row - 1] == columns[column, row]:
                column += 1
            if column == len(columns):
                is_copy[row] = True
                break
            if columns[column, row - 1] < columns[column, row]:
                break
            for column in range(len(columns)):
                value = columns[column, row]
                columns[column, row] = columns[column, row - 1]
                columns[column, row - 1] = value
            order[row], order[row - 1] = order[row - 1], order[row]
            is_copy[row], is_copy[row - 1] = is_copy[row - 1], False
            row -= 1


@kernel
def _collapse(
    columns: Array,
    order: Array,
    is_copy: Array,
    points: Array,
    tiles: Array,
    weights: Array,
    point_of_row: Array,
    rank: Array,
) -> None:
    """Fill the last five arrays; `rank[i]` counts the points before position `i`."""
    found = 0
    for row in range(len(order)):
        rank[row] = found
        if not is_copy[row]:
            for column in range(len(columns)):
                points[found, column] = columns[column, row]
                tiles[found // lanes.WIDTH, column, found % lanes.WIDTH] = coarse(
                    columns[column, row]
                )
            found += 1
        weights[found - 1] += 1
        point_of_row[order[row]] = found - 1
    rank[len(order)] = found


@kernel
def _renumber(nodes: Array, roots: int, rank: Array, stack: Array) -> None:
    """Make every node's range count points where it counted rows."""
    for root in range(roots):
        stack[0], depth = root, 1
        while depth:
            depth -= 1
            node = stack[depth]
            nodes[node, START], nodes[node, END] = rank[nodes[node, START]], rank[nodes[node, END]]
            if nodes[node, CHILD]:
                stack[depth], stack[depth + 1] = nodes[node, CHILD], nodes[node, CHILD] + 1
                depth += 2
