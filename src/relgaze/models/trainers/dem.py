"""Discriminative EM (thesis 4.2), guarded and accelerated.

DEM's bound has the curvature (n_C + Λ) times the Fisher information, where Λ is computed from
the data. Being a bound, it is cautious, and plain updates crawl along ridges. So the latest
steps correct it by the secant rule, as in quasi-Newton acceleration of EM. When the corrected
step fails, the plain update is made instead.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.blas import dtrsv

from relgaze.data.arrays import Floats
from relgaze.models.parameters import ParameterSpace
from relgaze.models.trainers.damped_update import Guard
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Point, Problem

_STEPS_REMEMBERED = 20
_TRIAL_LENGTHS = (1.0, 0.3, 0.1)
# In standard deviations, or in the log of a variance, a rate or a probability.
_LONGEST_MOVE = 3.0
# Λ changes slowly and triples the cost of a pass, so it is kept for a while (thesis 4.2.3).
_CURVATURE_EVERY = 5


def discriminative_em(problem: Problem, start: Floats, monitor: Monitor) -> None:
    """Raise the conditional likelihood. The objective never falls."""
    guard = Guard(problem)
    point = problem.evaluate(start, "conditional", curvature=True)
    secants = _Secants(problem.space, point)
    while monitor.proceed(point):
        if point.curvature is not None:
            curvature = point.curvature
        renew = monitor.iteration % _CURVATURE_EVERY == 0
        for parameters in secants.proposals(point, curvature):
            candidate = problem.evaluate(parameters, "conditional", renew)
            if candidate.objective > point.objective:
                point = candidate
                break
        else:
            secants.forget()
            point = guard.step(point, curvature, renew)
        secants.advance(point)


class _Secants:
    """The latest steps, and the fall in the gradient over each, in unconstrained coordinates."""

    def __init__(self, space: ParameterSpace, point: Point) -> None:
        self._space, self._lowest = space, space.bounds()[0]
        self._pairs: Floats = np.empty((2, 0, len(self._lowest)))
        self._coordinates, self._gradient = self._locate(point)

    def _locate(self, point: Point) -> tuple[Floats, Floats]:
        return self._space.unconstrain(point.parameters), point.gradient(self._space)

    def advance(self, point: Point) -> None:
        coordinates, gradient = self._locate(point)
        pair = [[coordinates - self._coordinates], [self._gradient - gradient]]
        self._pairs = np.concatenate([self._pairs[:, 1 - _STEPS_REMEMBERED :], pair], axis=1)
        self._coordinates, self._gradient = coordinates, gradient

    def forget(self) -> None:
        self._pairs = self._pairs[:, :0]

    def proposals(self, point: Point, curvature: Floats) -> Iterator[Floats]:
        """Propose the corrected step from `point`, then shorter ones, if a maximum lies ahead."""
        if not self._pairs.size:
            return
        # A parameter that presses against its floor stays there.
        free = (self._coordinates > self._lowest + 1e-6) | (self._gradient > 0)
        counts = np.maximum(point.clamped.counts + curvature, 1e-12)[self._space.owners]
        # In these units, DEM's bound has the identity as its Hessian.
        unit = (counts * self._space.information(point.parameters))[free] ** -0.5

        steps, falls = self._pairs.compress(free, axis=2)
        steps, falls = steps / unit, falls * unit
        bends, sizes = np.einsum("pk,pk->p", steps, falls), np.einsum("pk,pk->p", falls, falls)
        concave = bends > 1e-12 * sizes + 1e-14
        if not concave.any():
            return
        # The bound gives the Hessian's shape, and the latest step its overall size.
        stretch = np.sqrt(bends[concave][-1] / sizes[concave][-1])
        pairs, unit = (steps[concave] / stretch, falls[concave] * stretch), stretch * unit

        move = np.zeros(len(free))
        move[free] = unit * _corrected(unit * self._gradient[free], *pairs)
        move /= max(np.abs(move).max() / _LONGEST_MOVE, 1)
        for length in _TRIAL_LENGTHS:
            yield self._space.constrain(self._coordinates + length * move)


def _corrected(gradient: Floats, steps: Floats, falls: Floats) -> Floats:
    """Multiply by L-BFGS's inverse Hessian, from (pairs, parameters) `steps` and `falls`.

    This is the compact form of Byrd, Nocedal and Schnabel (1994), which needs no loop.
    """
    bends = steps @ falls.T
    back = dtrsv(bends, steps @ gradient)
    rest = gradient - back @ falls
    product: Floats = rest + dtrsv(bends, bends.diagonal() * back - falls @ rest, trans=1) @ steps
    return product
