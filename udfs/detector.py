"""What a detector provides. The adapter does the rest of the contract.

A detector is the `DETECTOR` of a module, `udfs/FAMILY/NAME.py`. It sees only finite, scaled rows,
many groups at once, and only groups that have the rows it needs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .groups import Array, Groups, Rows
from .tolerance import TIE

#: The macro's arguments. The adapter adds `categories`, which says for each column whether its
#: values are category codes, and `ranks`: each fitted row's place in `order_by`, or None.
Options = Mapping[str, Any]
#: Named arrays, each divided among the groups.
Model = dict[str, Rows]


class Refusal(ValueError):
    """The work asked for is beyond a stated limit. The message names the option to change."""


@dataclass(frozen=True)
class Blame:
    """Why some rows stand out."""

    columns: Array  # the column that contributes most to each
    usual: Array  # what that column was expected to hold, scaled like the rows
    among: str = ""  # what "usual" refers to, if not the whole group

    @classmethod
    def largest(cls, contributions: Array, usual: Array, among: str = "") -> "Blame":
        """From two (rows, columns) arrays. Of columns that tie, the first is named."""
        columns = (contributions >= contributions.max(axis=1, keepdims=True) * (1 - TIE)).argmax(
            axis=1
        )
        return cls(columns, usual[np.arange(len(usual)), columns], among)


@dataclass(frozen=True)
class Scores:
    values: Array
    #: Explains these ascending row numbers. Only flagged rows pay for it.
    explain: Callable[[Array], Blame]
    #: The default flags, where they do not follow from a cut.
    flags: Array | None = None
    #: Each row's cluster, counted from 1 in each group; 0 for none.
    clusters: Array | None = None


@dataclass(frozen=True)
class Fit:
    model: Model
    #: Of the fitted rows, none of which is its own neighbour. With a baseline, they may be left
    #: out.
    scores: Scores | None
    cuts: Array | None = None  # each group's default threshold, unless the scores bring flags


@dataclass(frozen=True)
class Domain:
    """The values that a method can judge."""

    holds: Callable[[Array], Array]
    otherwise: str  # ends the sentence "Not judged: price ..."


@dataclass(frozen=True)
class Detector:
    #: The fewest rows with which a group could flag anything.
    needed: Callable[[Options], int]
    fit: Callable[[Rows, Options], Fit]
    #: Scores other rows, each on its own. Their groups match the model's, and none is empty.
    score: Callable[[Model, Rows, Options], Scores]
    #: A `scale` option's value, or "raw" for the values themselves.
    scale: Callable[[Options], str] = lambda options: str(options["scale"])
    domain: Callable[[Options], Domain | None] = lambda options: None


def per_group(**arrays: Array) -> Model:
    """A model of arrays that have one entry for each group."""
    return {name: Rows(each, Groups(np.arange(len(each) + 1))) for name, each in arrays.items()}


def own_units_if(option: str) -> Callable[[Options], str]:
    """A radius or bandwidth that is given is in the columns' units, unless `scale` is given."""
    return lambda options: options["scale"] or ("zscore" if options[option] is None else "none")
