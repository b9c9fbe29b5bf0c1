"""The named models `crf` and `kernel-crf`: their features, tuning and storage."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.base import StoredFields, StoredWeight, stored_array
from relgaze.models.crf.graph import Graph
from relgaze.models.crf.likelihood import Field, FieldWeights, Penalties
from relgaze.models.evaluation.splits import Fold, inner_folds, with_their_trials
from relgaze.models.evaluation.tuning import choose_setting
from relgaze.models.kernels.features import KernelFeatures
from relgaze.models.summaries.model import SummaryModel

# Strongest first, which wins a tie. The first all but cuts the chain: where few screens are shown
# many times, which classes are neighbours is a fact about those screens.
_PAIR_PENALTIES = (10_000.0, 300.0, 10.0)
_TUNING_TOLERANCE = 1e-5
_FINAL_TOLERANCE = 1e-8


class _StoredFieldWeights(StoredFields):
    sentence: list[list[StoredWeight]]
    intercepts: list[StoredWeight]
    unread: list[StoredWeight]
    pairs: list[list[list[StoredWeight]]]


class LinearCRF(SummaryModel):
    """A sentence's potential is linear in its summaries, of which a missing one takes its mean.

    `fit` accepts sentences without a label, and sums over their classes.
    """

    takes_unlabelled = True
    _sentence_penalties: ClassVar[tuple[float, ...]] = (300.0, 100.0, 30.0, 10.0, 1.0)

    def _features(self, x: Floats) -> Floats:
        return np.nan_to_num(x)

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        features = self._features(x)
        # Correlated features slow the search. A rotation undoes that, and keeps the prior.
        means = features.mean(axis=0)
        features -= means
        rotation = np.linalg.eigh(features.T @ features)[1]
        features = features @ rotation
        start = FieldWeights.zeros(len(self.classes_), features.shape[1])
        penalties = self._tune(batch, features, labels, start)
        fit = Field(Graph.of(batch), features).fit(labels, penalties, start, _FINAL_TOLERANCE)
        if not fit.converged:
            warnings.warn(
                f"The random field had not converged after {fit.iterations} iterations.",
                InputWarning,
                stacklevel=3,
            )
        sentence = fit.weights.sentence @ rotation.T
        intercepts = fit.weights.intercepts - sentence @ means
        self.weights_ = fit.weights._replace(sentence=sentence, intercepts=intercepts)
        return {
            "sentence_penalty": penalties.sentence,
            "pair_penalty": penalties.pairs,
            "iterations": fit.iterations,
            "converged": fit.converged,
        }

    def _tune(
        self, batch: SequenceBatch, features: Floats, labels: Ints, start: FieldWeights
    ) -> Penalties:
        """Choose one penalty and then the other, by log loss on held-out items."""
        # Only labelled sentences are scored, but their whole trials are predicted.
        folds = [
            Fold(fold.train, fold.test[labels[fold.test] >= 0])
            for fold in inner_folds(batch, seed=self.random_state)
        ]

        def field_of(positions: Ints) -> tuple[Field, Ints]:
            whole = with_their_trials(batch, positions)
            return Field(Graph.of(batch.take(whole)), features[whole]), whole

        fields = {fold: (field_of(fold.train), field_of(fold.test)) for fold in folds}

        def best_of(candidates: Sequence[Penalties]) -> Penalties:
            def predict(fold: Fold) -> Iterator[Floats]:
                (training, trained), (testing, tested) = fields[fold]
                weights = start
                for each in candidates:
                    weights = training.fit(
                        labels[trained], each, weights, _TUNING_TOLERANCE
                    ).weights
                    yield testing.probabilities(weights)[labels[tested] >= 0]

            return choose_setting(candidates, folds, labels, predict)

        best = best_of([Penalties(each, _PAIR_PENALTIES[0]) for each in self._sentence_penalties])
        return best_of([best._replace(pairs=each) for each in _PAIR_PENALTIES]) if folds else best

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        return Field(Graph.of(batch), self._features(x)).probabilities(self.weights_)

    def _store(self) -> dict[str, Any]:
        return {name: part.tolist() for name, part in self.weights_._asdict().items()}

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid = _StoredFieldWeights.model_validate(stored)
        parts = FieldWeights.zeros(len(self.classes_), n_columns)._asdict()
        self.weights_ = FieldWeights(
            *(stored_array(name, getattr(valid, name), part.shape) for name, part in parts.items())
        )


class _StoredKernelField(StoredFields):
    kernel: dict[str, Any]
    weights: dict[str, Any]


class KernelCRF(LinearCRF):
    """A sentence's potential has a Gaussian-process prior, through a low-rank feature map."""

    _sentence_penalties = (3.0, 1.0, 0.3, 0.1, 0.03)

    def _features(self, x: Floats) -> Floats:
        return self.kernel_.transform(x)

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        self.kernel_ = KernelFeatures.fit(x, seed=self.random_state)
        return super()._fit(x, labels, batch)

    def _store(self) -> dict[str, Any]:
        return {"kernel": self.kernel_.to_dict(), "weights": super()._store()}

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid = _StoredKernelField.model_validate(stored)
        self.kernel_ = KernelFeatures.from_dict(valid.kernel, n_columns)
        super()._restore(valid.weights, len(self.kernel_.centres))
