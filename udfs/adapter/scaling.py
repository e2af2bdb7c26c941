"""Puts each group's columns on one scale, without losing digits or making noise into signal."""

from dataclasses import dataclass

import numpy as np

from .. import parallel
from ..groups import Array, Groups, Rows
from ..tolerance import SD_PER_MEAN_DEVIATION
from . import noise
from .table import Table

#: Scaled values stay in this range, where their squared differences neither overflow nor vanish.
_SMALLEST, _LARGEST = 1e-130, 1e150
_MICROSECONDS = 1e6


@dataclass(frozen=True)
class Scale:
    """Maps one column to `((number - origin) + rest) / spread`, with an entry for each group."""

    origin: Array  # A value in the middle of the group.
    spread: Array
    #: A constant has no spread to divide by. Where this is not 0, any other value lies this far
    #: off: the z-score that it would have as the group's one different row.
    step: Array
    repeated: noise.Repeated | None = None

    def apply(self, centred: Array, groups: Groups, out: Array) -> None:
        with np.errstate(over="ignore"):
            np.divide(centred, groups.repeat(self.spread), out=out)
        if self.step.any():
            step = groups.repeat(self.step)
            np.copyto(out, np.sign(centred) * step, where=step > 0)
        np.clip(out, -_LARGEST, _LARGEST, out=out)
        out[(out < _SMALLEST) & (out > -_SMALLEST)] = 0


def fit(table: Table, method: str, for_others: bool) -> tuple[list[Scale], Rows]:
    """Fit a scale to each column, and scale the rows. They are finite, and no group is empty."""
    groups, zeros = table.groups, np.zeros(len(table.groups))
    scaled = np.empty((len(table.numbers), len(table.ids)))

    def fit_column(index: int) -> Scale:
        column = table.columns[index]
        if column.is_category:
            scaled[index] = table.numbers[index]
            return Scale(zeros, zeros + 1, zeros)

        ordered = groups.sort(table.numbers[index])
        origin = zeros if method == "raw" else groups.lower_quantile(ordered, 0.5)
        centred = _centred(table, index, origin, scaled[index])
        if table.rests is None:
            ordered -= groups.repeat(origin)
        else:
            ordered = groups.sort(centred)
        np.clip(ordered, -1e307, 1e307, out=ordered)

        repeated = None
        if column.noise:
            if noise.merge(ordered, groups, origin, column.noise):
                centred[groups.argsort(centred)] = ordered
            repeated = (
                noise.Repeated.of(ordered, groups, origin, column.noise) if for_others else None
            )

        if method in ("none", "raw"):
            unit = _MICROSECONDS if column.kind in ("timestamp", "instant") else 1.0
            scale = Scale(origin, zeros + unit, zeros, repeated)
        else:
            extent = noise.extent(ordered, groups)
            spread = _spread(ordered, groups, np.where(extent > 0, extent, 1), method)
            step = (extent == 0) * np.sqrt(groups.sizes) * for_others
            scale = Scale(origin, np.where(extent > 0, spread, 1), step, repeated)
        scale.apply(centred, groups, centred)
        return scale

    return parallel.each(fit_column, range(len(scaled))), Rows(scaled.T, groups)


def apply(scales: list[Scale], table: Table) -> Rows:
    """Scale other rows, whose groups match those fitted."""
    scaled = np.empty((len(scales), len(table.ids)))

    def apply_column(index: int) -> None:
        scale = scales[index]
        centred = _centred(table, index, scale.origin, np.empty(len(table.ids)))
        if scale.repeated:
            scale.repeated.snap(centred, table.groups)
        scale.apply(centred, table.groups, scaled[index])

    parallel.each(apply_column, range(len(scales)))
    return Rows(scaled.T, table.groups)


def _centred(table: Table, index: int, origin: Array, out: Array) -> Array:
    np.subtract(table.numbers[index], table.groups.repeat(origin), out=out)
    if table.rests is not None:
        out += table.rests[index]
    return out


def _spread(ordered: Array, groups: Groups, extent: Array, method: str) -> Array:
    """Uses `ordered` up. Sums run over sorted values, so that row order cannot change a digit."""
    if method == "minmax":
        return extent
    quartile_range = groups.quantile(ordered, 0.75) - groups.quantile(ordered, 0.25)
    shares = np.divide(
        ordered, groups.repeat(extent), out=ordered
    )  # Their squares cannot overflow.
    if method == "zscore":
        shares -= groups.repeat(groups.mean(shares))
        shares *= shares
        return extent * np.sqrt(groups.sum(shares) / np.maximum(groups.sizes - 1, 1))
    mean_deviation = extent * groups.mean(np.abs(shares))
    return np.where(quartile_range > 0, quartile_range, SD_PER_MEAN_DEVIATION * mean_deviation)
