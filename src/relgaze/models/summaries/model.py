"""What the classifiers of sentence summaries share: their inputs, tuning and storage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredClasses, StoredFields, encode_labels, known_labels
from relgaze.models.features.summaries import Summaries

if TYPE_CHECKING:
    from typing_extensions import Self


class _StoredSummaryModel(StoredFields):
    classes: StoredClasses
    end_cues: bool
    summaries: dict[str, Any]
    classifier: dict[str, Any]


class SummaryModel(ABC):
    """The base of the relevance models that read one row of `Summaries` for each sentence.

    A subclass always meets at least two classes and one column. Its `x` is (sequences, columns),
    standardised, with NaN for a missing value. Its `labels` are positions in `classes_`. If it
    `takes_unlabelled`, a sequence without a label has -1.
    """

    end_cues: ClassVar[bool] = True
    takes_unlabelled: ClassVar[bool] = False

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads
        self._facts: dict[str, Any] = {}

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(self.summaries_.batch_features)

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = (
            known_labels(batch) if self.takes_unlabelled else encode_labels(batch)
        )
        self.summaries_, x = Summaries.fit_transform(batch, self.end_cues)
        self._facts = self._fit(self._columns(x), labels, batch) if len(self.classes_) > 1 else {}
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        if len(self.classes_) == 1 or not len(batch):
            return np.ones((len(batch), len(self.classes_)))
        return self._predict(self._columns(self.summaries_.transform(batch)), batch)

    def training_summary(self) -> dict[str, Any]:
        return {"summaries": len(self.summaries_.names), **self._facts}

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "end_cues": self.end_cues,
            "summaries": self.summaries_.to_dict(),
            "classifier": self._store() if len(self.classes_) > 1 else {},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredSummaryModel.model_validate(stored)
        if valid.end_cues != cls.end_cues:
            raise InputError(f"end_cues must be {str(cls.end_cues).lower()} for this model")
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.summaries_ = Summaries.from_dict(valid.summaries)
        if len(valid.classes) > 1:
            model._restore(valid.classifier, max(len(model.summaries_.names), 1))
        return model

    def _columns(self, x: Floats) -> Floats:
        # If no summary varied, a column of zeros lets a classifier learn the class frequencies.
        return x if x.shape[1] else np.zeros((len(x), 1))

    @abstractmethod
    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        """Learn, and return facts for the training summary."""

    @abstractmethod
    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        """Predict the probabilities of the classes, with shape (sequences, classes)."""

    @abstractmethod
    def _store(self) -> dict[str, Any]:
        """Return what `_fit` learned, in a form that JSON can hold."""

    @abstractmethod
    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        """Validate and take up what `_store` gave. `classes_` is already set."""
