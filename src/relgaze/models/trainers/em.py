"""Expectation-maximisation (Baum-Welch) for the joint likelihood."""

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Problem

# Below this count a distribution is unused, and the ratio of its statistics is only noise.
_LEAST_COUNT = 1e-30


def expectation_maximisation(problem: Problem, start: Floats, monitor: Monitor) -> None:
    """Set each distribution to the mean of the statistics that it is expected to explain."""
    space = problem.space
    point = problem.evaluate(start, "joint")
    while monitor.proceed(point):
        counts = point.clamped.counts[space.owners]
        means = np.divide(
            point.clamped.sums, counts, out=point.parameters.copy(), where=counts > _LEAST_COUNT
        )
        point = problem.evaluate(space.project(means), "joint")
