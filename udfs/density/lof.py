"""Local outlier factor (Breunig, Kriegel, Ng and Sander 2000).

One departure: the paper's density is infinite at a stack, a row with more than k copies. Here a
stack's copies count as spread evenly out to the nearest different row, and themselves score 1.
"""

import numpy as np

from ..detector import Fit, Model, Options, Scores, fence
from ..groups import Rows
from ..neighbours.neighbourhood import Neighbourhood, needed

__all__ = ["fit", "needed", "score"]


def fit(rows: Rows, options: Options) -> Fit:
    near = Neighbourhood.within(rows, options)
    k_distance = near.k_distances(near.found)
    reach = near.mean_distance(at_least=k_distance)

    stacks = np.flatnonzero(near.is_stack)
    k = near.k[near.tree.groups.owners(stacks)]
    reach[stacks] = near.found.radii[stacks] * k / (near.tree.weights[stacks] + 1)

    density = 1 / reach
    factor = near.mean_of(density)
    factor[stacks], reach[stacks] = 1, 1
    scores = near.scores(factor * reach)
    model = near.model(k_distance=k_distance, density=density)
    return Fit(model, scores, fence(scores.values, rows.groups))


def score(model: Model, rows: Rows, options: Options) -> Scores:
    near = Neighbourhood.against(model, rows, options)
    reach = near.mean_distance(at_least=near.restore(model, "k_distance"))
    factor = near.mean_of(near.restore(model, "density")) * reach

    # In a constant baseline, the nearest different row is the very row being scored.
    groups = near.tree.groups
    against_constant = (groups.sum(near.tree.weights) + 1) / near.k
    repeat = near.queries.groups.repeat
    factor = np.where(repeat(groups.sizes == 1), repeat(against_constant), factor)
    return near.scores(np.where(reach == 0, 1.0, factor))
