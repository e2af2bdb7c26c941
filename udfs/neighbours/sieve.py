"""A float32 pass that rules out most of a leaf's points, and never one that is in reach.

Here the lanes hold points, so only the queries that need a leaf pay for it. Whatever passes is
measured again in float64. Where float32 is too coarse for the data, more passes, and that is all.
"""

from typing import Any

import numpy as np

from .. import lanes
from ..groups import Array
from ..jit import helper
from ..lanes import WIDTH
from .distances import add

#: Points that one call of `sift` looks at.
STEP = 4 * WIDTH

#: Clipping only brings points closer, and keeps float32 from overflowing.
_LIMIT = 1e17
#: Twice the most that rounding two numbers to float32 can change their difference, relatively.
_ROUNDING = 2.0**-22
#: The share that a bound grows by. (r + e)² is at most r² (1 + share) + e² (1 + 1 / share).
_SHARE = 1e-3


@helper
def coarse(value: float) -> np.float32:
    return np.float32(min(max(value, -_LIMIT), _LIMIT))


@helper
def set_margins(block: Array, width: int, manhattan: bool, rough: Array, margins: Array) -> None:
    """Copy a block to `rough`, and note how far rounding can move each query's distances."""
    norms = lanes.splat(0.0)
    for column in range(width):
        norms = add(norms, lanes.load(block, column * WIDTH), manhattan)
    for cell in range(width * WIDTH):
        rough[cell] = coarse(block[cell])
    factor = _ROUNDING if manhattan else _ROUNDING**2 * (1 + 1 / _SHARE)
    margin = lanes.multiply(norms, lanes.splat(factor))
    lanes.store(margins, 0, lanes.maximum(margin, lanes.splat(1e-35)))  # float32 ends near there.


@helper
def sift(
    tiles: Array,
    point: int,
    rough: Array,
    bounds: Array,
    margins: Array,
    needing: int,
    manhattan: bool,
) -> int:
    """A bit for each of `STEP` points that may be within the bound of a query in `needing`.

    `point` is the first of a tile. Two queries by four tiles keep the processor's adders full.
    """
    width = tiles.shape[1]
    growth = 1 + 2 * _SHARE + width * _ROUNDING
    passed = 0
    while needing:
        one = np.uint64(lanes.first(needing))
        needing &= needing - 1
        two = np.uint64(lanes.first(needing)) if needing else one
        needing &= needing - 1
        zero = lanes.splat(np.float32(0))
        to_one = to_two = zero, zero, zero, zero
        for column in range(width):
            offset, tile = point * width + column * WIDTH, WIDTH * width
            values = (
                lanes.load(tiles, offset),
                lanes.load(tiles, offset + tile),
                lanes.load(tiles, offset + 2 * tile),
                lanes.load(tiles, offset + 3 * tile),
            )
            to_one = _add_four(to_one, values, rough[np.uint64(column * WIDTH) + one], manhattan)
            to_two = _add_four(to_two, values, rough[np.uint64(column * WIDTH) + two], manhattan)
        passed |= _within(to_one, bounds[one] * growth + margins[one])
        passed |= _within(to_two, bounds[two] * growth + margins[two])
    return passed


@helper
def _add_four(totals: Any, values: Any, query: np.float32, manhattan: bool) -> Any:
    own = lanes.splat(query)
    return (
        add(totals[0], lanes.subtract(values[0], own), manhattan),
        add(totals[1], lanes.subtract(values[1], own), manhattan),
        add(totals[2], lanes.subtract(values[2], own), manhattan),
        add(totals[3], lanes.subtract(values[3], own), manhattan),
    )


@helper
def _within(totals: Any, bound: float) -> int:
    limit, mask = lanes.splat(np.float32(bound)), 0
    for tile in range(4):
        mask |= lanes.at_most(totals[tile], limit) << (tile * WIDTH)
    return mask
