"""The sentences in `outlier_reason`. sql/core/reasons.sql writes the same for SQL rules."""

import numpy as np

from ..groups import Array
from .table import Column

NOT_IN_BASELINE = "Not judged: its group is not in the baseline"
_VERBS = np.array(["is far below", "equals", "is far above"], object)


def far_from_usual(
    column: Column, own: tuple[Array, Array], usual: tuple[Array, Array], among: str, peers: Array
) -> list[str]:
    """Both values are pairs to be added, since a float may not hold their sums exactly."""
    gaps = (own[0] - usual[0]) + (own[1] - usual[1])
    verbs = _VERBS[np.sign(gaps).astype(int) + 1].tolist()
    name, among = column.name, f" {among} among " if among else " among "
    sizes = {size: f"{size:,}" for size in np.unique(peers).tolist()}
    values, expected = _shown(column.kind, *own, gaps), _shown(column.kind, *usual, gaps)
    return [
        f"{name} {value} {verb} the usual {other}{among}{sizes[size]} peers"
        for value, verb, other, size in zip(values, verbs, expected, peers.tolist(), strict=True)
    ]


def rare_category(column: Column, label: str, count: int, peers: int) -> str:
    return f"{column.name} '{label}' occurs in {count:,} of {peers:,} peers"


def infinite(column: Column) -> str:
    return f"{column.name} is infinite"


def unusable(column: Column, why: str = "is missing") -> str:
    return f"Not judged: {column.name} {why}"


def too_few(needed: int, has_baseline: bool) -> str:
    group = "its group in the baseline" if has_baseline else "its group"
    return f"Not judged: {group} has fewer than {needed:,} usable rows"


def _shown(kind: str, numbers: Array, rests: Array, gaps: Array) -> list[str]:
    """`numbers + rests` as their column would show them, finely enough to show the gaps."""
    values = numbers + rests
    if kind == "date":
        return np.datetime_as_string(values.round().astype("datetime64[D]")).tolist()
    if kind in ("timestamp", "instant"):
        ticks = np.where(np.abs(gaps) >= 1e8, values.round(-6), numbers + rests.round())
        moments = np.datetime_as_string(ticks.astype("datetime64[us]")).tolist()
        zone = " UTC" if kind == "instant" else ""
        return [moment.replace("T", " ").rstrip("0").rstrip(".") + zone for moment in moments]

    # Two decimals, at least four digits, and enough to show the gap.
    size = np.abs(values)
    ratios = np.maximum(size * (size < 1e15), size / np.where(gaps == 0, np.inf, np.abs(gaps)))
    digits = np.log10(np.clip(ratios, 10, 1e14)).astype(int) + 3
    shown = list(map("%.*g".__mod__, zip(digits.tolist(), values.tolist(), strict=True)))
    for row in np.flatnonzero((np.abs(numbers) >= 1e13) & (kind == "integer")):
        shown[row] = str(int(numbers[row]) + round(rests[row]))
    return shown
