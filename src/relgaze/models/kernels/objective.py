"""MAP estimation in a conditional exponential family, from partially observed rows.

Class y scores a whole row as f_y(x) = θ_y·φ(x) + b_y. A row with observed part x_o scores

    g_y = log E exp f_y(x_o, x_u),

where the expectation over its missing part x_u is a mean over draws. The estimate minimises the
sum of the rows' losses on g, plus |θ|² / 2σ².
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from relgaze.data.arrays import Floats, Ints
from relgaze.models.exported.linear import Linear

_MOST_ITERATIONS = 1000


class Loss(NamedTuple):
    """A row's loss: τ log Σ_y exp((g_y + margin · [y is not its label]) / τ) − g_label.

    With no margin and a temperature τ of 1, it is −log p(label | x_o). With a margin of 1, it
    exceeds the hinge max(0, 1 − g_label + the best other g) by at most τ log(classes).
    """

    margin: float
    temperature: float


LOG_LOSS = Loss(margin=0.0, temperature=1.0)
HINGE = Loss(margin=1.0, temperature=0.03)


class Examples(NamedTuple):
    """Rows with equally many draws: `features` (draws, rows, features), and `labels` (rows,)."""

    features: Floats
    labels: Ints


class KernelWeights(NamedTuple):
    """A kernel machine's weights θ and intercepts b, and whether the optimiser converged."""

    linear: Linear
    converged: bool


def log_mean_exp(values: Floats) -> tuple[Floats, Floats]:
    """Return the log of the mean of exp over the first axis, and its gradient, the softmax."""
    top = values.max(axis=0)
    terms = np.exp(values - top)
    total = terms.sum(axis=0)
    return top + np.log(total / len(values)), terms / total


def total_loss(parameters: Floats, examples: Examples, loss: Loss) -> tuple[float, Floats]:
    """Return the summed loss and its gradient.

    `parameters` is (classes, features + 1), with b last.
    """
    n_draws, n_rows, n_features = examples.features.shape
    n_classes = len(parameters)
    features = examples.features.reshape(-1, n_features)
    of_draws = (parameters[:, :-1] @ features.T).reshape(n_classes, n_draws, n_rows)
    scores, draw_shares = log_mean_exp(of_draws.swapaxes(0, 1))
    scores += parameters[:, -1:]
    is_label = examples.labels == np.arange(n_classes)[:, None]
    rival, class_shares = log_mean_exp((scores + loss.margin * ~is_label) / loss.temperature)
    value = loss.temperature * (rival + np.log(n_classes)).sum() - scores[is_label].sum()
    by_score = class_shares - is_label
    by_draw = (by_score * draw_shares).swapaxes(0, 1).reshape(n_classes, -1)
    return value, np.column_stack([by_draw @ features, by_score.sum(axis=1)])


def estimate(
    groups: Sequence[Examples],
    loss: Loss,
    prior_variance: float,
    start: Linear,
    tolerance: float = 1e-7,
) -> KernelWeights:
    """Descend from `start` by L-BFGS, until a step gains under `tolerance` of the objective.

    The objective is convex if every row has one draw. Otherwise the minimum may be local.
    """
    n_classes, n_features = start.weights.shape
    precisions = np.append(np.full(n_features, 1 / prior_variance), 0)
    # The features' scales span orders of magnitude, so search where the Hessian is nearly round.
    means = np.vstack([group.features.mean(axis=0) for group in groups])
    means = np.column_stack([means, np.ones(len(means))])
    root = np.linalg.cholesky(means.T @ means / n_classes + np.diag(precisions))
    inverse = solve_triangular(root, np.eye(len(root)), lower=True)

    def objective(point: Floats) -> tuple[float, Floats]:
        parameters = point.reshape(n_classes, -1) @ inverse
        gradient = parameters * precisions
        value = np.sum(gradient * parameters) / 2
        for group in groups:
            of_group, by_parameter = total_loss(parameters, group, loss)
            value, gradient = value + of_group, gradient + by_parameter
        return value, (gradient @ inverse.T).ravel()

    result = minimize(
        objective,
        (np.column_stack([start.weights, start.intercepts]) @ root).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"ftol": tolerance, "maxiter": _MOST_ITERATIONS},
    )
    parameters = result.x.reshape(n_classes, -1) @ inverse
    return KernelWeights(Linear(parameters[:, :-1], parameters[:, -1]), bool(result.success))
