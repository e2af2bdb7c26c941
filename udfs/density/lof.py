"""Local outlier factor (Breunig, Kriegel, Ng and Sander 2000).

A distance to a neighbour counts as at least that neighbour's k-distance: the paper's reachability
distance. `ratio` says how copies depart from the paper.
"""

from .ratio import density_ratio

DETECTOR = density_ratio(lambda near: near.k_distances(near.found))
