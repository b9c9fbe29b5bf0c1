"""An HMM for each condition, whose states all descend from one set that the conditions share.

The shared HMM is fitted to all trials by maximum likelihood. Each condition's starts as a copy, and
a prior holds it near. So state 2 is the same state in every condition.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.models.families import choose_terms
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import HMMLikelihood, TrainingProblem
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.starting_points import pooled_parameters
from relgaze.models.hmm.structure import HMMParameters, Structure
from relgaze.models.states.emissions import FAMILIES
from relgaze.models.trainers import TRAINERS
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import ConjugatePrior, Point

# Trackers give durations in whole samples, and no state should settle on one such value.
_VARIANCE_FLOOR = 0.1
# In pseudo-observations. The first only keeps a held-out trial from being impossible.
_SMOOTHING, _TIE_TO_SHARED = 0.1, 30.0
_RANDOM_STARTS = 20
# The iterations of each round, and how many of the best starts go on from it.
_ROUNDS = ((12, 6), (25, 2), (300, 1))
_MOST_ITERATIONS, _TOLERANCE = 200, 1e-3


class Passages(NamedTuple):
    """The expected counts of starts in each state, and of moves between states.

    They are (conditions, states) and (conditions, states, states + 1), with the end last.
    """

    starts: Floats
    moves: Floats


@dataclass(frozen=True, eq=False)
class ConditionHMMs:
    """A fitted HMM for each condition. `conditions` are (trials,) numbers from 0 throughout."""

    structure: Structure
    parameters: Floats

    @property
    def n_states(self) -> int:
        return self.structure.topology.n_states

    def log_joint(self, trials: Observations) -> Floats:
        """Return log p(condition, trial), with shape (trials, conditions)."""
        return HMMLikelihood(self.structure, self._encode(trials)).log_joint(self.parameters)

    def posteriors(self, trials: Observations, conditions: Ints) -> Floats:
        """Return p(state | trial, its condition), with shape (fixations, states)."""
        of_all = HMMLikelihood(self.structure, self._encode(trials)).state_posteriors(
            self.parameters
        )
        return of_all[np.arange(len(of_all)), conditions.repeat(trials.lengths)]

    def passages(self, trials: Observations, conditions: Ints) -> Passages:
        """Count how often these trials begin in each state, and go from each to each."""
        problem = self._problem(self._encode(trials), conditions, 0)
        counts = self.structure.unflatten(problem.evaluate(self.parameters, "joint").clamped.sums)
        return Passages(counts.starts, counts.moves)

    def by_condition(self, trials: Observations, conditions: Ints, trainer: str) -> "ConditionHMMs":
        """Train each condition's HMM from the shared one by "em" (joint) or "dem" (conditional)."""
        shares = np.bincount(conditions) / len(conditions)
        if len(shares) == 1:
            return self
        _, starts, moves, emitted = self.structure.unflatten(self.parameters)
        starts, moves, *emitted = (
            part.repeat(len(shares), 0) for part in (starts, moves, *emitted)
        )
        structure = replace(self.structure, topology=Topology(len(shares), self.n_states, True))
        copies = ConditionHMMs(
            structure, structure.flatten(HMMParameters(shares, starts, moves, emitted))
        )
        problem = copies._problem(self._encode(trials), conditions, _TIE_TO_SHARED)
        point = _train(problem, "em", copies.parameters, _MOST_ITERATIONS)
        if trainer != "em":
            point = _train(problem, trainer, point.parameters, _MOST_ITERATIONS)
        return ConditionHMMs(structure, point.parameters)

    def _encode(self, trials: Observations) -> Columns:
        return Columns.encode(trials, self.structure.terms)

    def _problem(self, data: Columns, conditions: Ints, strength: float) -> TrainingProblem:
        """Make the training problem, with a prior that is centred on these parameters."""
        prior = ConjugatePrior(self.structure.space, self.parameters, strength)
        return TrainingProblem(self.structure, data, conditions, prior)


def shared_chains(trials: Observations, most_states: int, seed: int) -> Iterator[ConditionHMMs]:
    """Return the likeliest HMM that is found with 1 state, with 2, and so on up to `most_states`.

    EM has many poor optima here, so starts compete in rounds. Some are random, and the others are
    the last HMM with one of its states split in two.
    """
    terms = choose_terms(trials.values, FAMILIES)
    data, alike = Columns.encode(trials, terms), np.zeros(len(trials.lengths), np.int64)
    rng = np.random.default_rng(seed)
    best = None
    for n_states in range(1, most_states + 1):
        structure = Structure(Topology(1, n_states, True), terms, _VARIANCE_FLOOR)
        pooled = ConditionHMMs(structure, pooled_parameters(structure, data, alike))
        starts = [pooled.parameters]
        if best is not None:
            starts = [_random_start(pooled, rng) for _ in range(_RANDOM_STARTS)]
            starts += [_split(best, state, structure, rng) for state in 2 * [*range(n_states - 1)]]
        problem = pooled._problem(data, alike, _SMOOTHING)
        for iterations, n_kept in _ROUNDS:
            points = [_train(problem, "em", start, iterations) for start in starts]
            points.sort(key=lambda point: -point.objective)
            starts = [point.parameters for point in points[:n_kept]]
        best = ConditionHMMs(structure, starts[0])
        yield best


def _train(problem: TrainingProblem, trainer: str, start: Floats, iterations: int) -> Point:
    monitor = Monitor(problem, iterations, _TOLERANCE)
    TRAINERS[trainer](problem, start, monitor)
    return monitor.point


def _random_start(pooled: ConditionHMMs, rng: np.random.Generator) -> Floats:
    """Make states that mostly last, and differ at random."""
    named, n_states = pooled.structure.unflatten(pooled.parameters), pooled.n_states
    stay = rng.beta(3, 1, (n_states, 1))
    moves = (1 - stay) * named.moves + stay * np.eye(n_states, n_states + 1)
    return _shaken(pooled.structure, named._replace(moves=moves), np.ones(n_states), rng)


def _split(
    fewer: ConditionHMMs, state: int, structure: Structure, rng: np.random.Generator
) -> Floats:
    """Return `fewer`, with a last state that takes half of what went to `state`."""
    classes, starts, moves, emitted = fewer.structure.unflatten(fewer.parameters)
    parents = np.append(np.arange(fewer.n_states), state)
    is_half = parents == state
    shares = np.where(is_half, 0.5, 1)
    moves = moves[:, parents][..., [*parents, -1]] * np.append(shares, 1)
    emitted = [means[:, parents] for means in emitted]
    named = HMMParameters(classes, starts[:, parents] * shares, moves, emitted)
    return _shaken(structure, named, 0.7 * is_half, rng)


def _shaken(
    structure: Structure, named: HMMParameters, spreads: Floats, rng: np.random.Generator
) -> Floats:
    """Return the parameters, with noise of (states,) `spreads` on the emissions' coordinates."""
    space = structure.space
    noise = [
        rng.normal(0, 0.3 if term.kind == "gaussian" else 1, means.shape) * spreads[:, None]
        for term, means in zip(structure.terms, named.emissions, strict=True)
    ]
    chain = np.zeros_like(named.classes), np.zeros_like(named.starts), np.zeros_like(named.moves)
    coordinates = space.unconstrain(space.project(structure.flatten(named)))
    return space.constrain(coordinates + structure.flatten(HMMParameters(*chain, noise)))
