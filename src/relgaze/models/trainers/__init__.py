"""Trainers: each raises a `Problem`'s objective from a start, for as long as a `Monitor` says."""

from collections.abc import Callable

from relgaze.data.arrays import Floats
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
