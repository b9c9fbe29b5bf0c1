"""A class and a Gaussian row with one covariance for all classes, as one exponential family.

The sufficient statistics are (1[c], 1[c] z, z zᵀ). With the precision P = Σ⁻¹, the natural
parameters are (log π - μᵀ P μ / 2, P μ, -P / 2). The first two are the intercepts and weights of
a logistic regression, and the conditional likelihood depends on nothing else. So those serve as
coordinates, with P's Cholesky factor, whose diagonal is in logs. Of each matrix, a vector holds the
diagonal and then what lies below it.
"""

from functools import cache
from math import isqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.models.distributions import FARTHEST, LEAST_PROBABILITY, Categorical

# Of the variance in any direction. The rows are whitened, so it is a share of their own.
_LEAST_VARIANCE = 1e-6
_WIDEST_LOG = -np.log(_LEAST_VARIANCE) / 2


class Moments(NamedTuple):
    """The class probabilities (classes,), centres (classes, dimensions) and shared covariance."""

    probabilities: Floats
    centres: Floats
    covariance: Floats

    @property
    def factor(self) -> Floats:
        """Return the lower triangular R for which R Rᵀ is the precision."""
        return np.linalg.cholesky(np.linalg.inv(self.covariance))

    def as_means(self) -> Floats:
        """Return the mean parameters, with shape (1, size)."""
        weighted = self.probabilities[:, None] * self.centres
        second = self.covariance + self.centres.T @ weighted
        return _join(self.probabilities, weighted, packed(second))


class TiedGaussians:
    """A `Distribution` of which a block holds one: every array has a single row."""

    def __init__(self, n_classes: int, n_dimensions: int) -> None:
        self.n_classes, self.n_dimensions = n_classes, n_dimensions
        self.n_linear = n_classes * (1 + n_dimensions)
        self.size = self.n_linear + n_dimensions * (n_dimensions + 1) // 2

    def split(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """Split parameters into (classes,), (classes, dimensions), and those of the covariance."""
        flat, k = vector.ravel(), self.n_classes
        return flat[:k], flat[k : self.n_linear].reshape(k, -1), flat[self.n_linear :]

    def moments(self, means: Floats) -> Moments:
        probabilities, weighted, second = self.split(means)
        centres = weighted / probabilities[:, None]
        covariance = _symmetric(second) - centres.T @ weighted
        return Moments(probabilities, centres, covariance)

    def natural(self, means: Floats) -> tuple[Floats, float]:
        probabilities, centres, covariance = self.moments(means)
        precision = np.linalg.inv(covariance).astype(float, copy=False)
        weights = centres @ precision
        intercepts = np.log(probabilities) - 0.5 * (weights * centres).sum(axis=1)
        quadratic = -packed(precision)  # An entry off the diagonal stands for two.
        quadratic[: self.n_dimensions] /= 2
        return _join(intercepts, weights, quadratic), np.linalg.slogdet(covariance)[1] / 2

    def is_valid(self, means: Floats) -> Bools:
        if not Categorical().is_valid(means[:, : self.n_classes])[0]:
            return np.array([False])
        _, centres, covariance = self.moments(means)
        near = np.abs(centres).max() <= FARTHEST
        return np.array([near and np.linalg.eigvalsh(covariance)[0] > 0])

    def project(self, means: Floats) -> Floats:
        return _within_limits(self.moments(means)).as_means()

    def unconstrain(self, means: Floats) -> Floats:
        intercepts, weights, _ = self.split(self.natural(means)[0])
        factor = packed(self.moments(means).factor)
        factor[: self.n_dimensions] = np.log(factor[: self.n_dimensions])
        return _join(intercepts - intercepts.mean(), weights, factor)

    def constrain(self, coordinates: Floats) -> Floats:
        return _within_limits(self.moments_at(coordinates)).as_means()

    def moments_at(self, coordinates: Floats) -> Moments:
        """Return the moments at unconstrained coordinates, with no regard for the floors."""
        intercepts, weights, rest = self.split(coordinates)
        factor = _triangular(rest)
        np.fill_diagonal(factor, np.exp(factor.diagonal().clip(-_WIDEST_LOG, _WIDEST_LOG)))
        root = np.linalg.inv(factor)
        covariance = root.T @ root
        centres = weights @ covariance
        logs = intercepts + 0.5 * (weights * centres).sum(axis=1)
        odds = np.exp(logs - logs.max())
        return Moments(odds / odds.sum(), centres, covariance)

    def bounds(self, size: int) -> Floats:
        greatest = np.full(size, np.inf)
        greatest[self.n_linear :][: self.n_dimensions] = _WIDEST_LOG
        return np.array([-greatest, greatest])

    def gradient(self, means: Floats, natural_gradient: Floats) -> Floats:
        intercepts, weights, quadratic = self.split(natural_gradient)
        factor = self.moments(means).factor
        pulled = packed(-_symmetric(quadratic) @ factor)
        pulled[: self.n_dimensions] *= factor.diagonal()
        return _join(intercepts, weights, pulled)

    def information(self, means: Floats) -> Floats:
        probabilities, centres, covariance = moments = self.moments(means)
        second, factor = _symmetric(self.split(means)[2]), moments.factor
        # The score of the factor R's entry (i, j) is zᵢ (Rᵀz)ⱼ, less its mean.
        entries = packed(np.outer(second.diagonal(), (factor * (second @ factor)).sum(axis=0)))
        entries[: self.n_dimensions] *= 2 * factor.diagonal() ** 2
        weights = probabilities[:, None] * (covariance.diagonal() + centres**2)
        return _join(probabilities, weights, entries)

    def chart(self) -> "_Chart":
        """Return the coordinates in which this family is sampled."""
        return _Chart(self)


class _Chart:
    """The trainers' coordinates, with contrasts in place of the intercepts.

    As for the other families, the prior is a density over the probabilities and the Gaussian's
    natural parameters. With strength s, K classes, d dimensions and the centre (π₀, 0, Σ₀):

        π ~ Dirichlet(1 + s π₀)    Σ ~ InverseWishart(s + K + d + 1, s Σ₀)    μ ~ N(0, Σ / (s π₀))
    """

    def __init__(self, family: TiedGaussians) -> None:
        self._family, self._k = family, family.n_classes
        self._contrasts = helmert(self._k)
        self._greatest = family.bounds(family.size)[1]
        self.size = len(self._greatest) - 1
        # dP ∝ Π Rᵢᵢ^(d + 1 - i) d(log Rᵢᵢ) dRᵢⱼ, with i from 0.
        d = family.n_dimensions
        self._powers = np.zeros(self.size + 1)
        self._powers[family.n_linear :][:d] = d + 1 - np.arange(d)

    def position(self, means: Floats) -> Floats:
        # A trainer may stop on a floor, where rounding could put the chain outside.
        inside = _within_limits(self._family.moments(means), margin=10)
        return self._contrasted(self._family.unconstrain(inside.as_means()))

    def means(self, position: Floats) -> Floats | None:
        coordinates = self._coordinates(position)
        if (np.abs(coordinates) > self._greatest.clip(max=FARTHEST**2)).any():
            return None
        moments = self._family.moments_at(coordinates)
        if moments.probabilities.min() < LEAST_PROBABILITY or not (
            max(np.abs(moments.centres).max(), moments.covariance.max()) <= FARTHEST
        ):
            return None
        within = np.linalg.eigvalsh(moments.covariance)[0] >= _LEAST_VARIANCE
        return moments.as_means() if within else None

    def pull_back(self, position: Floats, means: Floats, gradient: Floats) -> tuple[float, Floats]:
        # dπ ∝ Π π d(contrasts), whose log has this gradient in the natural parameters.
        probabilities, centres, covariance = self._family.moments(means)
        natural = Moments(1 - self._k * probabilities, centres, 0 * covariance).as_means()
        gradient = gradient + self._family.gradient(means, natural) + self._powers
        log_jacobian = np.log(probabilities).sum() + self._powers @ self._coordinates(position)[0]
        return float(log_jacobian), self._contrasted(gradient)

    def widths(self, information: Floats) -> Floats:
        intercepts = information[0, : self._k] @ self._contrasts.T**2
        return _join(intercepts, information[0, self._k :]) ** -0.5

    def _contrasted(self, vector: Floats) -> Floats:
        return _join(self._contrasts @ vector[0, : self._k], vector[0, self._k :])

    def _coordinates(self, position: Floats) -> Floats:
        return _join(position[0, : self._k - 1] @ self._contrasts, position[0, self._k - 1 :])


def _within_limits(moments: Moments, margin: float = 1.0) -> Moments:
    variances, directions = np.linalg.eigh(moments.covariance)
    variances = variances.clip(margin * _LEAST_VARIANCE, FARTHEST / margin)
    probabilities = moments.probabilities.clip(margin * LEAST_PROBABILITY)
    centres = moments.centres.clip(-FARTHEST / margin, FARTHEST / margin)
    covariance = directions * variances @ directions.T
    return Moments(probabilities / probabilities.sum(), centres, covariance)


def packed(matrix: Floats) -> Floats:
    """Return the diagonal of a square matrix, and then what lies below it."""
    return matrix[_entries(len(matrix))]


def _triangular(entries: Floats) -> Floats:
    size = isqrt(2 * len(entries))
    matrix = np.zeros((size, size))
    matrix[_entries(size)] = entries
    return matrix


def _symmetric(entries: Floats) -> Floats:
    matrix = _triangular(entries)
    matrix.T[_entries(len(matrix))] = entries
    return matrix


@cache
def _entries(size: int) -> tuple[Ints, Ints]:
    rows, columns = np.hstack([np.diag_indices(size), np.tril_indices(size, -1)])
    return rows, columns


def _join(*parts: Floats) -> Floats:
    """Join the parts of the parameters into one row, (1, size)."""
    return np.concatenate(parts, axis=None)[None]
