"""The compiled tree walk behind the neighbour search.

A block of queries that lie close together walks the tree as one, a query to each SIMD lane.
Inside this file a Euclidean distance is kept squared.
"""

from typing import Any

import numpy as np

from .. import lanes
from ..groups import Array
from ..jit import helper, kernel
from ..lanes import WIDTH
from .tree import CHILD, END, START

#: The fields of a block of queries.
FIRST, LAST, ROOT, COUNT, CAP = 0, 1, 2, 3, 4

#: Points times columns that one call may visit: a few tenths of a second.
_BUDGET = 1 << 29


@kernel
def walk(
    points: Array,
    weights: Array,
    nodes: Array,
    boxes: Array,
    leaf_points: int,
    queries: Array,
    blocks: Array,
    manhattan: bool,
    slack: float,
    radii: Array,
    ends: Array,
    members: Array,
    block_values: Array,
    best: Array,
    stack: Array,
    seen: Array,
    masks: Array,
) -> int:
    """Find the radius that holds `COUNT` rows around each query, and the points within it.

    Writes `radii[query]`. Unless `members` is empty, it also appends each query's points to
    `members`, and notes in `ends` where they end. Returns how many blocks are done, which is
    fewer than given when `members` is full or the budget is spent. The last five are scratch.
    """
    width = points.shape[1]
    filled, work = 0, 0
    for block in range(len(blocks)):
        first, last, count = blocks[block, FIRST], blocks[block, LAST], blocks[block, COUNT]
        for lane in range(WIDTH):
            for column in range(width):
                block_values[column * WIDTH + lane] = queries[min(first + lane, last - 1), column]
        bound = lanes.splat(np.inf)
        for place in range(count):
            lanes.store(best, place * WIDTH, bound)

        stack[0], depth, found = blocks[block, ROOT], 1, 0
        while depth:
            depth -= 1
            node = np.int64(stack[depth])
            if not lanes.at_most(_to_box(block_values, boxes, node, manhattan), bound):
                continue
            while nodes[node, CHILD] and nodes[node, END] - nodes[node, START] > leaf_points:
                child = np.int64(nodes[node, CHILD])
                left = _nearest_in_reach(block_values, boxes, child, manhattan, bound)
                right = _nearest_in_reach(block_values, boxes, child + 1, manhattan, bound)
                if left == np.inf and right == np.inf:
                    node = -1
                    break
                node = child + (right < left)
                stack[depth] = child + (right >= left)
                depth += left + right < np.inf
            if node < 0:
                continue

            start, end = np.int64(nodes[node, START]), np.int64(nodes[node, END])
            work += (end - start) * (width + count)
            for point in range(start, end, 4):
                four = _to_four(block_values, points, point, end - 1, manhattan)
                least = lanes.minimum(
                    lanes.minimum(four[0], four[1]), lanes.minimum(four[2], four[3])
                )
                if not lanes.at_most(least, bound):
                    continue
                for step in range(min(4, end - point)):
                    distance = four[step]
                    if lanes.at_most(distance, bound):
                        copies = min(weights[point + step], blocks[block, CAP])
                        bound = lanes.multiply(
                            _insert(best, count, distance, copies), lanes.splat(slack)
                        )
                        seen[found] = point + step
                        found += 1

        for lane in range(last - first):
            radius = best[(count - 1) * WIDTH + lane]
            radii[first + lane] = radius if manhattan else np.sqrt(radius)
        if len(members):
            kept = 0
            for entry in range(found):
                point = np.int64(seen[entry])
                mask = lanes.at_most(_to_one(block_values, points, point, manhattan), bound)
                seen[kept], masks[kept] = point, mask
                kept += mask != 0
            for lane in range(last - first):
                if filled + kept > len(members):
                    return block
                for entry in range(kept):
                    members[np.uint64(filled)] = seen[entry]
                    filled += (masks[entry] >> lane) & 1
                ends[first + lane] = filled
        if work > _BUDGET:
            return block + 1
    return len(blocks)


@helper
def _insert(best: Array, count: int, distance: Any, copies: int) -> Any:
    """Merge copies of a distance into each lane's sorted list; return the lists' last entries."""
    for place in range(count - 1, copies - 1, -1):
        shifted = lanes.maximum(lanes.load(best, (place - copies) * WIDTH), distance)
        lanes.store(best, place * WIDTH, lanes.minimum(lanes.load(best, place * WIDTH), shifted))
    for place in range(copies):
        lanes.store(best, place * WIDTH, lanes.minimum(lanes.load(best, place * WIDTH), distance))
    return lanes.load(best, (count - 1) * WIDTH)


@helper
def _add(total: Any, gap: Any, manhattan: bool) -> Any:
    return lanes.add_absolute(total, gap) if manhattan else lanes.add_square(total, gap)


@helper
def _to_box(block_values: Array, boxes: Array, node: int, manhattan: bool) -> Any:
    total = lanes.splat(0.0)
    for column in range(boxes.shape[1]):
        values = lanes.load(block_values, column * WIDTH)
        low = lanes.splat(boxes[np.uint64(node), column, 0])
        high = lanes.splat(boxes[np.uint64(node), column, 1])
        inside = lanes.minimum(lanes.maximum(values, low), high)
        total = _add(total, lanes.subtract(values, inside), manhattan)
    return total


@helper
def _nearest_in_reach(
    block_values: Array, boxes: Array, node: int, manhattan: bool, bound: Any
) -> float:
    """The least distance to the box among the queries that still need it, else infinity."""
    return lanes.smallest(lanes.if_at_most(_to_box(block_values, boxes, node, manhattan), bound))


@helper
def _gap(values: Any, points: Array, point: int, column: int) -> Any:
    return lanes.subtract(values, lanes.splat(points[np.uint64(point), np.uint64(column)]))


@helper
def _to_one(block_values: Array, points: Array, point: int, manhattan: bool) -> Any:
    total = lanes.splat(0.0)
    for column in range(points.shape[1]):
        values = lanes.load(block_values, column * WIDTH)
        total = _add(total, _gap(values, points, point, column), manhattan)
    return total


@helper
def _to_four(block_values: Array, points: Array, point: int, limit: int, manhattan: bool) -> Any:
    """Four independent sums keep the processor busy where one would wait on each addition."""
    second, third, fourth = min(point + 1, limit), min(point + 2, limit), min(point + 3, limit)
    a = b = c = d = lanes.splat(0.0)
    for column in range(points.shape[1]):
        values = lanes.load(block_values, column * WIDTH)
        a = _add(a, _gap(values, points, point, column), manhattan)
        b = _add(b, _gap(values, points, second, column), manhattan)
        c = _add(c, _gap(values, points, third, column), manhattan)
        d = _add(d, _gap(values, points, fourth, column), manhattan)
    return a, b, c, d
