"""What a trainer sees of a model and its data."""

from typing import Literal, NamedTuple, Protocol

from relgaze.data.arrays import Floats
from relgaze.models.parameters import ParameterSpace, Statistics

Criterion = Literal["joint", "conditional", "best_path"]
"""The sum of log p(c, x), of log p(c | x), or of the latter with each class's best path alone."""


class Point(NamedTuple):
    """Parameters, and what one pass over the data found there.

    Attributes:
        objective: `log_likelihood` plus the log prior.
        clamped: statistics given the true classes, plus the prior's pseudo-observations.
        free: statistics with the classes unknown. Zero under the joint criterion.
        curvature: (distributions,). DEM's Λ, if it was asked for.
    """

    parameters: Floats
    criterion: Criterion
    log_likelihood: float
    objective: float
    clamped: Statistics
    free: Statistics
    curvature: Floats | None

    def natural_gradient(self, space: ParameterSpace) -> Floats:
        """Return the objective's gradient with respect to the natural parameters."""
        counts = self.clamped.counts - self.free.counts
        return self.clamped.sums - self.free.sums - counts[space.owners] * self.parameters

    def gradient(self, space: ParameterSpace) -> Floats:
        """Return the objective's gradient with respect to the unconstrained coordinates."""
        return space.gradient(self.parameters, self.natural_gradient(space))


class Problem(Protocol):
    """A joint density model made of exponential families, with training data and a prior.

    Attributes:
        passes: calls of `evaluate` so far.
    """

    space: ParameterSpace
    n_examples: int
    passes: int

    def evaluate(self, parameters: Floats, criterion: Criterion, curvature: bool = False) -> Point:
        """Make one pass over the data."""


class ConjugatePrior:
    """A prior of `strength` pseudo-observations a distribution, with mean statistics `centre`."""

    def __init__(self, space: ParameterSpace, centre: Floats, strength: float) -> None:
        self._sums, self._strength = strength * centre, strength
        self._peak = 0.0
        self._peak = self.log_density(*space.natural(centre))

    def add_to(self, statistics: Statistics) -> Statistics:
        if not self._strength:
            return statistics
        return Statistics(statistics.sums + self._sums, statistics.counts + self._strength)

    def log_density(self, natural: Floats, log_partition: Floats) -> float:
        """Return the log prior less its peak: -strength times the divergences from the centre."""
        if not self._strength:
            return 0.0
        return float(natural @ self._sums - self._strength * log_partition.sum()) - self._peak
