"""The sentences in `outlier_reason`. sql/core/reasons.sql writes the same for SQL rules."""

import math

import numpy as np

from .table import Column

NOT_IN_BASELINE = "Not judged: its group is not in the baseline"


def far_from_usual(
    column: Column, value: tuple[float, float], usual: tuple[float, float], among: str, peers: int
) -> str:
    """Both values are pairs to be added, since a float may not hold their sums exactly."""
    gap = (value[0] - usual[0]) + (value[1] - usual[1])
    verb = "is far above" if gap > 0 else "is far below" if gap < 0 else "equals"
    own, expected = shown(column.kind, *value, gap), shown(column.kind, *usual, gap)
    usual_text = " ".join(filter(None, [expected, among]))
    return f"{column.name} {own} {verb} the usual {usual_text} among {peers:,} peers"


def rare_category(column: Column, label: str, count: int, peers: int) -> str:
    return f"{column.name} '{label}' occurs in {count:,} of {peers:,} peers"


def infinite(column: Column) -> str:
    return f"{column.name} is infinite"


def unusable(column: Column, why: str = "is missing") -> str:
    return f"Not judged: {column.name} {why}"


def too_few(needed: int, has_baseline: bool) -> str:
    group = "its group in the baseline" if has_baseline else "its group"
    return f"Not judged: {group} has fewer than {needed:,} usable rows"


def shown(kind: str, number: float, rest: float, gap: float) -> str:
    """The value `number + rest` as its column would show it, finely enough to show `gap`."""
    value = number + rest
    if kind == "date":
        return str(np.datetime64(round(value), "D"))
    if kind in ("timestamp", "instant"):
        ticks = round(value, -6) if abs(gap) >= 1e8 else int(number) + round(rest)
        moment = str(np.datetime64(int(ticks), "us")).replace("T", " ").rstrip("0").rstrip(".")
        return f"{moment} UTC" if kind == "instant" else moment
    if kind == "integer" and abs(number) >= 1e13:
        return str(int(number) + round(rest))
    # Two decimals, at least four digits, and enough to show the gap.
    ratio = max(abs(value) if abs(value) < 1e15 else 0, abs(value / gap) if gap else 0, 10)
    return f"{value:.{math.floor(math.log10(min(ratio, 1e14))) + 3}g}"
