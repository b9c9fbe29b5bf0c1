"""The TM algorithm of Edwards and Lauritzen: thesis equation 4.30, with a line search."""

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.models.trainers.damped_update import MOST_HALVINGS, is_level, update
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Point, Problem

_LONGEST = 2.0**20


def tilted_maximisation(problem: Problem, start: Floats, monitor: Monitor) -> None:
    """Search along the update for Λ = 0."""
    point, length = problem.evaluate(start, "conditional"), 1.0
    while monitor.proceed(point):
        point, length = _search(problem, point, length)


def _search(problem: Problem, point: Point, length: float) -> tuple[Point, float]:
    """Double `length` while that helps, or else halve it until the step is an improvement."""

    def at(length: float) -> Point:
        undamped = np.zeros_like(point.clamped.counts)
        return problem.evaluate(update(problem.space, point, undamped, length), point.criterion)

    best = at(length)
    if best.objective > point.objective:
        while length < _LONGEST and (further := at(2 * length)).objective > best.objective:
            best, length = further, 2 * length
    while best.objective < point.objective:
        if is_level(point, best) or length < 0.5**MOST_HALVINGS:
            return point, length
        length /= 2
        best = at(length)
    return best, length
