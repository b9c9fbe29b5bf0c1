"""What the classifiers of sentence summaries share: their inputs, tuning and storage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import Stored, StoredClasses, encode_labels
from relgaze.models.evaluation.splits import Fold, inner_folds
from relgaze.models.summaries import Summaries

if TYPE_CHECKING:
    from typing_extensions import Self

Setting = TypeVar("Setting")


class _StoredSummaryModel(Stored):
    classes: StoredClasses
    end_cues: bool
    summaries: dict[str, Any]
    classifier: dict[str, Any]


class SummaryModel(ABC):
    """A `RelevanceModel` on `Summaries`.

    A subclass always meets at least two classes and one column. Its `x` is (sequences, columns),
    standardised, with NaN for a missing value. Its `labels` are positions in `classes_`.
    """

    end_cues: ClassVar[bool] = True

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads
        self._facts: dict[str, Any] = {}

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(self.summaries_.batch_features)

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        self.summaries_ = Summaries.fit(batch, end_cues=self.end_cues)
        self._facts = self._fit(self._rows(batch), labels, batch) if len(self.classes_) > 1 else {}
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        if len(self.classes_) == 1 or not len(batch):
            return np.ones((len(batch), len(self.classes_)))
        return self._predict(self._rows(batch), batch)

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

    def _rows(self, batch: SequenceBatch) -> Floats:
        # If no summary varied, a column of zeros lets a classifier learn the class frequencies.
        x = self.summaries_.transform(batch)
        return x if x.shape[1] else np.zeros((len(x), 1))

    def _folds(self, batch: SequenceBatch, labels: Ints) -> list[Fold]:
        """The inner folds of whole items that train on every class. There may be none."""
        folds = inner_folds(batch, seed=self.random_state)
        return [fold for fold in folds if len(np.unique(labels[fold.train])) == len(self.classes_)]

    @abstractmethod
    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        """Learn, and return facts for the training summary."""

    @abstractmethod
    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        """(sequences, classes). Probabilities."""

    @abstractmethod
    def _store(self) -> dict[str, Any]:
        """What `_fit` learned, in a form that JSON can hold."""

    @abstractmethod
    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        """Validate and take up what `_store` gave. `classes_` is already set."""


def held_out(
    folds: Sequence[Fold], labels: Ints, predict: Callable[[Fold], Iterable[Floats]]
) -> tuple[Floats, Ints]:
    """Predictions (settings, tested, classes) pooled over `folds`, and their labels (tested,).

    `predict` trains on a fold and yields (`fold.test`, classes) for each setting in turn, so that
    one fit can start from the last.
    """
    predictions = np.concatenate([list(predict(fold)) for fold in folds], axis=1)
    return predictions, np.concatenate([labels[fold.test] for fold in folds])


def least_log_loss(probabilities: Floats, labels: Ints) -> int:
    """The position of the best of (settings, rows, classes). The first wins a tie."""
    of_label = probabilities[:, np.arange(len(labels)), labels]
    return int(np.log(of_label.clip(np.finfo(float).eps)).sum(axis=1).argmax())


def choose_setting(
    settings: Sequence[Setting],
    folds: Sequence[Fold],
    labels: Ints,
    predict: Callable[[Fold], Iterable[Floats]],
) -> Setting:
    """The setting with the least held-out log loss, or without folds the middle one.

    `predict` yields probabilities, as for `held_out`.
    """
    if not folds:
        return settings[len(settings) // 2]
    return settings[least_log_loss(*held_out(folds, labels, predict))]
