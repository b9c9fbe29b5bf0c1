"""Metropolis-Hastings (thesis 4.3), with a Gaussian jumping distribution."""

import math
from dataclasses import dataclass

import numpy as np

from relgaze.models.samplers.density import LogDensity, Move, State, state_at
from relgaze.models.samplers.metric import Metric


@dataclass(frozen=True)
class Metropolis:
    """A Metropolis sampler in which all coordinates jump at once.

    The defaults are the best for a Gaussian target.
    """

    target_acceptance: float = 0.234

    def first_step_size(self, n_dimensions: int) -> float:
        return 2.38 / math.sqrt(n_dimensions)

    def move(
        self,
        density: LogDensity,
        state: State,
        metric: Metric,
        step_size: float,
        random: np.random.Generator,
    ) -> Move:
        jump = step_size * metric.stretch(random.standard_normal(len(state.position)))
        proposal = state_at(density, state.position + jump)
        # Equation 4.37. The jumping distribution is symmetric, so it cancels.
        acceptance = math.exp(min(proposal.log_density - state.log_density, 0))
        return Move(proposal if random.random() < acceptance else state, acceptance)
