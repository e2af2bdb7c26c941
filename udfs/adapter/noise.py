"""Makes floats that differ by rounding alone, as 0.3 and 0.1 + 0.2 do, equal.

Otherwise one such value beside a thousand copies of the other would be a local outlier. The
functions take one column's values less their group's `origin`, sorted within each group, and
`noise`: the relative difference that rounding may cause in the column's type.
"""

from dataclasses import dataclass

import numpy as np

from ..groups import Array, Groups
from ..tolerance import NEGLIGIBLE


def extent(ordered: Array, groups: Groups) -> Array:
    return ordered[groups.starts[1:] - 1] - ordered[groups.starts[:-1]]


def _largest_gaps(ordered: Array, groups: Groups, origin: Array, noise: float) -> Array:
    """A gap must also be negligible beside the column's range, unless that range is itself noise.

    So data with a large offset, such as epoch seconds, keeps every digit that it has.
    """
    whole, first = extent(ordered, groups), ordered[groups.starts[:-1]] + origin
    return np.where(whole <= noise * np.abs(first), noise * np.abs(first), NEGLIGIBLE * whole)


def merge(ordered: Array, groups: Groups, origin: Array, noise: float) -> bool:
    """Give each run of such values its first one, in place. True if there were any."""
    gaps, largest = np.diff(ordered), _largest_gaps(ordered, groups, origin, noise)
    close = np.flatnonzero((gaps > 0) & (gaps <= groups.repeat(largest)[1:])) + 1
    owners = groups.owners(close)
    is_noise = gaps[close - 1] <= noise * np.abs(ordered[close] + origin[owners])
    close = close[is_noise & (close > groups.starts[owners])]
    if len(close):
        leads = np.concatenate(([True], gaps != 0))
        leads[groups.starts[:-1]], leads[close] = True, False
        ordered[:] = ordered[leads][np.cumsum(leads) - 1]
    return len(close) > 0


@dataclass(frozen=True)
class Repeated:
    """The values that a baseline holds more than once, which a new row may miss by rounding."""

    keys: Array  # group + value * 1j, since complex numbers sort by one part and then the other
    reach: Array

    @classmethod
    def of(cls, ordered: Array, groups: Groups, origin: Array, noise: float) -> "Repeated | None":
        rows = np.flatnonzero((ordered[1:] == ordered[:-1]) & (groups.places()[1:] > 0))
        keys = np.unique(groups.owners(rows) + 1j * ordered[rows])
        owners = keys.real.astype(np.int64)
        largest = _largest_gaps(ordered, groups, origin, noise)[owners]
        return (
            cls(keys, np.minimum(largest, noise * np.abs(keys.imag + origin[owners])))
            if len(keys)
            else None
        )

    def snap(self, centred: Array, groups: Groups) -> None:
        keys = groups.labels() + 1j * np.clip(centred, -1e307, 1e307)
        above = np.searchsorted(self.keys, keys)
        for near in (np.maximum(above - 1, 0), np.minimum(above, len(self.keys) - 1)):
            gaps = self.keys[near] - keys
            is_noise = (gaps.real == 0) & (np.abs(gaps.imag) <= self.reach[near])
            centred[is_noise] = self.keys.imag[near[is_noise]]
