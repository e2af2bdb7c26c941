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
from . import sieve
from .blocks import BUDGET, FIRST, LAST, ROOT
from .distances import fill_block, nearest_within, to_box, to_point
from .tree import CHILD, END, START

#: The search's own fields of a block of queries.
COUNT, CAP = 3, 4
#: Sorted lists cost `COUNT` steps for each point. Longer ones give way to a selection now and then.
_MOST_LISTED, _ROUGH_STEPS = 56, 6


@kernel
def walk(
    points: Array,
    tiles: Array,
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
    rough: Array,
    bounds: Array,
    margins: Array,
    best: Array,
    stack: Array,
    seen: Array,
    masks: Array,
    seen_at: Array,
) -> int:
    """Find the radius that holds `COUNT` rows around each query, and the points within it.

    Writes `radii[query]`. Unless `members` is empty, it also appends each query's points to
    `members`, and notes in `ends` where they end. Returns how many blocks are done, which is
    fewer than given when `members` is full or the budget is spent. The arguments from
    `block_values` on are scratch.
    """
    width = points.shape[1]
    filled, work = 0, 0
    for block in range(len(blocks)):
        first, last, count = blocks[block, FIRST], blocks[block, LAST], blocks[block, COUNT]
        fill_block(block_values, queries, first, last)
        bound = lanes.splat(np.inf)
        is_listed, due = count <= _MOST_LISTED, count
        for place in range(count * is_listed):
            lanes.store(best, place * WIDTH, bound)

        sieve.set_margins(block_values, width, manhattan, rough, margins)

        stack[0], depth, found = blocks[block, ROOT], 1, 0
        while depth:
            depth -= 1
            node = np.int64(stack[depth])
            needing = lanes.at_most(to_box(block_values, boxes, node, manhattan), bound)
            while (
                needing
                and nodes[node, CHILD]
                and nodes[node, END] - nodes[node, START] > leaf_points
            ):
                child = np.int64(nodes[node, CHILD])
                left = to_box(block_values, boxes, child, manhattan)
                right = to_box(block_values, boxes, child + 1, manhattan)
                need_left, need_right = lanes.at_most(left, bound), lanes.at_most(right, bound)
                go_right = need_left == 0
                if need_left and need_right:  # First to the side nearest a query that needs it.
                    go_right = nearest_within(right, bound) < nearest_within(left, bound)
                    stack[depth] = child + 1 - go_right
                    depth += 1
                node, needing = child + go_right, need_right if go_right else need_left
            if not needing:
                continue

            start, end = int(nodes[node, START]), int(nodes[node, END])
            work += (end - start) * (width + count)
            for base in range(start - start % WIDTH, end, sieve.STEP):
                lanes.store(bounds, 0, bound)
                passed = sieve.sift(tiles, base, rough, bounds, margins, needing, manhattan)
                passed &= (2 << min(end - base, sieve.STEP) - 1) - (1 << max(start - base, 0))
                while passed:
                    point = base + lanes.first(passed)
                    passed &= passed - 1
                    distance = to_point(block_values, points, point, manhattan)
                    if lanes.at_most(distance, bound):
                        copies = min(weights[point], blocks[block, CAP])
                        seen[found], masks[found] = point, copies
                        lanes.store(seen_at, found * WIDTH, distance)
                        found, due = found + 1, due - copies
                        if is_listed:
                            last_best = _insert(best, count, distance, copies)
                            bound = lanes.multiply(last_best, lanes.splat(slack))
                        elif due <= 0:
                            _select(seen_at, masks[:found], count, _ROUGH_STEPS, best)
                            bound = lanes.minimum(
                                bound,
                                lanes.multiply(
                                    lanes.load(best, (count - 1) * WIDTH), lanes.splat(slack)
                                ),
                            )
                            due = max(count, found) // 2

        if not is_listed:
            _select(seen_at, masks[:found], count, 2 * found, best)
            bound = lanes.multiply(lanes.load(best, (count - 1) * WIDTH), lanes.splat(slack))
        for lane in range(last - first):
            radius = best[(count - 1) * WIDTH + lane]
            radii[first + lane] = radius if manhattan else np.sqrt(radius)
        if len(members):
            kept = 0
            for entry in range(found):
                mask = lanes.at_most(lanes.load(seen_at, entry * WIDTH), bound)
                seen[kept], masks[kept] = seen[entry], mask
                kept += mask != 0
            for lane in range(last - first):
                if filled + kept > len(members):
                    return block
                for entry in range(kept):
                    members[np.uint64(filled)] = seen[entry]
                    filled += (masks[entry] >> lane) & 1
                ends[first + lane] = filled
        if work > BUDGET:
            return block + 1
    return len(blocks)


@helper
def _insert(best: Array, count: int, distance: Any, copies: int) -> Any:
    """Merge copies of a distance into each lane's sorted list; return the lists' last entries."""
    if copies == 1:  # Each entry is loaded once.
        upper = lanes.load(best, (count - 1) * WIDTH)
        for place in range(count - 1, 0, -1):
            lower = lanes.load(best, (place - 1) * WIDTH)
            lanes.store(best, place * WIDTH, lanes.minimum(upper, lanes.maximum(lower, distance)))
            upper = lower
        lanes.store(best, 0, lanes.minimum(upper, distance))
        return lanes.load(best, (count - 1) * WIDTH)
    for place in range(count - 1, copies - 1, -1):
        shifted = lanes.maximum(lanes.load(best, (place - copies) * WIDTH), distance)
        lanes.store(best, place * WIDTH, lanes.minimum(lanes.load(best, place * WIDTH), shifted))
    for place in range(copies):
        lanes.store(best, place * WIDTH, lanes.minimum(lanes.load(best, place * WIDTH), distance))
    return lanes.load(best, (count - 1) * WIDTH)


@kernel
def _select(distances: Array, copies: Array, count: int, steps: int, best: Array) -> None:
    """Put each lane's `count`-th least distance last in `best`, or after few steps a larger one.

    A bisection whose two ends are always among the distances, so that they meet.
    """
    zero, far = lanes.splat(0.0), lanes.splat(np.inf)
    low, high, rows = far, zero, 0
    for entry in range(len(copies)):
        distance = lanes.load(distances, entry * WIDTH)
        low, high, rows = (
            lanes.minimum(low, distance),
            lanes.maximum(high, distance),
            rows + copies[entry],
        )
    wanted = lanes.splat(np.float64(count))
    for _ in range(steps):
        if rows < count or lanes.at_most(high, low) == (1 << WIDTH) - 1:
            break
        middle = lanes.multiply_add(lanes.subtract(high, low), lanes.splat(0.4), low)
        middle = lanes.choose(high, middle, low, lanes.maximum(middle, low))
        within, below, above = zero, low, high
        for entry in range(len(copies)):
            distance = lanes.load(distances, entry * WIDTH)
            weight = lanes.splat(np.float64(copies[entry]))
            within = lanes.add(within, lanes.choose(distance, middle, weight, zero))
            below = lanes.maximum(below, lanes.choose(distance, middle, distance, zero))
            above = lanes.minimum(above, lanes.choose(distance, middle, far, distance))
        low, high = (
            lanes.choose(wanted, within, low, above),
            lanes.choose(wanted, within, below, high),
        )
    lanes.store(best, (count - 1) * WIDTH, high if rows >= count else far)
