"""Novelty detection with the one-class support vector machine.

It is the exponential family p(x) ∝ exp⟨φ(x), θ⟩, fitted with a normal prior and with no reward for
a density above p₀ (Vishwanathan's slides on classification and novelty detection).
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.svm import OneClassSVM

from relgaze.data.arrays import Floats

# The model learns from rows within this many deviations in every column. Learning from all, it
# would draw its boundary around any cluster of like faults.
_ORDINARY = 3.0
_OUTSIDE_SHARE = 0.1
_KERNEL_WIDTH = 4.0
# Training is quadratic, and more rows than these hardly move so smooth a boundary.
_MOST_LEARNED = 2000


def novelty(deviations: Floats) -> Floats:
    """Measure how far each row lies beyond the ordinary ones, in deviations. Among them it is 0.

    With f(x) = Σ αᵢ exp(-|x - xᵢ|² / 2w²) and the boundary f = rho, this is w √(2 log(rho / f)).
    Unlike f, which is 0 for all that are far out, it keeps them in order.

    Args:
        deviations: (rows, measures), robustly centred and scaled. NaN counts as 0.
    """
    points = np.nan_to_num(deviations)
    ordinary = points[np.abs(points).max(axis=1, initial=0) <= _ORDINARY]
    if len(ordinary) > _MOST_LEARNED:
        ordinary = np.random.default_rng(0).choice(ordinary, _MOST_LEARNED, replace=False)
    # The centre is ordinary by definition, even if no row is.
    ordinary = np.vstack([ordinary, np.zeros(points.shape[1])])
    gamma = 1 / (2 * _KERNEL_WIDTH**2)
    model = OneClassSVM(nu=_OUTSIDE_SHARE, gamma=gamma).fit(ordinary)
    exponents = -gamma * cdist(points, model.support_vectors_, "sqeuclidean")
    log_f = logsumexp(exponents + np.log(model.dual_coef_), axis=1)
    return np.sqrt(np.maximum(np.log(model.offset_[0]) - log_f, 0) / gamma)
