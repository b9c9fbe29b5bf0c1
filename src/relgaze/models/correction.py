"""A linear correction of log probabilities, shrunk toward no change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from relgaze.data.arrays import Floats, Ints

_MOST_STEPS = 500


class Correction(NamedTuple):
    """Adds `features @ weights + intercepts` to log probabilities.

    Attributes:
        weights: (features, classes).
        intercepts: (classes,).
    """

    weights: Floats
    intercepts: Floats

    def scores(self, features: Floats) -> Floats:
        """(rows, classes), from (rows, features)."""
        return features @ self.weights + self.intercepts


def fit_correction(
    base: Floats, features: Floats, labels: Ints, penalty: float, row_weight: float = 1.0
) -> Correction:
    """Multinomial logistic regression with an offset, which scikit-learn does not offer.

    Args:
        base: (rows, classes). Log probabilities, up to a constant in each row.
        features: (rows, features), standardised.
        penalty: the precision of a Gaussian prior at 0 on each weight. An intercept's is 1.
        row_weight: below 1 where several rows repeat one observation.
    """
    # Classes run down the rows, so that sums over them are of whole rows, which is far faster.
    design = np.vstack([features.T, np.ones(len(features))])
    precisions = np.append(np.full(features.shape[1], penalty), 1.0)
    # In coordinates where the curvature is about 1, correlated features take few steps.
    curvature = row_weight / 4 * design @ design.T + np.diag(precisions)
    basis = np.linalg.inv(np.linalg.cholesky(curvature))
    offsets = np.ascontiguousarray(base.T)
    truth = np.arange(len(offsets))[:, None] == labels

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(offsets), -1) @ basis
        scores = offsets + weights @ design
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        misfit = np.log(totals).sum() - (scores * truth).sum()
        gradient = row_weight * (odds / totals - truth) @ design.T + precisions * weights
        value = row_weight * misfit + (precisions * weights**2).sum() / 2
        return value, (gradient @ basis.T).ravel()

    start = np.zeros(len(offsets) * len(design))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_STEPS})
    weights = (best.x.reshape(len(offsets), -1) @ basis).T
    return Correction(weights[:-1], weights[-1])


def class_map(old: Sequence[str], new: Sequence[str]) -> Floats:
    """(old, new). 1 where a model's class counts toward one of a lab's.

    A class keeps its name. Where the lab has no C, the correct answer counts as relevant.
    """
    names = ["R" if name == "C" and "C" not in new else name for name in old]
    return (np.array(names)[:, None] == np.array(new)).astype(np.float64)
