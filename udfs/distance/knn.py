"""Distance to the k-th nearest neighbour (Ramaswamy, Rastogi and Shim 2000)."""

import numpy as np

from ..detector import Fit, Model, Options, Scores, fence
from ..groups import Rows
from ..neighbours.neighbourhood import Neighbourhood, needed
from ..tolerance import NEGLIGIBLE

__all__ = ["fit", "needed", "score"]


def fit(rows: Rows, options: Options) -> Fit:
    near = Neighbourhood.within(rows, options)
    scores = near.scores(near.k_distances())
    cuts = fence(scores.values, rows.groups)
    if not cuts.all():  # Nearly every row has k copies. A new row may miss them by rounding alone.
        extent = np.maximum.reduceat(
            np.abs(near.tree.points).max(axis=1), near.tree.groups.starts[:-1]
        )
        cuts = np.where(cuts > 0, cuts, NEGLIGIBLE * np.minimum(extent, 1))
    return Fit(near.model(), scores, cuts)


def score(model: Model, rows: Rows, options: Options) -> Scores:
    near = Neighbourhood.against(model, rows, options)
    return near.scores(near.k_distances())
