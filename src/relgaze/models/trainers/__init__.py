"""Trainers: each raises a `Problem`'s objective from a start, for as long as a `Monitor` says."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.models.setting_ranges import Ranges
from relgaze.models.trainers.dem import discriminative_em
from relgaze.models.trainers.ebw import discriminative_viterbi, extended_baum_welch
from relgaze.models.trainers.em import expectation_maximisation
from relgaze.models.trainers.lbfgs import lbfgs
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Problem
from relgaze.models.trainers.tm import tilted_maximisation

Trainer = Callable[[Problem, Floats, Monitor], None]

TRAINERS: dict[str, Trainer] = {
    "em": expectation_maximisation,
    "dem": discriminative_em,
    "ebw": extended_baum_welch,
    "tm": tilted_maximisation,
    "viterbi": discriminative_viterbi,
    "lbfgs": lbfgs,
}

TRAINING_RANGES: Ranges = {"max_iter": (Integral, 0, np.inf), "tol": (Real, 0, np.inf)}
PRIOR_RANGE: Ranges = {"prior_strength": (Real, 0, 1e12)}


def train(problem: Problem, trainer: str, start: Floats, max_iter: int, tol: float) -> Monitor:
    """Train with the trainer of that name, and return the finished run."""
    monitor = Monitor(problem, max_iter, tol)
    TRAINERS[trainer](problem, start, monitor)
    return monitor
