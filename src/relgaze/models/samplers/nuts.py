"""Hamiltonian Monte Carlo with the no-U-turn rule, drawing from the whole trajectory.

A trajectory doubles, forward or backward at random, until it turns back on itself. Each of its
points is drawn in proportion to exp(-energy). Momenta are in the metric's round units.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.models.samplers.density import LogDensity, Move, State, state_at
from relgaze.models.samplers.metric import Metric

_DIVERGENT_ENERGY = 1000.0


@dataclass(frozen=True)
class NoUTurn:
    """A Hamiltonian Monte Carlo sampler that ends each trajectory when it turns back.

    Args:
        target_acceptance: the mean acceptance probability to which the warm-up tunes the step.
            Raise it if there are divergences.
        max_depth: an iteration takes under 2 ** `max_depth` leapfrog steps, of one gradient each.

    Example:
        >>> from relgaze.models import BayesianLogisticRegression
        >>> from relgaze.models.samplers import NoUTurn
        >>> BayesianLogisticRegression(NoUTurn(target_acceptance=0.99)).sampler
        NoUTurn(target_acceptance=0.99, max_depth=8)
    """

    target_acceptance: float = 0.9
    max_depth: int = 8

    def __post_init__(self) -> None:
        if not (0 < self.target_acceptance < 1 and self.max_depth >= 1):
            raise InputError(f"{self} needs a target between 0 and 1, and a depth of 1 or more.")

    def first_step_size(self, n_dimensions: int) -> float:
        return n_dimensions**-0.25

    def move(
        self,
        density: LogDensity,
        state: State,
        metric: Metric,
        step_size: float,
        random: np.random.Generator,
    ) -> Move:
        start = _Phase(state, random.standard_normal(len(state.position)))
        integrator = _Integrator(density, metric, start.energy, random)
        path = _Trajectory(start, start, start.momentum, state, 0.0)
        for depth in range(self.max_depth):
            if random.random() < 0.5:
                path, step_size = path._replace(first=path.last, last=path.first), -step_size
            extension = integrator.extend(path.last, step_size, depth)
            if extension is None:
                break
            # Favouring the newer half moves farther, and leaves the target unchanged.
            path, turned = _join(path, extension, random, favour_later=True)
            if turned:
                break
        return Move(path.drawn, float(np.mean(integrator.acceptances)), integrator.divergent)


class _Phase(NamedTuple):
    state: State
    momentum: Floats

    @property
    def energy(self) -> float:
        return 0.5 * float(self.momentum @ self.momentum) - self.state.log_density


class _Trajectory(NamedTuple):
    """Part of a trajectory: its ends, summed momenta, a draw from it, and its summed weight."""

    first: _Phase
    last: _Phase
    momentum: Floats
    drawn: State
    log_weight: float


class _Integrator:
    """Takes one iteration's leapfrog steps, and records how well they kept the energy."""

    def __init__(
        self, density: LogDensity, metric: Metric, energy: float, random: np.random.Generator
    ) -> None:
        self._density, self._metric, self._energy, self._random = density, metric, energy, random
        self.acceptances: list[float] = []
        self.divergent = False

    def extend(self, end: _Phase, step_size: float, depth: int) -> _Trajectory | None:
        """Take the 2 ** `depth` steps after `end`, or None if they diverge or turn back."""
        if depth == 0:
            return self._leapfrog(end, step_size)
        if (earlier := self.extend(end, step_size, depth - 1)) is None:
            return None
        if (later := self.extend(earlier.last, step_size, depth - 1)) is None:
            return None
        path, turned = _join(earlier, later, self._random, favour_later=False)
        return None if turned else path

    def _leapfrog(self, end: _Phase, step_size: float) -> _Trajectory | None:
        metric = self._metric
        halfway = end.momentum + step_size / 2 * metric.whiten(end.state.gradient)
        state = state_at(self._density, end.state.position + step_size * metric.stretch(halfway))
        with np.errstate(over="ignore"):  # An infinite energy is a divergence like any other.
            phase = _Phase(state, halfway + step_size / 2 * metric.whiten(state.gradient))
            log_weight = self._energy - phase.energy
        self.acceptances.append(math.exp(min(log_weight, 0)))
        if log_weight < -_DIVERGENT_ENERGY:
            self.divergent = True
            return None
        return _Trajectory(phase, phase, phase.momentum, state, log_weight)


def _join(
    earlier: _Trajectory, later: _Trajectory, random: np.random.Generator, favour_later: bool
) -> tuple[_Trajectory, bool]:
    """Join two adjacent trajectories, and tell whether the whole has turned back."""
    log_weight = float(np.logaddexp(earlier.log_weight, later.log_weight))
    log_chance = later.log_weight - (earlier.log_weight if favour_later else log_weight)
    drawn = later.drawn if random.random() < math.exp(min(log_chance, 0)) else earlier.drawn
    momentum = earlier.momentum + later.momentum
    turned = (
        _turned(earlier.first, later.last, momentum)
        # The ends of a full orbit look straight, so look across the seam too.
        or _turned(earlier.first, later.first, earlier.momentum + later.first.momentum)
        or _turned(earlier.last, later.last, earlier.last.momentum + later.momentum)
    )
    return _Trajectory(earlier.first, later.last, momentum, drawn, log_weight), turned


def _turned(first: _Phase, last: _Phase, momentum: Floats) -> bool:
    return bool(first.momentum @ momentum <= 0 or last.momentum @ momentum <= 0)
