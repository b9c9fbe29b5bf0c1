"""Automatic relevance determination for multinomial logistic regression.

A feature's weights for all classes share a normal prior with a precision of its own, which is set
to maximise the Laplace approximation of the evidence (MacKay's updates). scikit-learn's
`ARDRegression` would treat the classes as numbers on a line.
"""

import numpy as np
from scipy.linalg import helmert
from scipy.special import log_softmax, softmax

from relgaze.data.arrays import Floats, Ints

# A prior this narrow has switched its feature off.
_PRUNED = 1e5
# The intercept's precision, and the least of any, which keeps separable classes' weights finite.
_VAGUE = 0.01
_MOST_ROUNDS, _MOST_HALVINGS = 300, 30
_TOLERANCE = 1e-4


def ard_relevance(x: Floats, labels: Ints) -> Floats:
    """Return the prior standard deviation of each feature's weights, or 0 if it is pruned.

    The shape is (features,).

    Args:
        x: (rows, features), standardised. The result is in log odds for a standard deviation.
        labels: (rows,). Numbers of at least two classes, whose order does not matter.
    """
    classes, labels = np.unique(labels, return_inverse=True)
    # Only differences between classes' scores matter. In this basis no class is the reference,
    # and the difference between any two has the prior's variance.
    contrasts = helmert(len(classes)) / np.sqrt(2)
    design = np.column_stack([np.ones(len(x)), x])
    precisions = np.r_[_VAGUE, np.ones(x.shape[1])]
    weights = np.zeros((len(contrasts), design.shape[1]))
    for _ in range(_MOST_ROUNDS):
        kept = precisions < _PRUNED
        weights[:, kept], variances = _newton_step(
            design[:, kept], labels, contrasts, weights[:, kept], precisions[kept]
        )
        # How many of a feature's weights the data determine, over their squared length.
        determined = (1 - precisions[kept] * variances).sum(axis=0)
        squares = (weights[:, kept] ** 2).sum(axis=0)
        updated = precisions.copy()
        updated[kept] = np.maximum(determined, 1e-12) / np.maximum(squares, 1e-24)
        updated = np.r_[_VAGUE, updated[1:].clip(_VAGUE, _PRUNED)]
        change = np.abs(updated**-0.5 - precisions**-0.5).max()
        precisions = updated
        if change < _TOLERANCE:
            break
    return np.where(precisions < _PRUNED, precisions**-0.5, 0)[1:]


def _newton_step(
    design: Floats, labels: Ints, contrasts: Floats, weights: Floats, precisions: Floats
) -> tuple[Floats, Floats]:
    """Return weights nearer the posterior's mode, and their variances.

    Both are (contrasts, columns).
    """

    def log_posterior(trial: Floats) -> float:
        log_p = log_softmax(design @ trial.T @ contrasts, axis=1)
        return float(
            log_p[np.arange(len(labels)), labels].sum() - (precisions * trial**2).sum() / 2
        )

    p = softmax(design @ weights.T @ contrasts, axis=1)
    expected = p @ contrasts.T
    gradient = (contrasts.T[labels] - expected).T @ design - precisions * weights
    blocks = [
        [
            design.T * (p @ (one * other) - expected[:, i] * expected[:, j]) @ design
            for j, other in enumerate(contrasts)
        ]
        for i, one in enumerate(contrasts)
    ]
    covariance = np.linalg.inv(np.block(blocks) + np.diag(np.tile(precisions, len(contrasts))))
    step = (covariance @ gradient.ravel()).reshape(weights.shape)
    start = log_posterior(weights)
    for _ in range(_MOST_HALVINGS):
        if log_posterior(weights + step) >= start - 1e-9:
            break
        step /= 2
    return weights + step, np.diag(covariance).reshape(weights.shape)
