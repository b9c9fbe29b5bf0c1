"""Logistic regression as scikit-learn estimators: by discriminative EM, and by sampling."""

import warnings
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, check_random_state

from relgaze.data.arrays import Floats
from relgaze.errors import unknown_choice
from relgaze.models.density.input_checks import checked_rows, labelled_rows
from relgaze.models.density.logistic_dem import BOUNDS, logistic_dem
from relgaze.models.density.logistic_objective import LogisticObjective
from relgaze.models.samplers import Sampler, sample
from relgaze.models.samplers.averaging import (
    CHAIN_RANGES,
    chosen_sampler,
    credible_intervals,
    diagnose_and_warn,
)
from relgaze.models.samplers.chains import Chains
from relgaze.models.setting_ranges import Ranges, check_ranges
from relgaze.models.trainers import TRAINING_RANGES

_PRIOR_RANGE: Ranges = {"C": (Real, 1e-12, 1e12)}
_ROWS_AT_ONCE = 1024
# In standard deviations of the Gaussian that fits at the mode.
_WIDTH = 2.0
_REMEDY = "Against divergences, lower C or use sampler=NoUTurn(target_acceptance=0.99)."


class _Logistic(ClassifierMixin, BaseEstimator):
    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the likeliest class of each row, with shape (rows,)."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return checked_rows(self, X, "gaussian")


class DEMLogisticRegression(_Logistic):
    """Fits binary or multinomial logistic regression by discriminative EM (thesis 4.2.4).

    The objective is that of scikit-learn's `LogisticRegression`, and never falls.

    Args:
        bound: on the curvature. `"local"` holds near the present weights, and is renewed in each
            iteration. `"global"` holds everywhere, so its iterations are cheaper but more.
        C: the variance of the Gaussian prior on each weight. Intercepts have a flat prior.
        accelerate: use the bound as a matrix, corrected by the latest steps. False gives the
            thesis's own update, on centred features, which may need many thousands of iterations.
        max_iter: the most iterations.
        tol: the run has converged when this much, in nats for each row, is left to gain.

    Attributes:
        classes_: (classes,). The labels, sorted.
        coef_, intercept_: (classes, features) and (classes,). Two classes have one row.
        history_: the objective at the start and after each iteration, with the passes and time.
        stop_reason_: `"converged"`, `"max_iter"`, or `"stalled"` if no step raised the objective.

    Example:
        >>> from relgaze.models import DEMLogisticRegression
        >>> y = np.repeat([0, 1], 50)
        >>> X = np.random.default_rng(0).normal(y[:, None], 1, (100, 2))
        >>> model = DEMLogisticRegression().fit(X, y)
        >>> model.predict([[-1, 0], [1, 2]]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        bound: str = "local",
        *,
        C: float = 1.0,
        accelerate: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-12,
    ) -> None:
        self.bound = bound
        self.C = C
        self.accelerate = accelerate
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> "DEMLogisticRegression":
        """Train on (rows, features) with one label a row. Warns if it did not converge."""
        if self.bound not in BOUNDS:
            raise unknown_choice("bound", self.bound, BOUNDS)
        check_ranges(self, {**_PRIOR_RANGE, **TRAINING_RANGES})
        given = labelled_rows(self, X, y, "gaussian")
        self.classes_ = given.classes
        objective = LogisticObjective(given.values, given.labels, self.C)
        run = logistic_dem(objective, self.bound, self.accelerate, self.max_iter, self.tol)
        self.coef_, self.intercept_ = objective.coefficients(run.point.parameters)
        self.history_, self.stop_reason_ = run.history(), run.stop_reason
        self.n_iter_ = run.iteration - 1
        if run.stop_reason != "converged":
            remedy = "Raise tol" if run.stop_reason == "stalled" else "Raise max_iter"
            remedy += ", or lower C" if self.accelerate else ", or use accelerate=True"
            warnings.warn(
                f"Training stopped before it had converged ({run.stop_reason}), at iteration "
                f"{self.n_iter_}. {remedy}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return each class's score, (rows, classes).

        With two classes it is the log odds of the second, (rows,).
        """
        scores = self._rows(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return p(class | row), with shape (rows, classes)."""
        return _probabilities(self._rows(X), self.coef_, self.intercept_)


class BayesianLogisticRegression(_Logistic):
    """Averages the predictions of `DEMLogisticRegression`'s model and prior over the posterior.

    Args:
        sampler: `"hmc"` (no-U-turn), or `"metropolis"`, which needs a `thin` of ten or more.
            Or a sampler with settings of its own, such as `NoUTurn(target_acceptance=0.99)`.
        C: the variance of the Gaussian prior on each weight. Intercepts have a flat prior.
        n_chains: chains, each from its own draw of the Gaussian that fits at the mode.
        n_draws: draws from each chain, after `n_warmup` that tune the sampler and are dropped.
        thin: iterations for each draw.
        random_state: seeds the chains.

    Attributes:
        classes_: (classes,). The labels, sorted.
        coef_draws_, intercept_draws_: (draws, classes, features) and (draws, classes), chain after
            chain. Two classes have one row.
        coef_, intercept_: their means.
        diagnostics_: the worst R-hat and effective sample sizes, of those and the log density.

    Example:
        >>> from relgaze.models import BayesianLogisticRegression
        >>> y = np.repeat([0, 1], 50)
        >>> X = np.random.default_rng(0).normal(y[:, None], 1, (100, 2))
        >>> model = BayesianLogisticRegression(n_chains=2, random_state=0).fit(X, y)
        >>> model.predict([[-1, 0], [1, 2]]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        sampler: str | Sampler = "hmc",
        *,
        C: float = 1.0,
        n_chains: int = 4,
        n_draws: int = 500,
        n_warmup: int = 200,
        thin: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.sampler = sampler
        self.C = C
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.n_warmup = n_warmup
        self.thin = thin
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> "BayesianLogisticRegression":
        """Sample, given (rows, features) with one label a row. Warns if the chains did not mix."""
        sampler = chosen_sampler(self.sampler)
        check_ranges(self, {**_PRIOR_RANGE, **CHAIN_RANGES})
        given = labelled_rows(self, X, y, "gaussian")
        self.classes_ = given.classes
        objective = LogisticObjective(given.values, given.labels, self.C)
        mode = logistic_dem(objective, "local", True, max_iter=200, tol=1e-12).point.parameters
        # The chains move where the posterior is about round, whatever the features' units.
        factor = objective.laplace_factor(mode)
        flat = factor.reshape(mode.size, -1)

        def density(position: Floats) -> tuple[float, Floats]:
            point = objective.evaluate(mode + factor @ position)
            return point.objective, objective.gradient(point).ravel() @ flat

        chains = sample(
            density,
            np.zeros((self.n_chains, flat.shape[1])),
            sampler,
            n_draws=self.n_draws,
            n_warmup=self.n_warmup,
            thin=self.thin,
            widths=_WIDTH,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
        )
        offsets = np.concatenate(chains.positions) @ flat.T
        weights, intercepts = objective.coefficients(mode + offsets.reshape(-1, *mode.shape))
        self.coef_draws_, self.intercept_draws_ = weights, intercepts
        self.coef_, self.intercept_ = weights.mean(axis=0), intercepts.mean(axis=0)
        self._diagnose(chains)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the posterior mean of p(class | row), with shape (rows, classes)."""
        return np.concatenate([part.mean(axis=0) for part in self._in_parts(X)])

    def predict_intervals(self, X: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the low and high ends of equal-tailed intervals for p(class | row).

        Each is (rows, classes).
        """
        return credible_intervals(self._in_parts(X), level)

    def _diagnose(self, chains: Chains) -> None:
        draws = np.dstack([self.coef_draws_, self.intercept_draws_])
        self.diagnostics_ = diagnose_and_warn(chains, draws, _REMEDY)

    def _in_parts(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield (draws, some rows, classes) probabilities, since all rows could fill memory."""
        rows = self._rows(X)
        for part in gen_batches(len(rows), _ROWS_AT_ONCE):
            yield _probabilities(rows[part], self.coef_draws_, self.intercept_draws_)


def _probabilities(rows: Floats, weights: Floats, intercepts: Floats) -> Floats:
    """Return (..., rows, classes) probabilities.

    The weights are (..., classes, features), and the intercepts (..., classes).
    """
    scores = weights @ rows.T + intercepts[..., None]
    if scores.shape[-2] == 1:
        scores = np.concatenate([np.zeros_like(scores), scores], axis=-2)
    return softmax(scores, axis=-2).swapaxes(-1, -2)
