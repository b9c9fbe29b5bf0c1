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
from relgaze.models.base import Stored, StoredClasses, encode_labels, stored_array
from relgaze.models.correction import Correction, fit_correction
from relgaze.models.partial.features import FEATURE_NAMES, sentence_features
from relgaze.models.partial.visits import VisitsSoFar, recorded_trials

if TYPE_CHECKING:
    from typing_extensions import Self

# The expected number of cuts, at most, so that a large study takes no longer.
_MOST_CUTS = 5000
_CUT_CHANCE = 0.5
_PENALTY = 10.0
_SMALLEST_SCALE = 0.1

_Bounded = Annotated[float, Field(ge=-1e6, le=1e6)]


class _StoredPartial(Stored):
    classes: StoredClasses
    features: list[str]
    frequencies: list[Annotated[float, Field(gt=0, le=1)]]
    weights: list[list[_Bounded]]
    intercepts: list[_Bounded]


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

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, batch: SequenceBatch) -> Self:
        """Learn from a batch of sentences, each with its label."""
        self.classes_, labels = encode_labels(batch)
        self.frequencies_: Floats = np.bincount(labels) / len(labels)
        cuts = cut_trials(batch, self.random_state)
        base = np.zeros((len(cuts.features), len(self.classes_)))
        self.linear_ = _fit_linear(base, cuts, labels, _PENALTY)
        return self

    def predict_proba(self, visits: VisitsSoFar, sentence_lengths: Ints) -> Floats:
        """(sentences on the screen, classes), given each sentence's length in words."""
        lengths = np.asarray(sentence_lengths)
        probabilities = np.tile(self.frequencies_, (len(lengths), 1))
        if len(visits.sentence):
            if visits.sentence.min() < 0 or visits.sentence.max() >= len(lengths):
                raise InputError(
                    f"The screen has {len(lengths)} sentences, and a visit is to none of them. "
                    "Number the sentences from 0, and give a length for each."
                )
            seen, features = sentence_features(visits, lengths)
            probabilities[seen] = softmax(self.linear_.scores(features), axis=1)
        return probabilities

    def to_dict(self) -> dict[str, Any]:
        """All that prediction needs, in a form that JSON can hold."""
        return {
            "classes": self.classes_.tolist(),
            "features": list(FEATURE_NAMES),
            "frequencies": self.frequencies_.tolist(),
            "weights": self.linear_.weights.tolist(),
            "intercepts": self.linear_.intercepts.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Undo `to_dict`. Damage raises `InputError` or pydantic's `ValidationError`."""
        valid = _StoredPartial.model_validate(stored)
        if tuple(valid.features) != FEATURE_NAMES:
            raise InputError("its features are not those of this release")
        if abs(sum(valid.frequencies) - 1) > 1e-6:
            raise InputError("frequencies must sum to 1")
        n_classes = len(valid.classes)
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.frequencies_ = stored_array("frequencies", valid.frequencies, (n_classes,))
        model.linear_ = Correction(
            stored_array("weights", valid.weights, (len(FEATURE_NAMES), n_classes)),
            stored_array("intercepts", valid.intercepts, (n_classes,)),
        )
        return model


def _fit_linear(base: Floats, cuts: Cuts, labels: Ints, penalty: float) -> Correction:
    """A correction of `base` that takes the features as they are, not standardised."""
    centres, scales = cuts.features.mean(axis=0), cuts.features.std(axis=0).clip(_SMALLEST_SCALE)
    # However often a sentence was cut, it is one observation.
    row_weight = len(np.unique(cuts.sequences)) / len(cuts.sequences)
    weights, intercepts = fit_correction(
        base, (cuts.features - centres) / scales, labels[cuts.sequences], penalty, row_weight
    )
    return Correction(weights / scales[:, None], intercepts - (centres / scales) @ weights)
