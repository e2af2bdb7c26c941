"""Puts each group's columns on one scale, without losing digits or making noise into signal."""

from dataclasses import dataclass

import numpy as np

from .. import parallel
from ..groups import Array, Groups, Rows
from ..tolerance import NEGLIGIBLE
from .table import Table

#: Scaled values stay in this range, where their squared differences neither overflow nor vanish.
_SMALLEST, _LARGEST = 1e-130, 1e150
_MICROSECONDS = 1e6
#: A normal distribution's standard deviation, in mean absolute deviations.
_SD_PER_MEAN_DEVIATION = 1.2533


@dataclass(frozen=True)
class Scale:
    """Maps one column to `((number - origin) + rest) / spread`, with an entry for each group."""

    origin: Array  # A value in the middle of the group.
    spread: Array
    #: Where the group is constant, how far rounding noise reaches from the origin; else -1.
    noise: Array
    #: A constant has no spread to divide by. Where this is not 0, any other value lies this far
    #: off: the z-score that it would have as the group's one different row.
    step: Array

    def apply(self, centred: Array, groups: Groups, out: Array) -> None:
        np.divide(centred, groups.repeat(self.spread), out=out)
        if (self.noise >= 0).any():
            step = groups.repeat(self.step)
            np.copyto(out, np.sign(centred) * step, where=step > 0)
            out[np.abs(centred) <= groups.repeat(self.noise)] = 0
        np.clip(out, -_LARGEST, _LARGEST, out=out)
        out[np.abs(out) < _SMALLEST] = 0


def fit(table: Table, method: str) -> tuple[list[Scale], Rows]:
    """Fit a scale to each column, and scale the rows. They are finite, and no group is empty."""
    groups = table.groups
    scaled = np.empty((len(table.numbers), len(table.ids)))

    def fit_column(index: int) -> Scale:
        column = table.columns[index]
        ordered = groups.sort(table.numbers[index])
        origin = groups.lower_quantile(ordered, 0.5)
        centred = _centred(table, index, origin)
        if table.rests is None:
            ordered -= groups.repeat(origin)
        else:
            ordered = groups.sort(centred)
        np.clip(ordered, -1e307, 1e307, out=ordered)

        extent = ordered[groups.starts[1:] - 1] - ordered[groups.starts[:-1]]
        noise = column.noise * np.abs(origin)
        is_constant = extent <= noise
        if column.noise and _merge_noise(ordered, groups, origin, column.noise, extent):
            centred[groups.argsort(centred)] = ordered

        if method == "none":
            unit = _MICROSECONDS if column.kind in ("timestamp", "instant") else 1.0
            spread, step = np.full(len(groups), unit), np.zeros(len(groups))
        else:
            spread = _spread(ordered, groups, np.where(is_constant, 1, extent), method)
            spread, step = np.where(is_constant, 1, spread), is_constant * np.sqrt(groups.sizes)
        scale = Scale(origin, spread, np.where(is_constant, noise, -1), step)
        scale.apply(centred, groups, scaled[index])
        return scale

    return parallel.each(fit_column, range(len(scaled))), Rows(scaled.T, groups)


def apply(scales: list[Scale], table: Table) -> Rows:
    """Scale other rows, whose groups match those fitted."""
    scaled = np.empty((len(scales), len(table.ids)))
    for index, scale in enumerate(scales):
        scale.apply(_centred(table, index, scale.origin), table.groups, scaled[index])
    return Rows(scaled.T, table.groups)


def _centred(table: Table, index: int, origin: Array) -> Array:
    centred = table.numbers[index] - table.groups.repeat(origin)
    return centred if table.rests is None else centred + table.rests[index]


def _spread(ordered: Array, groups: Groups, extent: Array, method: str) -> Array:
    """Sums run over sorted values, so that row order cannot change a digit."""
    if method == "minmax":
        return extent
    shares = ordered / groups.repeat(extent)  # At most 1, so their squares cannot overflow.
    if method == "zscore":
        shares -= groups.repeat(groups.sum(shares) / groups.sizes)
        shares *= shares
        return extent * np.sqrt(groups.sum(shares) / np.maximum(groups.sizes - 1, 1))
    quartile_range = groups.quantile(ordered, 0.75) - groups.quantile(ordered, 0.25)
    mean_deviation = extent * (groups.sum(np.abs(shares)) / groups.sizes)
    return np.where(quartile_range > 0, quartile_range, _SD_PER_MEAN_DEVIATION * mean_deviation)


def _merge_noise(
    ordered: Array, groups: Groups, origin: Array, noise: float, extent: Array
) -> bool:
    """Make values that differ by rounding alone, as 0.3 and 0.1 + 0.2 do, equal. True if any did.

    Otherwise one such value beside a thousand copies of the other would be a local outlier.
    """
    gaps = np.diff(ordered)
    close = np.flatnonzero((gaps > 0) & (gaps <= groups.repeat(NEGLIGIBLE * extent)[1:])) + 1
    owners = groups.owners(close)
    is_noise = gaps[close - 1] <= noise * np.abs(ordered[close] + origin[owners])
    close = close[is_noise & (close > groups.starts[owners])]
    if len(close):
        leads = np.concatenate(([True], gaps != 0))
        leads[groups.starts[:-1]], leads[close] = True, False
        ordered[:] = ordered[leads][np.cumsum(leads) - 1]
    return len(close) > 0
