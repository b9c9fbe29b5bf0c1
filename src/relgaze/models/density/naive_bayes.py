"""Naive Bayes, and the logistic regression that it amounts to (thesis 2.6.1)."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.models.density.estimator import Density, Search
from relgaze.models.density.input_checks import LabelledRows
from relgaze.models.density.mixture import IndependentFeatures, Mixtures, MixtureSearch
from relgaze.models.density.statistics import SufficientStatistics
from relgaze.models.samplers import Sampler


class _OneComponent(Mixtures):
    def describe(self, parameters: Floats) -> dict[str, Any]:
        named = self.structure.unflatten(parameters.copy())
        emissions = [means[:, 0] for means in named.emissions]
        return {
            "class_probabilities": named.classes,
            "emissions": self.structure.describe(emissions, self.n_features),
        }

    def linear_form(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return (classes, statistics) weights on the statistics, and (classes,) intercepts."""
        structure, named = self.structure, self.structure.unflatten(parameters)
        weights, intercepts = [], np.log(named.classes)
        for term, means in zip(structure.terms, named.emissions, strict=True):
            family = term.distribution(structure.variance_floor)
            natural, log_partition = family.natural(means[:, 0])
            weights.append(natural)
            if term.kind != "categorical":
                # The intercept pays the log partition function, and a missing value is refunded.
                weights.append(np.reshape(log_partition, (-1, 1)))
                intercepts -= log_partition
        return np.hstack(weights), intercepts


class NaiveBayesClassifier(IndependentFeatures):
    """Classifies rows whose features are independent given the class, each of its own family.

    NaN is a missing value, which is integrated out.

    Args:
        criterion: `"conditional"` raises the likelihood of the labels given the rows, and `"joint"`
            that of both.
        sampler: None for a point estimate. `"hmc"`, `"metropolis"` or a `Sampler` averages the
            predictions over draws from the posterior.
        trainer: as in `HMMClassifier`. None means `"dem"`, or `"em"` for the joint likelihood.
        prior_strength, max_iter, tol: as in `HMMClassifier`.
        n_chains, n_draws, n_warmup, thin, n_kept, n_threads: as in `BayesianHMMClassifier`.
        random_state: seeds the starts and the chains.
        families, variance_floor: as in `HMMClassifier`.

    Attributes:
        emissions_: for each feature, its (classes, ...) parameters by name.

    Example:
        >>> from relgaze.models import NaiveBayesClassifier
        >>> y = np.repeat([0, 1], 50)
        >>> X = np.random.default_rng(0).normal(y[:, None], 1, (100, 2))
        >>> model = NaiveBayesClassifier().fit(X, y)
        >>> model.predict([[-1, 0], [1, 2]]).tolist()
        [0, 1]
    """

    _density: _OneComponent

    def __init__(
        self,
        criterion: Literal["conditional", "joint"] = "conditional",
        sampler: str | Sampler | None = None,
        *,
        families: str | Sequence[str] = "gaussian",
        trainer: str | None = None,
        prior_strength: float = 1.0,
        variance_floor: float = 1e-3,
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
        super().__init__(
            criterion,
            sampler,
            trainer=trainer,
            prior_strength=prior_strength,
            max_iter=max_iter,
            tol=tol,
            n_chains=n_chains,
            n_draws=n_draws,
            n_warmup=n_warmup,
            thin=thin,
            n_kept=n_kept,
            n_threads=n_threads,
            random_state=random_state,
        )
        self.families = families
        self.variance_floor = variance_floor

    def to_logistic_regression(self) -> Pipeline:
        """Return a fitted pipeline that predicts the same as this model.

        Its steps are `SufficientStatistics` and a `LogisticRegression`.

        The weights are differences from the first class's natural parameters (equations 2.33
        to 2.35). The pipeline's `[-1].coef_` goes with its `[0].get_feature_names_out()`.
        """
        check_is_fitted(self)
        if hasattr(self, "chains_"):
            raise InputError(
                "An average over draws is not a logistic regression. Fit with sampler=None."
            )
        statistics = SufficientStatistics(self._families)
        statistics.terms_ = list(self._density.structure.terms)
        statistics.n_features_in_ = self.n_features_in_
        if hasattr(self, "feature_names_in_"):
            statistics.feature_names_in_ = self.feature_names_in_

        weights, intercepts = self._density.linear_form(self._draws[0])
        kept = slice(1 if len(self.classes_) == 2 else 0, None)  # as scikit-learn has it
        logistic = LogisticRegression()
        logistic.classes_, logistic.n_features_in_ = self.classes_, weights.shape[1]
        logistic.coef_ = (weights - weights[0])[kept]
        logistic.intercept_ = (intercepts - intercepts[0])[kept]
        return Pipeline([("statistics", statistics), ("logistic", logistic)])

    def _prepare(self, given: LabelledRows) -> tuple[Density, Search]:
        structure = self._structure(given, 1)
        density = _OneComponent(structure, len(given.families), self.n_threads)
        return density, MixtureSearch(self, given, structure, n_init=1)
