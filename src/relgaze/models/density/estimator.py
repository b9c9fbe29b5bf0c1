"""What the joint density classifiers share: training or sampling, and predicting."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_random_state

from relgaze.data.arrays import Floats
from relgaze.errors import InputError, unknown_choice
from relgaze.models.density.input_checks import LabelledRows, checked_rows, labelled_rows
from relgaze.models.samplers import Posterior, Sampler
from relgaze.models.samplers.averaging import (
    DIAGNOSED_EXAMPLES,
    SAMPLING_RANGES,
    chosen_sampler,
    credible_intervals,
    diagnose_and_warn,
    sample_from_modes,
    spread,
)
from relgaze.models.setting_ranges import Ranges, check_ranges
from relgaze.models.trainers import PRIOR_RANGE, TRAINERS, TRAINING_RANGES
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Point, Problem

if TYPE_CHECKING:
    from typing_extensions import Self

_USUAL_TRAINER = {"conditional": "dem", "joint": "em"}
_THREADS_RANGE: Ranges = {"n_threads": (Integral, 1, np.inf)}
_ROWS_AT_ONCE = 4096

_Method = TypeVar("_Method")


class Density(Protocol):
    """A model of p(class, row), without the values of its parameters."""

    def log_joint(self, values: Floats) -> Callable[[Floats], Floats]:
        """Make the function from parameters to log p(class, row) for (rows, features) `values`.

        Its result is (rows, classes).
        """

    def describe(self, parameters: Floats) -> dict[str, Any]:
        """Return the parameters by name, in the features' own units."""


class Search(Protocol):
    """A density's `Problem` on a training set, and how to look for its best mode."""

    @property
    def problem(self) -> Problem: ...

    def run(self, trainer: str, random: np.random.RandomState) -> Monitor:
        """Return the best run, from as many starts as the estimator asks for."""

    def mode(self, trainer: str, random: np.random.RandomState) -> Point:
        """Return the point at which a chain should start."""


def _only_if(check: Callable[[DensityClassifier], bool]) -> Callable[[_Method], _Method]:
    """Offer a method only if `check` passes, as scikit-learn's `available_if`, but typed."""
    return available_if(check)


def _samples(estimator: DensityClassifier) -> bool:
    if estimator.sampler is None:
        raise AttributeError('A point estimate has no draws. Fit with sampler="hmc".')
    return True


def _trains(estimator: DensityClassifier) -> bool:
    return estimator.sampler is None


class DensityClassifier(ClassifierMixin, BaseEstimator, ABC):
    """The base of classifiers that model p(class, row), for (rows, features) arrays.

    Args:
        criterion: `"conditional"` is the likelihood of the labels given the rows, and `"joint"`
            that of both. With a sampler, these give the discriminative and the ordinary posterior.
        sampler: None for a point estimate. `"hmc"`, `"metropolis"` or a `Sampler` averages the
            predictions over draws from the posterior.
        trainer: `"dem"`, `"ebw"`, `"tm"`, `"viterbi"` or `"lbfgs"` for the conditional likelihood,
            and `"em"` for the joint. None means `"dem"` or `"em"`.
        prior_strength: pseudo-observations that draw the classes toward the pooled data.
            0 is maximum likelihood, and cannot be sampled.
        max_iter, tol: as in `HMMClassifier`.
        n_chains, n_draws, n_warmup, thin, n_kept, n_threads: as in `BayesianHMMClassifier`.
        random_state: seeds the starts and the chains.

    Attributes:
        classes_: (classes,). The labels, sorted.
        class_probabilities_: (classes,). Like all parameters, at the mode if there is a sampler.
        history_, n_iter_, stop_reason_: the trainer's run, as in `HMMClassifier`.
        chains_, diagnostics_: with a sampler, as in `BayesianHMMClassifier`.
    """

    def __init__(
        self,
        criterion: Literal["conditional", "joint"] = "conditional",
        sampler: str | Sampler | None = None,
        *,
        trainer: str | None = None,
        prior_strength: float = 1.0,
        max_iter: int = 500,
        tol: float = 1e-6,
        n_chains: int = 4,
        n_draws: int = 500,
        n_warmup: int = 200,
        thin: int = 1,
        n_kept: int = 1000,
        n_threads: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.criterion = criterion
        self.sampler = sampler
        self.trainer = trainer
        self.prior_strength = prior_strength
        self.max_iter = max_iter
        self.tol = tol
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.n_warmup = n_warmup
        self.thin = thin
        self.n_kept = n_kept
        self.n_threads = n_threads
        self.random_state = random_state

    @abstractmethod
    def _prepare(self, given: LabelledRows) -> tuple[Density, Search]:
        """Return the model that these rows call for."""

    def _feature_families(self) -> str | Sequence[str]:
        return "gaussian"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (rows, features) `X` and (rows,) labels. Warns if it did not converge."""
        self._check_settings()
        # If this fit fails, the last one's parameters must not pass for its result.
        for stale in ("class_probabilities_", "chains_", "diagnostics_"):
            self.__dict__.pop(stale, None)
        given = labelled_rows(self, X, y, self._feature_families())
        self._density, search = self._prepare(given)
        self.classes_, self._families = given.classes, given.families
        trainer = self.trainer or _USUAL_TRAINER[self.criterion]
        random = check_random_state(self.random_state)

        run = search.run(trainer, random)
        self.history_, self.stop_reason_ = run.history(), run.stop_reason
        self.n_iter_ = len(self.history_.objective) - 1
        if self.sampler is None:
            run.warn_if_cut_short()
            best, self._draws = run.point, [run.point.parameters]
        else:
            # Each chain searches alone, so that their agreement means something.
            modes = [run.point, *(search.mode(trainer, random) for _ in range(self.n_chains - 1))]
            best = max(modes, key=lambda mode: mode.objective)
            self._sample(Posterior(search.problem, self.criterion), modes, given.values, random)
        for name, value in self._density.describe(best.parameters).items():
            setattr(self, f"{name}_", value)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the likeliest class of each row, with shape (rows,)."""
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return p(class | row), or its posterior mean, with shape (rows, classes)."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Return the log of p(class | row), with shape (rows, classes)."""
        sums = np.concatenate([logsumexp(part, axis=0) for part in self._in_parts(X)])
        return log_softmax(sums, axis=1)

    @_only_if(_trains)
    def predict_joint_log_proba(self, X: ArrayLike) -> Floats:
        """Return log p(class, row), in the features' own units, with shape (rows, classes)."""
        values = self._rows(X)
        return self._density.log_joint(values)(self._draws[0])

    @_only_if(_samples)
    def predict_intervals(self, X: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the low and high ends of equal-tailed intervals for p(class | row).

        Each is (rows, classes).
        """
        self._check_is_sampled()
        return credible_intervals(map(np.exp, self._in_parts(X)), level)

    @_only_if(_samples)
    def predict_draws(self, X: ArrayLike) -> Floats:
        """Return p(class | row) under each draw, with shape (kept draws, rows, classes)."""
        self._check_is_sampled()
        return np.exp(np.hstack(list(self._in_parts(X))))

    @_only_if(_samples)
    def parameter_draws(self) -> list[dict[str, Any]]:
        """Return each kept draw's parameters by name, without the final underscore."""
        self._check_is_sampled()
        return [self._density.describe(draw) for draw in self._draws]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "class_probabilities_")

    def _check_is_sampled(self) -> None:
        """Refuse a sampler that was set after the fit, since its intervals would have no width."""
        check_is_fitted(self, "chains_")

    def _check_settings(self) -> None:
        if self.criterion not in _USUAL_TRAINER:
            raise unknown_choice("criterion", self.criterion, _USUAL_TRAINER)
        if self.trainer is not None:
            if self.trainer not in TRAINERS:
                raise unknown_choice("trainer", self.trainer, TRAINERS)
            if (self.trainer == "em") != (self.criterion == "joint"):
                raise InputError(
                    f"The trainer {self.trainer!r} does not raise the {self.criterion} "
                    "likelihood. Change the criterion, or leave the trainer as None."
                )
        check_ranges(self, {**TRAINING_RANGES, **PRIOR_RANGE, **_THREADS_RANGE})
        if self.sampler is not None:
            chosen_sampler(self.sampler)
            check_ranges(self, SAMPLING_RANGES)

    def _sample(
        self,
        posterior: Posterior,
        modes: list[Point],
        values: Floats,
        random: np.random.RandomState,
    ) -> None:
        self.chains_ = sample_from_modes(posterior, modes, self, random)
        found = map(posterior.coordinates.means, np.concatenate(self.chains_.positions))
        draws = [draw for draw in found if draw is not None]  # No chain leaves the limits.
        self._draws = [draws[number] for number in spread(len(draws), self.n_kept)]
        watched = values[spread(len(values), DIAGNOSED_EXAMPLES)]
        probabilities = np.exp(self._log_probabilities(watched, draws))
        self.diagnostics_ = diagnose_and_warn(self.chains_, probabilities)

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return checked_rows(self, X, self._families)

    def _in_parts(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield each draw's log probabilities for some rows at a time, to spare memory."""
        values = self._rows(X)
        for part in gen_batches(len(values), _ROWS_AT_ONCE):
            yield self._log_probabilities(values[part], self._draws)

    def _log_probabilities(self, values: Floats, draws: list[Floats]) -> Floats:
        log_joint = self._density.log_joint(values)
        return log_softmax(np.array([log_joint(draw) for draw in draws]), axis=2)
