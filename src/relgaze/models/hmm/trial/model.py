"""The trial-level model as a `RelevanceModel`: tuning, prediction and storage."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import (
    StoredClasses,
    StoredFields,
    StoredWeight,
    encode_labels,
    stored_array,
)
from relgaze.models.evaluation.splits import Fold, inner_folds
from relgaze.models.evaluation.tuning import best_prior
from relgaze.models.features.passes import BATCH_FEATURES
from relgaze.models.hmm.trial.evidence import PHASE_CUES, Encoder, Scales, TrialEvidence
from relgaze.models.hmm.trial.inference import LARGEST_CHOICE
from relgaze.models.hmm.trial.weights import TrialWeights, fit_weights
from relgaze.models.quasi_newton import ROUGHLY

if TYPE_CHECKING:
    from typing_extensions import Self

# The strongest first, since each fit starts from the one before.
_PRIOR_STRENGTHS = (500.0, 150.0, 50.0, 15.0, 5.0)
_UNTUNED_PRIOR_STRENGTH = 50.0


class _StoredTrialWeights(StoredFields):
    classes: list[StoredWeight]
    choice: list[Annotated[float, Field(ge=-LARGEST_CHOICE, le=LARGEST_CHOICE)]]
    cues: list[list[StoredWeight]]
    phases: list[list[StoredWeight]]
    phase_labels: list[list[list[StoredWeight]]]


class _StoredModel(StoredFields):
    classes: StoredClasses
    end_cues: bool
    pass_scales: Scales
    sentence_scales: Scales
    weights: _StoredTrialWeights


class GlobalHMM:
    """A model of all of a trial's labels at once, with hidden phases of reading and a choice."""

    end_cues: ClassVar[bool] = True
    n_phases: ClassVar[int] = 3
    feature_names: tuple[str, ...] = BATCH_FEATURES

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        self.encoder_, evidence = Encoder.fit(batch, self.end_cues)
        strength, tuned = _tune(evidence, labels, inner_folds(batch, seed=self.random_state))
        start = tuned.in_phases(self.n_phases)
        self.weights_, iterations, stop_reason = fit_weights(start, evidence, labels, strength)
        self._summary = {
            "trainer": "bfgs",
            "prior_strength": strength,
            "iterations": iterations,
            "stop_reason": stop_reason,
        }
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        if not len(batch):
            return np.empty((0, len(self.classes_)))
        return self.weights_.posterior(self.encoder_.encode(batch)).marginals()

    def training_summary(self) -> dict[str, Any]:
        return dict(self._summary)

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "end_cues": self.encoder_.end_cues,
            "pass_scales": self.encoder_.pass_scales.model_dump(),
            "sentence_scales": self.encoder_.sentence_scales.model_dump(),
            "weights": {name: part.tolist() for name, part in self.weights_._asdict().items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredModel.model_validate(stored)
        n_classes, phases = len(valid.classes), (1 + len(PHASE_CUES), cls.n_phases)
        shapes = {
            "classes": (n_classes,),
            "choice": (n_classes,),
            "cues": (n_classes, len(valid.sentence_scales.names)),
            "phases": phases,
            "phase_labels": (n_classes, *phases),
        }
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.encoder_ = Encoder(valid.end_cues, valid.pass_scales, valid.sentence_scales)
        model.weights_ = TrialWeights(
            **{name: stored_array(name, part, shapes[name]) for name, part in valid.weights}
        )
        model._summary = {}
        return model


def _tune(evidence: TrialEvidence, labels: Ints, folds: list[Fold]) -> tuple[float, TrialWeights]:
    """Choose the prior strength that predicts held-out items best, with one phase for speed.

    One fold's weights under that prior are returned too, for the final fit to start from.
    """
    start = TrialWeights.start(evidence, np.bincount(labels), n_phases=1)
    if not folds:
        return _UNTUNED_PRIOR_STRENGTH, start
    evidence = evidence.in_one_stretch()
    path: list[TrialWeights] = []

    def held_out(fold: Fold) -> Iterator[float]:
        train, test = ((evidence.take(part), labels[part]) for part in (fold.train, fold.test))
        weights = start
        for strength in _PRIOR_STRENGTHS:
            weights = fit_weights(weights, *train, strength, ROUGHLY).weights
            if fold is folds[-1]:
                path.append(weights)
            yield weights.log_likelihood(*test)[0]

    best = best_prior(map(held_out, folds))
    return _PRIOR_STRENGTHS[best], path[best]
