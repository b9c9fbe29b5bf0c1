"""Scores of predicted probabilities.

A bootstrap scores the same predictions thousands of times under different weights, which
scikit-learn's metrics are too slow for. The tests hold these to scikit-learn's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relgaze.data.arrays import Floats, Ints

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
"""Log loss counts a smaller probability as this one, as scikit-learn does."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """How a model fared on each labelled sentence. Every array is (sentences,).

    Attributes:
        labels, predicted: positions in `classes`.
        log_loss: minus the natural logarithm of the probability of the label.
        relevance_rank: the rank of p_R / (p_R + p_I), from 0, shared by ties. None unless
            the classes include R and I.
    """

    classes: tuple[str, ...]
    labels: Ints
    predicted: Ints
    log_loss: Floats
    relevance_rank: Ints | None

    @classmethod
    def of(cls, classes: Sequence[str], labels: Ints, probabilities: Floats) -> "Outcomes":
        """From `labels`, which are positions in `classes`, and (sentences, classes)."""
        of_label = probabilities[np.arange(len(labels)), labels]
        rank = None
        if {"R", "I"} <= set(classes):
            relevant = probabilities[:, classes.index("R")]
            either = relevant + probabilities[:, classes.index("I")]
            share = np.divide(relevant, either, out=np.full(len(labels), 0.5), where=either > 0)
            rank = np.unique(share, return_inverse=True)[1]
        log_loss = -np.log(np.maximum(of_label, SMALLEST_PROBABILITY))
        return cls(tuple(classes), labels, probabilities.argmax(axis=1), log_loss, rank)

    @property
    def correct(self) -> Floats:
        """1 where the most probable class is the label, else 0."""
        return (self.labels == self.predicted).astype(np.float64)

    def confusion(self, weights: Floats | None = None) -> Floats | Ints:
        """(classes, classes). Sentences by label (rows) and prediction (columns)."""
        n = len(self.classes)
        return np.bincount(self.labels * n + self.predicted, weights, n * n).reshape(n, n)

    def scores(self, weights: Floats) -> dict[str, float]:
        """Each score, with sentence `i` counted `weights[i]` times. NaN where it is undefined."""
        confusion = self.confusion(weights)
        right, support = confusion.diagonal(), confusion.sum(axis=1)
        log_loss = float(np.average(self.log_loss, weights=weights))
        scores = {
            "accuracy": float(right.sum() / support.sum()),
            "balanced_accuracy": float(np.mean(right[support > 0] / support[support > 0])),
            "log_loss": log_loss,
            "perplexity": float(np.exp(log_loss)),
        }
        if self.relevance_rank is not None:
            scores["auc"] = self._auc(self.relevance_rank, weights)
        return scores

    def _auc(self, rank: Ints, weights: Floats) -> float:
        """The chance that an R outranks an I, with a tie counted as half."""
        relevant, irrelevant = (
            np.bincount(rank, weights * (self.labels == self.classes.index(name))) for name in "RI"
        )
        pairs = relevant.sum() * irrelevant.sum()
        wins = (relevant * (irrelevant.cumsum() - irrelevant / 2)).sum()
        return float(wins / pairs) if pairs else np.nan
