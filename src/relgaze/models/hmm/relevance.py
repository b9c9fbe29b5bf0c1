"""The named models `hmm` and `dhmm`: one HMM for each class, over the visits to a sentence."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, PositiveFloat
from sklearn.exceptions import ConvergenceWarning

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, encode_labels, stored_frequencies
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import best_prior, folds_with_every_class
from relgaze.models.features.emissions import BATCH_FEATURES, visit_families, visit_sequences
from relgaze.models.features.visits import require_visits
from relgaze.models.hmm.classifier import HMMClassifier

if TYPE_CHECKING:
    from typing_extensions import Self

# Some features take few values, and a state must not collapse onto one of them.
_VARIANCE_FLOOR = 0.02
_PRIOR_STRENGTHS = (300.0, 100.0, 30.0, 10.0)
_UNTUNED_PRIOR_STRENGTH = 30.0
# Comparing priors needs less precision than the final fit.
_TUNING = {"max_iter": 40, "tol": 1e-4}


class _StoredFrequencies(StoredFields):
    # The other keys are the estimator's.
    model_config = ConfigDict(extra="allow")

    frequencies: list[PositiveFloat] | None = None


class JointHMM:
    """An HMM for each class, with two states and an end state, fitted by maximum likelihood.

    Attributes:
        frequencies_: (classes,). The classes' shares in training, which an empty sequence is given.
            The HMM's own class probabilities will not do, since discriminative training bends them.
    """

    end_cues: ClassVar[bool] = True
    feature_names = BATCH_FEATURES
    n_states = 2

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, numbers = encode_labels(batch)
        self.frequencies_: Floats = np.bincount(numbers) / len(numbers)
        batch = training_sequences(batch)
        sequences, labels = self._sequences(batch), batch.index["label"].to_numpy(str)
        self.classifier_ = self._fit(sequences, labels, n_init=3, **self._settings(batch))
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        probabilities = np.tile(self.frequencies_, (len(batch), 1))
        if sequences := self._sequences(batch.visited()):
            probabilities[batch.lengths > 0] = self._probabilities(sequences)
        return probabilities

    def training_summary(self) -> dict[str, Any]:
        classifier = self.classifier_
        return {
            "trainer": classifier.trainer,
            "prior_strength": classifier.prior_strength,
            "iterations": classifier.n_iter_,
            "stop_reason": classifier.stop_reason_,
            "objective": classifier.history_.objective.tolist(),
        }

    def to_dict(self) -> dict[str, Any]:
        return self._store() | {"frequencies": self.frequencies_.tolist()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid, model = _StoredFrequencies.model_validate(stored), cls()
        model._restore(valid.model_extra or {})
        model.classes_ = model.classifier_.classes_
        if model.classifier_.families != list(visit_families(cls.end_cues).values()):
            raise InputError("families must be those of this model's features")
        # Older files have no frequencies.
        frequencies = valid.frequencies or model.classifier_.class_probabilities_.tolist()
        model.frequencies_ = stored_frequencies(frequencies, len(model.classes_))
        return model

    def _probabilities(self, sequences: list[Floats]) -> Floats:
        return self.classifier_.predict_proba(sequences)

    def _store(self) -> dict[str, Any]:
        return self.classifier_.to_dict()

    def _restore(self, stored: Mapping[str, Any]) -> None:
        self.classifier_ = HMMClassifier.from_dict(stored)

    def _sequences(self, batch: SequenceBatch) -> list[Floats]:
        return visit_sequences(batch, self.end_cues)

    def _settings(self, batch: SequenceBatch) -> dict[str, Any]:
        return {"trainer": "em", "prior_strength": 0.0}

    def _fit(self, sequences: list[Floats], labels: Any, **settings: Any) -> HMMClassifier:
        classifier = HMMClassifier(
            self.n_states,
            families=list(visit_families(self.end_cues).values()),
            end_state=self.end_cues,
            variance_floor=_VARIANCE_FLOOR,
            n_threads=self.n_threads,
            random_state=self.random_state,
            **settings,
        )
        with warnings.catch_warnings():
            # The training summary says why it stopped.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return classifier.fit(sequences, labels)


class DiscriminativeHMM(JointHMM):
    """The HMMs of `JointHMM`, fitted by discriminative EM with a prior chosen on held-out items."""

    def _settings(self, batch: SequenceBatch) -> dict[str, Any]:
        if len(self.classes_) < 2:  # There is nothing to discriminate.
            return super()._settings(batch)
        sequences, labels = self._sequences(batch), batch.index["label"].to_numpy(str)
        folds = folds_with_every_class(batch, self.random_state)

        def held_out(fold: Fold) -> Iterator[float]:
            train, test = ([sequences[i] for i in part] for part in (fold.train, fold.test))
            for strength in _PRIOR_STRENGTHS:
                fitted = self._fit(train, labels[fold.train], prior_strength=strength, **_TUNING)
                own = labels[fold.test, None] == fitted.classes_
                yield float(np.sum(fitted.predict_log_proba(test)[own]))

        best = (
            _PRIOR_STRENGTHS[best_prior(map(held_out, folds))] if folds else _UNTUNED_PRIOR_STRENGTH
        )
        return {"trainer": "dem", "prior_strength": best}


def training_sequences(batch: SequenceBatch) -> SequenceBatch:
    """Leave out empty sequences, which an HMM would take for short ones.

    A class that has no others keeps them, so that it still has an HMM.
    """
    require_visits(batch)
    labels, is_visited = batch.index["label"], batch.lengths > 0
    return batch.take(is_visited | ~labels.isin(labels[is_visited]).to_numpy())
