"""The update that the EM-like trainers of conditional likelihood share (thesis 4.2.1, 4.2.2).

With statistics S and counts n, clamped to the true class (C) and free over all classes (F):

    m' = (S_C - S_F + B m) / (n_C - n_F + B),    B = n_F + Λ

That is a step from m along the natural gradient, divided by n_C + Λ. The trainers differ in Λ.
"""

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.models.parameters import ParameterSpace
from relgaze.models.trainers.problem import Point, Problem

MOST_HALVINGS = 40
_ROUNDING = 1e-13


def update(space: ParameterSpace, point: Point, damping: Floats, length: float = 1.0) -> Floats:
    """Return the updated means m' for Λ = `damping`, which has a value for each distribution.

    The step is scaled by `length`.

    Λ is raised for any distribution that would go over half way to the edge of its family, such
    as a variance or a probability of zero.
    """
    divisors = np.maximum(point.clamped.counts + damping, _ROUNDING)
    step = length * point.natural_gradient(space) / divisors[space.owners]
    for _ in range(MOST_HALVINGS):
        valid = space.is_valid(point.parameters + 2 * step)
        if valid.all():
            break
        step[~valid[space.owners]] /= 2
    else:
        step[~valid[space.owners]] = 0
    return space.project(point.parameters + step)


def is_level(point: Point, other: Point) -> bool:
    """Tell whether two objectives differ only by rounding, so that a shorter step cannot help."""
    return abs(point.objective - other.objective) <= _ROUNDING * max(abs(point.objective), 1)


class Guard:
    """Makes updates that never lower the objective, by halving the step until it does not."""

    # After a success the step grows back, slowly enough that few passes are wasted.
    _RECOVERY = 1.1

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.length = 1.0

    def step(self, point: Point, damping: Floats, curvature: bool = False) -> Point:
        """Return a point at least as good, or `point` itself if there is none along the update."""
        while True:
            parameters = update(self._problem.space, point, damping, self.length)
            candidate = self._problem.evaluate(parameters, point.criterion, curvature)
            if candidate.objective >= point.objective:
                self.length = min(self.length * self._RECOVERY, 1.0)
                return candidate
            if is_level(point, candidate) or self.length < 0.5**MOST_HALVINGS:
                return point
            self.length /= 2
