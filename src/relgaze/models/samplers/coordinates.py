"""Coordinates to sample in: unbounded, with none to spare, and with the prior's Jacobian.

The trainers' coordinates will not do. A density is improper in them, since adding a constant to
a categorical's logs changes nothing, and it has a wall at the variance floor.

A `ConjugatePrior` has a shape but no measure. Here it is a density over probabilities, over
rates, and over a Gaussian's natural parameters. With strength s > 0 that is proper:

    probabilities ~ Dirichlet(1 + s centre)         rate ~ Gamma(1 + s centre, s)
    variance ~ InverseGamma((s + 3) / 2, s centre_variance / 2), cut off at the floor
    mean ~ Normal(centre_mean, variance / s)
"""

from itertools import accumulate, pairwise
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.linalg import helmert

from relgaze.data.arrays import Floats
from relgaze.models.distributions import LEAST_PROBABILITY, Categorical, Gaussian, Poisson
from relgaze.models.parameters import ParameterBlock, ParameterSpace

# Along a log, the Jacobian alone makes a density fall off within about this, whatever the data.
_WIDEST_LOG = 2.0


class CoordinateChart(Protocol):
    """One block's coordinates: (rows, `size`) positions for its (rows, block size) means."""

    size: int

    def position(self, means: Floats) -> Floats: ...

    def means(self, position: Floats) -> Floats | None:
        """Return the means at a position, or None beyond the limits that arithmetic sets."""

    def pull_back(self, position: Floats, means: Floats, gradient: Floats) -> tuple[float, Floats]:
        """Return the log Jacobian, and a trainers' gradient in these coordinates.

        The gradient includes the Jacobian's own.
        """

    def widths(self, information: Floats) -> Floats:
        """Return standard deviations after one observation, from its Fisher information."""


@runtime_checkable
class _Charted(Protocol):
    """A distribution that brings coordinates of its own."""

    def chart(self) -> CoordinateChart: ...


class _GaussianChart:
    """The mean, and the log of the variance's excess over its floor."""

    size = 2

    def __init__(self, family: Gaussian) -> None:
        self._floor, self._greatest = family.variance_floor, family.bounds(2)[1]

    def position(self, means: Floats) -> Floats:
        mean, variance = Gaussian.moments(means)
        # A trainer may stop on the floor itself, which is infinitely far away.
        return np.column_stack([mean, np.log((variance - self._floor).clip(1e-3 * self._floor))])

    def means(self, position: Floats) -> Floats | None:
        if not ((position <= self._greatest).all() and position[:, 0].min() >= -self._greatest[0]):
            return None
        means = position.copy()
        means[:, 1] = position[:, 0] ** 2 + self._floor + np.exp(position[:, 1])
        return means

    def pull_back(self, position: Floats, means: Floats, gradient: Floats) -> tuple[float, Floats]:
        # d(natural parameters) ∝ d(mean) d(variance) / variance³, and d(variance) = excess d(log).
        excess = np.exp(position[:, 1])
        variance = self._floor + excess
        pulled = gradient.copy()
        pulled[:, 1] = (gradient[:, 1] - 3) * excess / variance + 1
        return float((position[:, 1] - 3 * np.log(variance)).sum()), pulled

    def widths(self, information: Floats) -> Floats:
        return information**-0.5


class _CategoricalChart:
    """Orthonormal (Helmert) contrasts of the log probabilities."""

    def __init__(self, n_outcomes: int) -> None:
        self.size, self._contrasts = n_outcomes - 1, helmert(n_outcomes)

    def position(self, means: Floats) -> Floats:
        return np.log(means.clip(10 * LEAST_PROBABILITY)) @ self._contrasts.T

    def means(self, position: Floats) -> Floats | None:
        logs = position @ self._contrasts
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        means = odds / odds.sum(axis=1, keepdims=True)
        return means if means.min() >= LEAST_PROBABILITY else None

    def pull_back(self, position: Floats, means: Floats, gradient: Floats) -> tuple[float, Floats]:
        pulled = (gradient - means.shape[1] * means) @ self._contrasts.T
        return float(np.log(means).sum()), pulled

    def widths(self, information: Floats) -> Floats:
        return ((information @ self._contrasts.T**2) ** -0.5).clip(max=_WIDEST_LOG)


class _PoissonChart:
    """A Poisson distribution's coordinate, which is the log of its rate."""

    size = 1

    def __init__(self, family: Poisson) -> None:
        self._least, self._greatest = family.bounds(1).ravel()

    def position(self, means: Floats) -> Floats:
        return np.log(means.clip(10 * LEAST_PROBABILITY))

    def means(self, position: Floats) -> Floats | None:
        within = self._least <= position.min() and position.max() <= self._greatest
        return np.exp(position) if within else None

    def pull_back(self, position: Floats, means: Floats, gradient: Floats) -> tuple[float, Floats]:
        return float(position.sum()), gradient + 1

    def widths(self, information: Floats) -> Floats:
        return (information**-0.5).clip(max=_WIDEST_LOG)


def _chart(block: ParameterBlock) -> CoordinateChart:
    match block.distribution:
        case Gaussian() as family:
            return _GaussianChart(family)
        case Poisson() as family:
            return _PoissonChart(family)
        case Categorical():
            return _CategoricalChart(block.size)
        case _Charted() as family:
            return family.chart()
    raise TypeError(f"{type(block.distribution).__name__} has no coordinates to sample in.")


class Coordinates:
    """Translates between a space's (parameters,) means and (`n_dimensions`,) positions."""

    def __init__(self, space: ParameterSpace) -> None:
        self._space = space
        self._charts = [_chart(block) for block in space.blocks]
        self._shapes = [(b.rows, c.size) for b, c in zip(space.blocks, self._charts, strict=True)]
        edges = list(accumulate((rows * size for rows, size in self._shapes), initial=0))
        self._spans = [slice(*ends) for ends in pairwise(edges)]
        self.n_dimensions = edges[-1]

    def position(self, means: Floats) -> Floats:
        """Return the position of some parameters.

        Those that lie on a floor are moved just off it.
        """
        parts = zip(self._charts, self._space.split(means), strict=True)
        return np.concatenate([chart.position(part) for chart, part in parts], axis=None)

    def means(self, position: Floats) -> Floats | None:
        """Return the parameters at a position, or None if one is beyond its family's limits.

        A probability under 1e-12 is beyond them.
        """
        blocks = []
        for chart, part in zip(self._charts, self._split(position), strict=True):
            if (means := chart.means(part)) is None:
                return None
            blocks.append(means)
        return np.concatenate(blocks, axis=None)

    def pull_back(self, position: Floats, means: Floats, gradient: Floats) -> tuple[float, Floats]:
        """Return the log Jacobian, and a `Point.gradient` with respect to the position.

        The gradient includes the Jacobian's own.
        """
        split = self._space.split
        parts = zip(self._charts, self._split(position), split(means), split(gradient), strict=True)
        logs, gradients = zip(*(chart.pull_back(*own) for chart, *own in parts), strict=True)
        return sum(logs), np.concatenate(gradients, axis=None)

    def widths(self, means: Floats) -> Floats:
        """Return generous standard deviations of the position: those after a single observation."""
        parts = zip(self._charts, self._space.split(self._space.information(means)), strict=True)
        return np.concatenate([chart.widths(part) for chart, part in parts], axis=None)

    def _split(self, position: Floats) -> list[Floats]:
        parts = zip(self._spans, self._shapes, strict=True)
        return [position[span].reshape(shape) for span, shape in parts]
