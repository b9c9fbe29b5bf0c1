"""Discriminative EM for logistic regression (thesis 4.2.4).

The plain update is the thesis's: each class's weights move by their gradient over a number Λ,
which is Σ γ(1 - γ) |x|² under the local bound and Σ |x|² under the global one, plus the prior's
precision. Being the trace of a matrix, Λ is set by the widest direction in the data, and the update
crawls along the others.

The accelerated update keeps the matrices. A row adds (diag γ - γ γᵀ) ⊗ x xᵀ to the curvature, and
the first factor is at most 2 diag γ(1 - γ) here (Gershgorin), and I / 2 anywhere (Böhning). The
latest steps correct that bound by the secant rule, as in `trainers.dem`.
"""

from collections import deque
from collections.abc import Iterator
from typing import cast

import numpy as np
from scipy.optimize import LbfgsInvHessProduct

from relgaze.data.arrays import Floats
from relgaze.models.density.logistic_objective import LogisticObjective, inverse_root
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Point, Problem

BOUNDS = ("local", "global")

_STEPS_REMEMBERED = 50
_CORRECTED_LENGTHS = 0.3 ** np.arange(6)
_PLAIN_LENGTHS = 0.5 ** np.arange(40)


def logistic_dem(
    objective: LogisticObjective, bound: str, accelerate: bool, max_iter: int, tol: float
) -> Monitor:
    """Raise the objective from the origin. It never falls.

    A cautious bound gains little at each step while still far from the optimum. So the run has
    converged only once Newton's estimate of all that is left is under `tol` for each row.
    """
    # A monitor reads only a problem's size and passes. With no tolerance it leaves stopping to us.
    monitor = Monitor(cast("Problem", objective), max_iter, tol=0)
    updates = _Updates(objective, bound, accelerate)
    least_gain = tol * objective.n_examples
    point = objective.evaluate(objective.origin())
    while monitor.proceed(point):
        previous = point
        candidates = (objective.evaluate(previous.parameters + m) for m in updates.moves(previous))
        point = next((c for c in candidates if c.objective > previous.objective), previous)
        if point.objective - previous.objective <= least_gain:
            if _gain_left(objective, point) <= least_gain:
                monitor.stop_reason = "converged"
            elif point is previous:
                monitor.stop_reason = "stalled"
        updates.remember(previous, point)
    return monitor


def _gain_left(objective: LogisticObjective, point: Point) -> float:
    factor = objective.laplace_factor(point.parameters)
    return float((np.tensordot(objective.gradient(point), factor) ** 2).sum() / 2)


class _Updates:
    """Proposes the moves of discriminative EM.

    `roots` are (classes, 1 + features, 1 + features): each an L for which L Lᵀ inverts Λ.
    """

    def __init__(self, objective: LogisticObjective, bound: str, accelerate: bool) -> None:
        self._objective, self._is_global, self._accelerate = (
            objective,
            bound == "global",
            accelerate,
        )
        self._pairs: deque[Floats] = deque(maxlen=_STEPS_REMEMBERED if accelerate else 0)
        self._squared_norms = (objective.design**2).sum(axis=1)
        self._global_bound = objective.scatter(np.full(objective.n_examples, 1 / 2))

    def moves(self, point: Point) -> Iterator[Floats]:
        """Yield ever more cautious moves from `point`, for as long as they are asked for."""
        gradient = self._objective.gradient(point)
        if not self._accelerate:
            move = gradient / self._traces(point)
        else:
            if self._pairs:
                move = self._corrected(gradient, self._roots(point))
                yield from _shortened(move, _CORRECTED_LENGTHS)
                self._pairs.clear()
            move = self._corrected(gradient, self._roots(point))
        # The local bound holds only nearby, so its step can overshoot.
        yield from _shortened(move, _PLAIN_LENGTHS)

    def remember(self, previous: Point, point: Point) -> None:
        step = point.parameters - previous.parameters
        fall = self._objective.gradient(previous) - self._objective.gradient(point)
        if (step * fall).sum() > 0:
            self._pairs.append(np.array([step, fall]))

    def _traces(self, point: Point) -> Floats:
        """Return the thesis's Λ: (classes, 1) under the local bound, and (1,) under the global."""
        spreads = np.ones(len(self._squared_norms)) if self._is_global else point.curvature
        return np.asarray(spreads) @ self._squared_norms[:, None] + self._objective.precisions.max()

    def _roots(self, point: Point) -> Floats:
        prior = np.diag(self._objective.precisions)
        if not self._is_global:
            bounds = (self._objective.scatter(2 * spread) for spread in np.asarray(point.curvature))
            return np.array([inverse_root(bound + prior) for bound in bounds])
        share = 1.0
        if self._pairs:
            # Once rows are well classified, the data bend the objective far less than they could.
            step, fall = self._pairs[-1]
            bend = ((fall - step @ prior) * step).sum()
            most = (step @ self._global_bound * step).sum()
            share = bend / most if 0 < bend < most else 1.0
        return np.array([inverse_root(share * self._global_bound + prior)] * len(point.parameters))

    def _corrected(self, gradient: Floats, roots: Floats) -> Floats:
        """Return the gradient over Λ, as the remembered steps correct it."""
        transposed = roots.transpose(0, 2, 1)
        # In these units, Λ is the identity.
        slope = transposed @ gradient[:, :, None]
        if self._pairs:
            steps, falls = np.moveaxis(np.array(self._pairs), 0, -1)
            steps = np.linalg.solve(roots, steps).reshape(slope.size, -1).T
            falls = (transposed @ falls).reshape(slope.size, -1).T
            slope = LbfgsInvHessProduct(steps, falls).matvec(slope.ravel()).reshape(slope.shape)
        return (roots @ slope)[:, :, 0]


def _shortened(move: Floats, lengths: Floats) -> Iterator[Floats]:
    # What all classes share changes no probability, and only costs prior.
    return (length * (move - move.mean(axis=0)) for length in lengths)
