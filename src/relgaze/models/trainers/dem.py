"""Discriminative EM (thesis 4.2), guarded and accelerated."""

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Point, Problem
from relgaze.models.trainers.update import Guard, update


def discriminative_em(problem: Problem, start: Floats, monitor: Monitor) -> None:
    space, guard = problem.space, Guard(problem)
    point = problem.evaluate(start, "conditional", curvature=True)
    while monitor.proceed(point):
        point = guard.step(point, point.curvature, curvature=True)
