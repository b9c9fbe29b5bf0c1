"""Classifiers of sequences, their trainers, and their evaluation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relgaze.models.density.discriminant import (
        LinearDiscriminantClassifier as LinearDiscriminantClassifier,
    )
    from relgaze.models.density.logistic import (
        BayesianLogisticRegression as BayesianLogisticRegression,
    )
    from relgaze.models.density.logistic import DEMLogisticRegression as DEMLogisticRegression
    from relgaze.models.density.mixture import MixtureClassifier as MixtureClassifier
    from relgaze.models.density.naive_bayes import NaiveBayesClassifier as NaiveBayesClassifier
    from relgaze.models.density.statistics import SufficientStatistics as SufficientStatistics
    from relgaze.models.density.topics.classifier import (
        TopicMixtureClassifier as TopicMixtureClassifier,
    )
    from relgaze.models.hmm.bayesian import BayesianHMMClassifier as BayesianHMMClassifier
    from relgaze.models.hmm.classifier import HMMClassifier as HMMClassifier

# Imported on first use, so that `relgaze --help` can list the named models without numpy.
_MODULE_OF = {
    "BayesianHMMClassifier": "hmm.bayesian",
    "BayesianLogisticRegression": "density.logistic",
    "DEMLogisticRegression": "density.logistic",
    "HMMClassifier": "hmm.classifier",
    "LinearDiscriminantClassifier": "density.discriminant",
    "MixtureClassifier": "density.mixture",
    "NaiveBayesClassifier": "density.naive_bayes",
    "SufficientStatistics": "density.statistics",
    "TopicMixtureClassifier": "density.topics.classifier",
}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
