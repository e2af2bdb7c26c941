"""What a detector provides. The adapter does the rest of the contract.

A detector is a module, `udfs/FAMILY/NAME.py`, with the functions of `Detector`. It sees only
finite, scaled rows, many groups at once, and only groups that have the rows it needs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .groups import Array, Groups, Rows

Options = Mapping[str, Any]
#: Named arrays, each divided among the groups.
Model = dict[str, Rows]


@dataclass(frozen=True)
class Blame:
    """Why some rows stand out."""

    columns: Array  # the column that contributes most to each
    usual: Array  # what that column was expected to hold, scaled like the rows
    among: str = ""  # what "usual" refers to, if not the whole group


@dataclass(frozen=True)
class Scores:
    values: Array
    #: Explains these ascending row numbers. Only flagged rows pay for it.
    explain: Callable[[Array], Blame]


@dataclass(frozen=True)
class Fit:
    model: Model
    scores: Scores  # of the fitted rows, none of which is its own neighbour
    cuts: Array  # each group's default threshold


class Detector(Protocol):
    def needed(self, options: Options) -> int:
        """The fewest rows with which a group could flag anything."""

    def fit(self, rows: Rows, options: Options) -> Fit: ...

    def score(self, model: Model, rows: Rows, options: Options) -> Scores:
        """Score other rows, each on its own. Their groups match the model's, and may be empty."""


def fence(scores: Array, groups: Groups) -> Array:
    """A cut for positive scores with a long right tail, as distances and their ratios have.

    Tukey's quartile fence flags several percent of a Gaussian cloud's neighbour distances, so
    this one measures the tail further out. It bears up to a tenth of the rows being outliers.
    Twice the median keeps it off the edges of data that is as regular as a grid.
    """
    ordered = groups.sort(scores)
    median, high = groups.lower_quantile(ordered, 0.5), groups.lower_quantile(ordered, 0.9)
    return np.maximum(high + 6 * (high - median), 2 * median)
