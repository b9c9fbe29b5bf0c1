"""A `Problem`'s posterior as a log density (thesis 3.2.2 and 4.3.2)."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.models.samplers.chains import Chains, Sampler, sample
from relgaze.models.samplers.coordinates import Coordinates
from relgaze.models.trainers.problem import Problem


class Posterior:
    """The posterior of a `Problem`'s parameters, as a log density to sample.

    It is p(θ) Π p(c, x | θ) if "joint", and the discriminative p(θ) Π p(c | x, θ) if "conditional".

    The problem's prior must have a positive strength, or the posterior may be improper.

    Attributes:
        coordinates: turns the positions of draws into the problem's parameters.
    """

    def __init__(self, problem: Problem, criterion: Literal["joint", "conditional"]) -> None:
        self._problem, self._criterion = problem, criterion
        self.coordinates = Coordinates(problem.space)

    def __call__(self, position: Floats) -> tuple[float, Floats]:
        """Return the log density and its gradient, from one pass over the data."""
        means = self.coordinates.means(position)
        if means is None:
            return -np.inf, np.zeros_like(position)
        point = self._problem.evaluate(means, self._criterion)
        gradient = point.gradient(self._problem.space)
        log_jacobian, gradient = self.coordinates.pull_back(position, means, gradient)
        return point.objective + log_jacobian, gradient

    def sample(self, starts: Sequence[Floats], sampler: Sampler, **options: Any) -> Chains:
        """Run one chain from each of the (parameters,) `starts`.

        The options are `chains.sample`'s.
        """
        positions = np.array([self.coordinates.position(start) for start in starts])
        widths = np.array([self.coordinates.widths(start) for start in starts])
        return sample(self, positions, sampler, widths=widths, **options)
