"""What a sampler sees of its target, and what one of its moves yields."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats

LogDensity = Callable[[Floats], tuple[float, Floats]]
"""From a position to its log density, up to a constant, and the gradient. -inf means outside."""


class State(NamedTuple):
    """A (dimensions,) position, with the log density and its gradient there."""

    position: Floats
    log_density: float
    gradient: Floats


class Move(NamedTuple):
    """One iteration of a chain.

    Attributes:
        acceptance: the probability of accepting, or its mean along a trajectory.
        divergent: whether the trajectory's energy ran away, so that a region may be missed.
    """

    state: State
    acceptance: float
    divergent: bool = False


def state_at(density: LogDensity, position: Floats) -> State:
    """Evaluate `density`. Where it or its gradient is not finite, the position is outside."""
    log_density, gradient = density(position)
    if not (np.isfinite(log_density) and np.isfinite(gradient).all()):
        return State(position, -np.inf, np.zeros_like(position))
    return State(position, float(log_density), gradient)
