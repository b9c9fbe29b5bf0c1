"""The linear discriminant: Gaussian classes that share one full covariance."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import log_softmax

from relgaze.data.arrays import Floats
from relgaze.errors import InputWarning
from relgaze.models.density.estimator import Density, DensityClassifier, Search
from relgaze.models.density.input_checks import LabelledRows, warn_of_scarce_classes
from relgaze.models.density.tied_gaussians import Moments, TiedGaussians, packed
from relgaze.models.families import GaussianTerm
from relgaze.models.parameters import ParameterBlock, ParameterSpace, Statistics
from relgaze.models.trainers import train
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import ConjugatePrior, Criterion, Point

# A direction with less of the variance is a feature that others add up to, and rounding.
_COLLINEAR = 1e-10


class LinearDiscriminantClassifier(DensityClassifier):
    """Classifies rows by Gaussians that share one full covariance, so the borders are straight.

    By conditional likelihood with no prior, it is logistic regression. The prior shrinks the class
    means together, and the correlations toward 0.

    Args:
        criterion: `"conditional"` raises the likelihood of the labels given the rows, and `"joint"`
            that of both.
        sampler: None for a point estimate. `"hmc"`, `"metropolis"` or a `Sampler` averages the
            predictions over draws from the posterior.
        trainer: as in `HMMClassifier`. None means `"dem"`, or `"em"` for the joint likelihood.
        prior_strength, max_iter, tol: as in `HMMClassifier`.
        n_chains, n_draws, n_warmup, thin, n_kept, n_threads: as in `BayesianHMMClassifier`.
        random_state: seeds the starts and the chains.

    Attributes:
        means_: (classes, features).
        covariance_: (features, features).
        coef_: (classes, features), also for two classes. The probabilities are the softmax of
            `X @ coef_.T + intercept_`.
        intercept_: (classes,).

    Example:
        >>> from relgaze.models import LinearDiscriminantClassifier
        >>> y = np.repeat([0, 1], 50)
        >>> X = np.random.default_rng(0).normal(y[:, None], 1, (100, 2))
        >>> model = LinearDiscriminantClassifier().fit(X, y)
        >>> model.predict([[-1, 0], [1, 2]]).tolist()
        [0, 1]
    """

    def _prepare(self, given: LabelledRows) -> tuple[Density, Search]:
        warn_of_scarce_classes(given, 1)
        density = _Discriminant(given, self.prior_strength)
        needed = density.family.n_dimensions + len(given.classes)
        if not self.prior_strength and len(given.labels) < needed:
            warnings.warn(
                f"{len(given.labels)} rows are too few to estimate the covariance of "
                f"{len(given.terms)} features, so the probabilities will be extreme. "
                "Set prior_strength above 0, or add rows.",
                InputWarning,
                stacklevel=3,
            )
        return density, _DiscriminantProblem(self, density, given)


class _Discriminant:
    """The `Density`. It works on whitened rows, in which the trainers' steps are well scaled."""

    def __init__(self, given: LabelledRows, prior_strength: float) -> None:
        self._terms = [term for term in given.terms if isinstance(term, GaussianTerm)]
        self._used = [term.feature for term in self._terms]
        self._scales = np.array([term.scale for term in self._terms])
        self._origin = given.values[0].copy()  # which is right for the constant features
        self._origin[self._used] = [term.centre for term in self._terms]

        z = self._standardise(given.values)
        scatter = z.T @ z + prior_strength * np.eye(z.shape[1])
        variances, directions = np.linalg.eigh(scatter / (len(z) + prior_strength))
        kept = variances > _COLLINEAR
        self.whitening = directions[:, kept] / np.sqrt(variances[kept])
        self._colouring = (directions[:, kept] * np.sqrt(variances[kept])).T * self._scales
        self.log_base = -0.5 * np.log(2 * np.pi * variances[kept]).sum()
        self.log_base -= np.log(self._scales).sum()
        self.family = TiedGaussians(len(given.classes), int(kept.sum()))

    def whiten(self, values: Floats) -> Floats:
        return self._standardise(values) @ self.whitening

    def log_joint(self, values: Floats) -> Callable[[Floats], Floats]:
        z = self.whiten(values)

        def at(parameters: Floats) -> Floats:
            natural, log_partition = self.family.natural(parameters)
            intercepts, weights, _ = self.family.split(natural)
            squares = (z @ self.family.moments(parameters).factor) ** 2
            shared = -0.5 * squares.sum(axis=1, keepdims=True)
            return z @ weights.T + intercepts + (shared - log_partition + self.log_base)

        return at

    def describe(self, parameters: Floats) -> dict[str, Any]:
        probabilities, centres, covariance = self.family.moments(parameters)
        intercepts, weights, _ = self.family.split(self.family.natural(parameters)[0])
        placing = np.eye(len(self._origin))[self._used]
        colouring = self._colouring @ placing
        coef = weights @ self.whitening.T / self._scales @ placing
        return {
            "class_probabilities": probabilities.copy(),
            "means": self._origin + centres @ colouring,
            "covariance": colouring.T @ covariance @ colouring,
            "coef": coef,
            "intercept": intercepts - coef @ self._origin,
        }

    def _standardise(self, values: Floats) -> Floats:
        return np.vstack([t.encode(values[:, t.feature]).statistics for t in self._terms]).T


class _DiscriminantProblem:
    """The `Problem`, and its own `Search`: there is one mode, and the joint one is a formula."""

    def __init__(
        self, settings: DensityClassifier, density: _Discriminant, given: LabelledRows
    ) -> None:
        self._family, self._z = density.family, density.whiten(given.values)
        self._max_iter, self._tol = settings.max_iter, settings.tol
        self.n_examples, self.passes = len(self._z), 0
        self._log_base = self.n_examples * density.log_base
        self._scatter = packed(self._z.T @ self._z)
        self._members = np.eye(len(given.classes))[:, given.labels]
        self._observed = self._statistics(self._members)

        centres = np.zeros((len(given.classes), self._z.shape[1]))
        uncorrelated = density.whitening.T @ density.whitening
        pooled = Moments(self._members.mean(axis=1), centres, uncorrelated).as_means()
        self.space = ParameterSpace([ParameterBlock(self._family, 1, pooled.size)])
        self._prior = ConjugatePrior(self.space, pooled[0], settings.prior_strength)
        self._clamped = self._prior.add_to(self._observed)

    @property
    def problem(self) -> "_DiscriminantProblem":
        return self

    def run(self, trainer: str, random: np.random.RandomState) -> Monitor:
        start = self.space.project(self._clamped.sums / self._clamped.counts)
        return train(self, trainer, start, self._max_iter, self._tol)

    def mode(self, trainer: str, random: np.random.RandomState) -> Point:
        return self.run(trainer, random).point

    def evaluate(self, parameters: Floats, criterion: Criterion, curvature: bool = False) -> Point:
        self.passes += 1
        natural, log_partition = self.space.natural(parameters)
        trace = None
        if criterion == "joint":
            log_likelihood = natural @ self._observed.sums - self.n_examples * log_partition[0]
            log_likelihood += self._log_base
            free = Statistics(np.zeros_like(parameters), np.zeros(1))
        else:  # With nothing hidden, a class's best path is its only one.
            intercepts, weights, _ = self._family.split(natural)
            logs = log_softmax(weights @ self._z.T + intercepts[:, None], axis=0)
            log_likelihood, shares = (logs * self._members).sum(), np.exp(logs)
            free = self._statistics(shares)
            trace = self._curvature(parameters, shares) if curvature else None
        objective = log_likelihood + self._prior.log_density(natural, log_partition)
        return Point(parameters, criterion, log_likelihood, objective, self._clamped, free, trace)

    def _statistics(self, shares: Floats) -> Statistics:
        """Return the rows' sufficient statistics, given their (classes, rows) shares."""
        sums = np.concatenate([shares.sum(axis=1), shares @ self._z, self._scatter], axis=None)
        return Statistics(sums, np.array([float(self.n_examples)]))

    def _curvature(self, parameters: Floats, shares: Floats) -> Floats:
        """Return DEM's Λ, (1,): the trace of the score's covariance over classes, in Fisher units.

        With u a row's whitened distance from class c, the score has the orthogonal parts
        1[c] / √π, 1[c] u / √π and (u uᵀ - I) / √2.
        """
        moments = self._family.moments(parameters)
        probabilities, factor = moments.probabilities, moments.factor
        z, centres = self._z @ factor, moments.centres @ factor
        trace, along, squares = 0.0, centres @ z.T, (z * z).sum(axis=1)
        for c, share in enumerate(shares):
            products = squares - along[c] - along + (centres @ centres[c])[:, None]
            trace += (share * (1 - share)) @ (1 + products[c]) / probabilities[c]
            trace += share @ (products[c] ** 2 - (shares * products**2).sum(axis=0)) / 2
        return np.array([max(trace, 0.0)])
