"""A classifier of the sentences on a screen, trained on trials that were cut short."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import softmax

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredClasses, known_labels, stored_frequencies
from relgaze.models.evaluation.splits import with_their_trials
from relgaze.models.features.partial import FEATURE_NAMES
from relgaze.models.features.visits import require_visits
from relgaze.models.linear_correction import (
    LinearCorrection,
    StoredCorrection,
    in_classes,
    tuned_correction,
)
from relgaze.models.partial.visits import VisitsSoFar, recorded_trials, sentence_features

if TYPE_CHECKING:
    from typing_extensions import Self

# So that a large study takes hardly longer than a small one.
_MOST_CUTS = 5000
_CUT_CHANCE = 0.5
_SMALLEST_SCALE = 0.1


class _StoredPartial(StoredCorrection):
    classes: StoredClasses
    features: list[str]
    frequencies: list[Annotated[float, Field(gt=0, le=1)]]
    base: dict[str, Any] | None = None


class Cuts(NamedTuple):
    """A row for each sentence that had been looked at, at each moment where a trial was cut.

    Attributes:
        features: (rows, `FEATURE_NAMES`).
        sequences: (rows,). The sentence's position in the batch.
    """

    features: Floats
    sequences: Ints


def cut_trials(batch: SequenceBatch, seed: int) -> Cuts:
    """Cut at the ends of fixations picked at random.

    Each has the same chance, however long its trial went on. Cutting every trial equally often, or
    at set shares of its length, would weight moments by their future.
    """
    trials = recorded_trials(batch)
    fixations = [int(trial.visits.fixation_count.sum()) for trial in trials]
    n_cuts = min(_MOST_CUTS, int(np.ceil(_CUT_CHANCE * sum(fixations))))
    picked = np.sort(np.random.default_rng(seed).choice(sum(fixations), n_cuts, replace=False))
    ends = np.cumsum(fixations)
    features, sequences = [], []
    for moment, number in zip(picked, np.searchsorted(ends, picked, side="right"), strict=True):
        trial = trials[number]
        visits = trial.visits.first_fixations(moment + 1 - ends[number] + fixations[number])
        seen, rows = sentence_features(visits, trial.sentence_lengths)
        features.append(rows)
        sequences.append(trial.sequences[seen])
    return Cuts(np.vstack(features), np.concatenate(sequences))


class PartialTrialModel:
    """Logistic regression on what has been seen of each sentence, and of the others.

    Attributes:
        classes_: (classes,). The labels seen in training, sorted.
        frequencies_: (classes,). Their shares, which a sentence has until it is looked at.
    """

    def __init__(self, random_state: int = 0, base: PartialTrialModel | None = None) -> None:
        """Make an unfitted model. With a `base`, `fit` learns only a correction of that model."""
        self.random_state = random_state
        self.base = base

    def fit(self, batch: SequenceBatch) -> Self:
        """Learn from a batch of sentences. Those without a label serve only as context."""
        self.classes_, labels = known_labels(batch)
        self.frequencies_: Floats = np.bincount(labels[labels >= 0]) / np.sum(labels >= 0)
        require_visits(batch.take(labels >= 0))
        batch = batch.take(with_their_trials(batch, np.flatnonzero(labels >= 0)))
        features, sequences = cut_trials(batch, self.random_state)
        centres, scales = features.mean(axis=0), features.std(axis=0).clip(_SMALLEST_SCALE)
        (weights, intercepts), _ = tuned_correction(
            self._base_scores(features),
            (features - centres) / scales,
            sequences,
            batch,
            self.random_state,
        )
        self.linear_ = LinearCorrection(
            weights / scales[:, None], intercepts - (centres / scales) @ weights
        )
        return self

    def predict_proba(self, visits: VisitsSoFar, sentence_lengths: Ints) -> Floats:
        """Predict (sentences on the screen, classes), given each sentence's length in words."""
        lengths = np.asarray(sentence_lengths)
        probabilities = np.tile(self.frequencies_, (len(lengths), 1))
        if len(visits.sentence):
            if visits.sentence.min() < 0 or visits.sentence.max() >= len(lengths):
                raise InputError(
                    f"The screen has {len(lengths)} sentences, and a visit is to none of them. "
                    "Number the sentences from 0, and give a length for each."
                )
            seen, features = sentence_features(visits, lengths)
            probabilities[seen] = self._probabilities(features)
        return probabilities

    def _probabilities(self, features: Floats) -> Floats:
        return softmax(self._base_scores(features) + self.linear_.scores(features), axis=1)

    def _base_scores(self, features: Floats) -> Floats:
        if self.base is None:
            return np.zeros((len(features), len(self.classes_)))
        unadapted = self.base._probabilities(features)
        return np.log(in_classes(unadapted, self.base.classes_, self.classes_, r_as_c=False))

    def to_dict(self) -> dict[str, Any]:
        """Return all that prediction needs, in a form that JSON can hold."""
        return {
            "classes": self.classes_.tolist(),
            "features": list(FEATURE_NAMES),
            "frequencies": self.frequencies_.tolist(),
            **self.linear_.to_dict(),
            "base": self.base.to_dict() if self.base else None,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a model from `to_dict`. Damage raises `InputError` or `ValidationError`."""
        valid = _StoredPartial.model_validate(stored)
        if tuple(valid.features) != FEATURE_NAMES:
            raise InputError("its features are not those of this release")
        n_classes = len(valid.classes)
        model = cls(base=None if valid.base is None else cls.from_dict(valid.base))
        model.classes_ = np.array(valid.classes)
        model.frequencies_ = stored_frequencies(valid.frequencies, n_classes)
        model.linear_ = LinearCorrection.from_stored(valid, len(FEATURE_NAMES), n_classes)
        return model
