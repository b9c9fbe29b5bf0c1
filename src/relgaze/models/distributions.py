"""Exponential families, in their mean parameters: the expected sufficient statistics.

A log density is `natural · statistics - log_partition`. Every method works on many distributions
at once, as the rows of a (distributions, size) array.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from relgaze.data.arrays import Bools, Floats, Ints

LEAST_PROBABILITY = 1e-12
"""The floor of probabilities and rates. The HMM kernel's scaling relies on it."""

FARTHEST = 1e4
"""The largest standardised value. Beyond it, E[z²] - E[z]² would lose a variance to rounding."""


class Distribution(Protocol):
    """What trainers need to know of an exponential family."""

    def natural(self, means: Floats) -> tuple[Floats, Floats | float]:
        """Return the natural parameters, and each row's log partition function."""

    def is_valid(self, means: Floats) -> Bools:
        """Tell whether each row is a distribution at all."""

    def project(self, means: Floats) -> Floats:
        """Return the nearest parameters that respect the floors."""

    def unconstrain(self, means: Floats) -> Floats:
        """Map parameters to coordinates in which any step within `bounds` gives a distribution."""

    def constrain(self, coordinates: Floats) -> Floats:
        """Map unconstrained coordinates back to mean parameters."""

    def bounds(self, size: int) -> Floats:
        """Return the least and the greatest unconstrained coordinates, with shape (2, size)."""

    def gradient(self, means: Floats, natural_gradient: Floats) -> Floats:
        """Turn a gradient in the natural parameters into one in the unconstrained coordinates."""

    def information(self, means: Floats) -> Floats:
        """Return one observation's Fisher information in the unconstrained coordinates.

        A diagonal bound on it will also do.
        """


class Emission(Distribution, Protocol):
    """A family of one feature. The HMM kernel computes DEM's curvature from its score."""

    def score_statistics(self, size: int) -> Ints:
        """Return the statistic that each component of the score depends on.

        The shape is (scores,).
        """

    def score_weights(self, means: Floats) -> Floats:
        """Express each component of the score as a quadratic in its statistic.

        The shape is (distributions, scores, 3), with the constant first.

        The score is in units where the Fisher information is 1.
        """


@dataclass(frozen=True)
class Gaussian:
    """The means are (E[z], E[z²]), and the coordinates (mean, log variance)."""

    variance_floor: float

    @staticmethod
    def moments(means: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the variance."""
        mean = means[..., 0]
        return mean, means[..., 1] - mean * mean

    def natural(self, means: Floats) -> tuple[Floats, Floats]:
        mean, variance = self.moments(means)
        slope = mean / variance
        return _pairs(slope, -0.5 / variance), 0.5 * (mean * slope + np.log(variance))

    def is_valid(self, means: Floats) -> Bools:
        mean, variance = self.moments(means)
        return (variance > 0) & (np.abs(mean) <= 2 * FARTHEST)

    def project(self, means: Floats) -> Floats:
        mean = means[:, 0]
        return _pairs(mean, np.maximum(means[:, 1], mean * mean + self.variance_floor))

    def unconstrain(self, means: Floats) -> Floats:
        mean, variance = self.moments(means)
        return _pairs(mean, np.log(variance))

    def constrain(self, coordinates: Floats) -> Floats:
        mean, log_variance = np.clip(coordinates, *self.bounds(2)).T
        return _pairs(mean, mean * mean + np.exp(log_variance))

    def bounds(self, size: int) -> Floats:
        return np.array(
            [[-FARTHEST, np.log(self.variance_floor)], [FARTHEST, 2 * np.log(FARTHEST)]]
        )

    def gradient(self, means: Floats, natural_gradient: Floats) -> Floats:
        mean, variance = self.moments(means)
        first, second = natural_gradient.T
        return _pairs(first / variance, (0.5 * second - mean * first) / variance)

    def information(self, means: Floats) -> Floats:
        return _pairs(1 / self.moments(means)[1], 0.5)

    def score_statistics(self, size: int) -> Ints:
        return np.array([0, 0])

    def score_weights(self, means: Floats) -> Floats:
        # With u = (z - mean) / sd, the score is (u, (u² - 1) / √2).
        mean, variance = self.moments(means)
        zero, one = np.zeros_like(mean), np.ones_like(mean)
        location = np.array([-mean, one, zero]) / np.sqrt(variance)
        spread = np.array([mean * mean - variance, -2 * mean, one]) / (np.sqrt(2) * variance)
        return np.stack([location.T, spread.T], axis=1)


class _Counts:
    """What categoricals and Poissons share: the means are expected counts, in log coordinates."""

    def unconstrain(self, means: Floats) -> Floats:
        return np.log(means)

    def gradient(self, means: Floats, natural_gradient: Floats) -> Floats:
        return natural_gradient

    def information(self, means: Floats) -> Floats:
        return means

    def score_statistics(self, size: int) -> Ints:
        return np.arange(size)

    def score_weights(self, means: Floats) -> Floats:
        # Each count scores (count - mean) / √mean.
        root = np.sqrt(means)
        return np.stack([-root, 1 / root, np.zeros_like(root)], axis=-1)


@dataclass(frozen=True)
class Categorical(_Counts):
    """The means are the outcomes' probabilities."""

    def natural(self, means: Floats) -> tuple[Floats, float]:
        return np.log(means), 0.0

    def is_valid(self, means: Floats) -> Bools:
        return (means > 0).all(axis=1) & (np.abs(means.sum(axis=1) - 1) < 1e-6)

    def project(self, means: Floats) -> Floats:
        floored = np.maximum(means, LEAST_PROBABILITY)
        return floored / np.add.reduce(floored, axis=1, keepdims=True)

    def constrain(self, coordinates: Floats) -> Floats:
        odds = np.exp(coordinates - coordinates.max(axis=1, keepdims=True))
        return self.project(odds / odds.sum(axis=1, keepdims=True))

    def bounds(self, size: int) -> Floats:
        return np.full((2, size), [[-np.inf], [np.inf]])


class Poisson(_Counts):
    """The Poisson family, whose mean parameter is the rate."""

    def natural(self, means: Floats) -> tuple[Floats, Floats]:
        return np.log(means), means[:, 0]

    def is_valid(self, means: Floats) -> Bools:
        return (means[:, 0] > 0) & (means[:, 0] < 1e30)

    def project(self, means: Floats) -> Floats:
        return np.maximum(means, LEAST_PROBABILITY)

    def constrain(self, coordinates: Floats) -> Floats:
        return np.exp(np.clip(coordinates, *self.bounds(1)))

    def bounds(self, size: int) -> Floats:
        return np.log([[LEAST_PROBABILITY], [1e20]])


def _pairs(first: Floats, second: Floats | float) -> Floats:
    """Put two columns side by side. np.stack takes several times as long, on every iteration."""
    pairs = np.empty((len(first), 2))
    pairs[:, 0], pairs[:, 1] = first, second
    return pairs
