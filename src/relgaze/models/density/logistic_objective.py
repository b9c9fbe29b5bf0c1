"""Logistic regression's log posterior, with its gradient and its curvature (thesis 4.2.4)."""

import numpy as np
from scipy.linalg import helmert

from relgaze.data.arrays import Floats, Ints
from relgaze.models.parameters import Statistics
from relgaze.models.trainers.problem import Point

# Of a matrix with a unit diagonal. A smaller eigenvalue is rounding.
_LEAST_EIGENVALUE = 1e-13
_ROUNDING = 1e-14


class LogisticObjective:
    """The objective Σ log p(c | x) - |weights|² / 2C of logistic regression, as in scikit-learn.

    Intercepts have a flat prior.

    Parameters are (classes, 1 + features), the intercept first, and sum to zero over the classes.
    The features are centred and turned to their principal axes. That changes neither the optimum
    nor the prior, and keeps rounding in large collinear features from swamping the prior.

    Attributes:
        design: (rows, 1 + features).
        precisions: (1 + features,). The prior's, for each class.
        passes: over the data so far.
    """

    def __init__(self, rows: Floats, labels: Ints, variance: float) -> None:
        self.n_examples, n_features = rows.shape
        self.n_classes, self.passes = int(labels.max()) + 1, 0
        # The mean of a constant can miss it by rounding.
        self._varies = np.ptp(rows, axis=0) > 0
        self._centre = np.where(self._varies, rows.mean(axis=0), rows[0])
        centred = rows - self._centre
        self._axes = np.linalg.svd(centred, full_matrices=len(rows) < n_features)[2]
        turned = centred @ self._axes.T
        # Where collinear features cancel, a wide prior would let the weights fit the rounding.
        rounding = _ROUNDING * np.abs(centred).max(axis=0) @ np.abs(self._axes.T)
        turned[:, np.abs(turned).max(axis=0) <= rounding] = 0
        self.design = np.asfortranarray(np.c_[np.ones(len(rows)), turned])
        # With two classes the prior is on the difference of their weights, which is twice either.
        precision = (2 if self.n_classes == 2 else 1) / variance
        self.precisions: Floats = np.r_[0, np.full(n_features, precision)]
        self._targets = np.eye(self.n_classes)[:, labels]
        self._clamped = Statistics(self._targets @ self.design, self._targets.sum(axis=1))

    def origin(self) -> Floats:
        """Return the parameters that make all classes equally likely."""
        return np.zeros((self.n_classes, len(self.precisions)))

    def evaluate(self, parameters: Floats) -> Point:
        """Evaluate the objective in one pass.

        The point's `curvature` is γ(1 - γ), of shape (classes, rows).
        """
        log_likelihood, gamma = self._pass(parameters)
        objective = log_likelihood - (self.precisions * parameters**2).sum() / 2
        free = Statistics(gamma @ self.design, gamma.sum(axis=1))
        spread = gamma * (1 - gamma)
        return Point(
            parameters, "conditional", log_likelihood, objective, self._clamped, free, spread
        )

    def gradient(self, point: Point) -> Floats:
        """Return the objective's gradient, shaped like the parameters."""
        return point.clamped.sums - point.free.sums - self.precisions * point.parameters

    def scatter(self, weights: Floats) -> Floats:
        """Return Σ weight x xᵀ for (rows,) weights, with shape (1 + features, 1 + features)."""
        return (self.design.T * weights) @ self.design

    def laplace_factor(self, parameters: Floats) -> Floats:
        """Return L, where L Lᵀ inverts minus the Hessian.

        Its shape is (classes, 1 + features, free dimensions).
        """
        gamma, contrasts = self._pass(parameters)[1], helmert(self.n_classes)
        deviations = contrasts[:, :, None] - (contrasts @ gamma)[:, None, :]
        hessian = np.block(
            [[self.scatter((gamma * a * b).sum(axis=0)) for b in deviations] for a in deviations]
        )
        root = inverse_root(hessian + np.diag(np.tile(self.precisions, len(contrasts))))
        return np.tensordot(contrasts.T, root.reshape(len(contrasts), -1, len(root)), 1)

    def coefficients(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return weights and intercepts for the features as given. Leading axes are kept.

        As in scikit-learn, two classes have one row between them: the log odds of the second.
        A constant feature is left out, and has the weight 0.
        """
        if self.n_classes == 2:
            parameters = np.diff(parameters, axis=-2)
        weights = parameters[..., 1:] @ self._axes * self._varies
        return weights, parameters[..., 0] - weights @ self._centre

    def _pass(self, parameters: Floats) -> tuple[float, Floats]:
        """Return the log likelihood, and γ = p(class | row), of shape (classes, rows)."""
        self.passes += 1
        scores = parameters @ self.design.T
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        return float((self._targets * scores).sum() - np.log(totals).sum()), odds / totals


def inverse_root(matrix: Floats) -> Floats:
    """Return L, where L Lᵀ inverts a positive semidefinite matrix with rows on any scales."""
    scales = np.sqrt(matrix.diagonal().clip(1e-100))
    values, vectors = np.linalg.eigh(matrix / scales / scales[:, None])
    return vectors / np.sqrt(values.clip(_LEAST_EIGENVALUE)) / scales[:, None]
