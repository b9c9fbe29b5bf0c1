"""Scores of predicted probabilities.

A bootstrap scores the same predictions thousands of times under different weights, which
scikit-learn's metrics are too slow for. The tests hold these to scikit-learn's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.models.evaluation.ranking import rank_screens

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
"""Log loss counts a smaller probability as this one, as scikit-learn does."""

BY_ITEM = "_by_item"
"""Ends the name of a score in which every item counts equally."""


class Mean(NamedTuple):
    """A score that is a weighted mean of `terms`, or its exponential. Both are (sentences,)."""

    terms: Floats
    weights: Floats
    exponential: bool = False

    @property
    def summands(self) -> Floats:
        """Return what each sentence adds above and below the line, with shape (sentences, 2)."""
        return np.column_stack([self.terms * self.weights, self.weights])

    def of_sums(self, sums: Floats) -> Floats:
        """Return the score, (draws,), from (draws, 2) sums of `summands`."""
        mean = _ratio(*sums.T)
        return np.exp(mean) if self.exponential else mean

    def by(self, groups: Ints) -> "Mean":
        """Return the mean in which all `groups`, (sentences,) from 0, count equally."""
        totals = np.bincount(groups, self.weights).astype(np.float64)[groups]
        return self._replace(weights=np.nan_to_num(_ratio(self.weights, totals)))


class Pairs(NamedTuple):
    """The pairs of a relevant and an irrelevant sentence of one fold, counted for the AUC.

    Attributes:
        relevant, irrelevant: positions of sentences. The irrelevant are by fold, then by score.
        bounds: (4, relevant). Places among the irrelevant: where a relevant sentence's fold
            starts, where its ties start and end, and where its fold ends.
    """

    relevant: Ints
    irrelevant: Ints
    bounds: Ints

    @classmethod
    def of(cls, scores: Floats, is_relevant: Bools, is_irrelevant: Bools, folds: Ints) -> "Pairs":
        """Pair the sentences. Every argument is (sentences,)."""
        starts = folds * len(scores)
        keys = starts + np.unique(scores, return_inverse=True)[1]
        relevant, irrelevant = np.flatnonzero(is_relevant), np.flatnonzero(is_irrelevant)
        irrelevant = irrelevant[np.argsort(keys[irrelevant], kind="stable")]
        edges = np.array([starts, keys, keys + 1, starts + len(scores)])[:, relevant]
        return cls(relevant, irrelevant, np.searchsorted(keys[irrelevant], edges))

    @property
    def size(self) -> int:
        """Return the number of pairs."""
        return int((self.bounds[-1] - self.bounds[0]).sum())

    def under(self, draws: Floats) -> Floats:
        """Return the chance, (draws,), that the relevant one scores higher. A tie is a half."""
        # With the draws last, each step copies or adds whole rows.
        by_sentence = draws.T
        below = np.zeros((len(self.irrelevant) + 1, len(draws)))
        np.cumsum(by_sentence[self.irrelevant], axis=0, out=below[1:])
        relevant = by_sentence[self.relevant]
        start, low, high, end = (np.einsum("sd,sd->d", relevant, below[b]) for b in self.bounds)
        return _ratio((low + high) / 2 - start, end - start)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """How a model fared on each labelled sentence. Every array is (sentences,).

    Attributes:
        labels, predicted: positions in `classes`.
        log_loss: minus the natural logarithm of the probability of the label.
        measures: how to compute each score but the balanced accuracy, by its name.
    """

    classes: tuple[str, ...]
    labels: Ints
    predicted: Ints
    log_loss: Floats
    measures: dict[str, Mean | Pairs]

    @classmethod
    def of(
        cls, classes: Sequence[str], labels: Ints, probabilities: Floats, folds: Ints | None = None
    ) -> "Outcomes":
        """Judge (sentences, classes) by `labels`, which are positions in `classes`.

        The AUC is of R against I, or without R of C against I. It compares only sentences of one
        of the `folds`, (sentences,), since each fold's model has a level of its own.
        """
        predicted, each = probabilities.argmax(axis=1), np.ones(len(labels))
        log_loss = _surprise(probabilities[np.arange(len(labels)), labels])
        measures: dict[str, Mean | Pairs] = {
            "accuracy": Mean((labels == predicted).astype(np.float64), each),
            "log_loss": Mean(log_loss, each),
            "perplexity": Mean(log_loss, each, exponential=True),
        }
        if name := auc_class(classes):
            high, low = classes.index(name), classes.index("I")
            share = _ratio(probabilities[:, high], probabilities[:, [high, low]].sum(axis=1))
            folds = np.zeros(len(labels), np.int64) if folds is None else folds
            pairs = Pairs.of(np.nan_to_num(share, nan=0.5), labels == high, labels == low, folds)
            if pairs.size:
                measures["auc"] = pairs
        return cls(tuple(classes), labels, predicted, log_loss, measures)

    def with_ranks(self, screens: Ints, is_sought: Bools, scores: Floats) -> "Outcomes":
        """Add the scores of `rank_screens`, as means over the screens that have a sought sentence.

        The arguments list these sentences, and then any unread ones of the same screens.
        """
        ranks, own = rank_screens(screens, is_sought, scores), screens[: len(self.labels)]
        # A screen's sentences share its one vote, so that it is resampled with them.
        weights = (np.bincount(screens, is_sought) > 0)[own] / np.bincount(own)[own]
        if not weights.any():
            return self
        added = {
            "ranked_first": Mean(ranks.first[own], weights),
            "reciprocal_rank": Mean(ranks.reciprocal_rank[own], weights),
            "choice_perplexity": Mean(_surprise(ranks.share)[own], weights, exponential=True),
        }
        return replace(self, measures={**self.measures, **added})

    def with_item_means(self, items: Ints) -> "Outcomes":
        """Add a twin of each mean, in which all `items`, (sentences,) from 0, count equally."""
        means = {name: each for name, each in self.measures.items() if isinstance(each, Mean)}
        added = {name + BY_ITEM: mean.by(items) for name, mean in means.items()}
        return replace(self, measures={**self.measures, **added})

    def with_balanced_loss(self) -> "Outcomes":
        """Add `balanced_log_loss`, in which all classes count equally."""
        loss = Mean(self.log_loss, np.ones(len(self.labels))).by(self.labels)
        return replace(self, measures={**self.measures, "balanced_log_loss": loss})

    @property
    def correct(self) -> Floats:
        """Return 1 where the most probable class is the label, else 0."""
        return (self.labels == self.predicted).astype(np.float64)

    def confusion(self, weights: Floats | None = None) -> Floats | Ints:
        """Count sentences by label (rows) and prediction (columns), as (classes, classes)."""
        n = len(self.classes)
        return np.bincount(self.labels * n + self.predicted, weights, n * n).reshape(n, n)

    def scores(self, weights: Floats) -> dict[str, float]:
        """Return each score, with sentence `i` counted `weights[i]` times.

        NaN where it is undefined.
        """
        return {name: float(values[0]) for name, values in self.under(weights[None]).items()}

    def under(self, draws: Floats) -> dict[str, Floats]:
        """Return each score, (draws,), with sentences counted as in (draws, sentences)."""
        # One product reads the draws once for all means.
        means, summands = self._summands
        *own, recalls = np.hsplit(draws @ summands, 2 * np.arange(1, len(means) + 1))
        sums = dict(zip(means, own, strict=True))
        scores = {
            name: each.of_sums(sums[name]) if isinstance(each, Mean) else each.under(draws)
            for name, each in self.measures.items()
        }
        balanced = np.nanmean(_ratio(*np.hsplit(recalls, 2)), axis=1)
        return {"accuracy": scores.pop("accuracy"), "balanced_accuracy": balanced, **scores}

    @cached_property
    def _summands(self) -> tuple[list[str], Floats]:
        """Name the means, and give their `summands` side by side, followed by the recalls'."""
        means = {name: each for name, each in self.measures.items() if isinstance(each, Mean)}
        bears = np.eye(len(self.classes))[self.labels]
        recalls = bears * self.correct[:, None], bears
        return list(means), np.hstack([*(mean.summands for mean in means.values()), *recalls])


def auc_class(classes: Sequence[str]) -> str | None:
    """Return the class that the AUC sets against I: R, or else C."""
    return next((name for name in "RC" if name in classes and "I" in classes), None)


def _surprise(probabilities: Floats) -> Floats:
    return -np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
