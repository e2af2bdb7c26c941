"""Each lane's k-th least distance, as points are met.

Sorted lists hold only the distances' keys, which are half as long and so twice as quick. They give
a narrow range, and a selection among the distances themselves finds the exact one in it.
"""

from typing import Any

import numpy as np

from .. import lanes
from ..groups import Array
from ..jit import helper, kernel
from ..lanes import WIDTH

#: Above every distance, but finite, so that all numbers with its key are too.
_FAR = 1e308


@helper
def clear(lists: Array, count: int) -> None:
    for place in range(count):
        lanes.store(lists, place * WIDTH, lanes.key(lanes.splat(_FAR)))


@helper
def merge(lists: Array, count: int, distances: Array, copies: Array, entry: int, end: int) -> None:
    """Put these entries' distances in each lane's list: two at a time, unless they have copies."""
    while entry < end:
        one, repeats = lanes.key(lanes.load(distances, entry * WIDTH)), copies[np.uint64(entry)]
        entry += 1
        if repeats > 1:
            _merge_copies(lists, count, one, repeats)
            continue
        is_pair = (entry < end) & (copies[np.uint64(entry)] == 1)
        two = lanes.key(lanes.load(distances, entry * WIDTH) if is_pair else lanes.splat(_FAR))
        entry += is_pair
        for place in range(count):
            held = lanes.load(lists, place * WIDTH)
            held, one = lanes.minimum(held, one), lanes.maximum(held, one)
            held, two = lanes.minimum(held, two), lanes.maximum(held, two)
            lanes.store(lists, place * WIDTH, held)


@helper
def _merge_copies(lists: Array, count: int, new: Any, copies: int) -> None:
    for place in range(count - 1, copies - 1, -1):
        shifted = lanes.maximum(lanes.load(lists, (place - copies) * WIDTH), new)
        lanes.store(lists, place * WIDTH, lanes.minimum(lanes.load(lists, place * WIDTH), shifted))
    for place in range(copies):
        lanes.store(lists, place * WIDTH, lanes.minimum(lanes.load(lists, place * WIDTH), new))


@helper
def discard(points: Array, copies: Array, distances: Array, found: int, bound: Any) -> int:
    """Keep only the entries that are within some lane's bound, and return how many those are."""
    kept = 0
    for entry in range(found):
        distance = lanes.load(distances, entry * WIDTH)
        points[np.uint64(kept)], copies[np.uint64(kept)] = points[entry], copies[entry]
        lanes.store(distances, kept * WIDTH, distance)
        kept += lanes.at_most(distance, bound) != 0
    return kept


@kernel
def select(distances: Array, copies: Array, count: int, steps: int, ends: Array) -> None:
    """`ends` is a vector of numbers not above each lane's `count`-th least distance, and one of
    numbers not below it. The latter become that distance, or after few steps a larger one.

    A bisection whose two ends are always among the distances, so that they meet.
    """
    zero, far = lanes.splat(0.0), lanes.splat(np.inf)
    floor, ceiling = lanes.load(ends, 0), lanes.load(ends, WIDTH)
    low, high, rows = far, zero, 0
    for entry in range(len(copies)):
        distance = lanes.load(distances, entry * WIDTH)
        low = lanes.minimum(low, lanes.choose(floor, distance, distance, far))
        high = lanes.maximum(high, lanes.choose(distance, ceiling, distance, zero))
        rows += copies[entry]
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
    lanes.store(ends, WIDTH, high if rows >= count else far)
