"""Average relative density: the local outlier factor without its smoothing of short distances."""

import numpy as np

from .ratio import density_ratio

DETECTOR = density_ratio(lambda near: np.zeros(len(near.tree.points)))
