"""Extended Baum-Welch, over all paths or over the best ones (thesis 4.2.2)."""

from relgaze.data.arrays import Floats
from relgaze.models.trainers.damped_update import Guard
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Criterion, Problem


def extended_baum_welch(problem: Problem, start: Floats, monitor: Monitor) -> None:
    """Update by speech recognition's rule of thumb, B = 2 n_F. It diverges unless guarded."""
    _train(problem, start, monitor, "conditional")


def discriminative_viterbi(problem: Problem, start: Floats, monitor: Monitor) -> None:
    """Train by extended Baum-Welch, as if each class had only its best path.

    That objective has a kink wherever a best path changes, and a run may stall at one.
    """
    _train(problem, start, monitor, "best_path")


def _train(problem: Problem, start: Floats, monitor: Monitor, criterion: Criterion) -> None:
    guard = Guard(problem)
    point = problem.evaluate(start, criterion)
    while monitor.proceed(point):
        point = guard.step(point, damping=point.free.counts)
