"""A trained model, corrected with a few sessions of a lab's own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import RelevanceModel, StoredClasses, known_labels
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.features.summaries import Summaries
from relgaze.models.linear_correction import (
    LinearCorrection,
    StoredCorrection,
    in_classes,
    tuned_correction,
)
from relgaze.models.named import model_class
from relgaze.models.wrappers import restore

if TYPE_CHECKING:
    from typing_extensions import Self

# How far to trust the base takes few numbers to say, so those are shrunk less than the summaries'.
_TRUST_SCALE = 3.0


class _StoredAdaptation(StoredCorrection):
    classes: StoredClasses
    summaries: dict[str, Any]
    base_name: str
    base: dict[str, Any]
    r_as_c: bool = False


class AdaptedModel:
    """Adds to the base's log probabilities a linear function of them and of the summaries.

    It is a `RelevanceModel` with the lab's classes, whose `fit` leaves the base as it is.
    """

    def __init__(self, base_name: str, base: RelevanceModel, random_state: int = 0) -> None:
        self.base_name = base_name
        self.base = base
        self.random_state = random_state
        self.r_as_c = True

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.base.feature_names, *self.summaries_.batch_features)))

    @property
    def takes_noisy_gaze(self) -> bool:
        return getattr(self.base, "takes_noisy_gaze", False)

    def fit(self, batch: SequenceBatch) -> Self:
        """Learn from the batch's labelled sequences. The others serve only as context."""
        self.classes_, _ = known_labels(batch)
        self.summaries_, summaries = Summaries.fit_transform(batch)
        scores, features = self._inputs(batch, summaries)
        self.correction_, self.penalty_ = tuned_correction(
            scores, features, np.arange(len(batch)), batch, self.random_state
        )
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        scores, features = self._inputs(batch, self.summaries_.transform(batch))
        return softmax(scores + self.correction_.scores(features), axis=1)

    def _inputs(self, batch: SequenceBatch, summaries: Floats) -> tuple[Floats, Floats]:
        """Return the base's centred log probabilities in our classes, and the features to weigh."""
        unadapted = predict_blind(self.base, batch)
        scores = np.log(in_classes(unadapted, self.base.classes_, self.classes_, self.r_as_c))
        scores -= scores.mean(axis=1, keepdims=True)
        return scores, np.hstack([_TRUST_SCALE * scores, np.nan_to_num(summaries)])

    def training_summary(self) -> dict[str, Any]:
        return {"penalty": self.penalty_}

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "summaries": self.summaries_.to_dict(),
            **self.correction_.to_dict(),
            "base_name": self.base_name,
            "base": self.base.to_dict(),
            "r_as_c": self.r_as_c,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredAdaptation.model_validate(stored)
        model = cls(valid.base_name, restore(model_class(valid.base_name), valid.base))
        model.classes_, model.r_as_c = np.array(valid.classes), valid.r_as_c
        model.summaries_ = Summaries.from_dict(valid.summaries)
        n_classes, n_summaries = len(valid.classes), len(model.summaries_.names)
        model.correction_ = LinearCorrection.from_stored(valid, n_classes + n_summaries, n_classes)
        return model
