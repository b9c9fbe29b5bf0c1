"""What every named model offers, and the pieces that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Self

QUESTION_TASK_CLASSES = ("I", "R", "C")
"""Irrelevant, relevant, and the correct answer."""


class RelevanceModel(Protocol):
    """A classifier of the sequences in a batch. It may use the other sequences of their trial.

    Three attributes are optional. With a true `takes_unlabelled`, `fit` is also given its trials'
    unlabelled sequences. `takes_noisy_gaze` says that it needs no visits to words, and
    `balances_classes` that its probabilities are those for equally common classes.

    Attributes:
        classes_: (classes,). The labels seen in training, sorted.
    """

    classes_: NDArray[Any]

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None: ...

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Return the batch's features that the model reads."""

    def fit(self, batch: SequenceBatch) -> Self:
        """Learn from a batch in which every sequence has its label in `batch.index["label"]`."""

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        """Predict (sequences, classes) probabilities, in the order of `classes_`. Rows sum to 1."""

    def training_summary(self) -> dict[str, Any]:
        """Return facts about the last `fit`, such as why it stopped, that JSON can hold."""

    def to_dict(self) -> dict[str, Any]:
        """Return all that prediction needs, in a form that JSON can hold."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a model from `to_dict`. Damage raises `InputError` or `ValidationError`."""


class StoredFields(BaseModel):
    """The base of what is read back from JSON: exact types, finite numbers, no unknown keys."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid", frozen=True)


def _sorted_and_distinct(classes: list[str]) -> list[str]:
    if classes != sorted(set(classes)):
        raise ValueError("the classes must be sorted and distinct")
    return classes


StoredClasses = Annotated[list[str], Field(min_length=1), AfterValidator(_sorted_and_distinct)]

StoredWeight = Annotated[float, Field(ge=-1e6, le=1e6)]
"""Far beyond any fit, and small enough that no score overflows."""


def stored_array(name: str, numbers: Sequence[Any], shape: tuple[int, ...]) -> Floats:
    """Turn nested lists from a model file into an array, which must have `shape`."""
    if np.array(numbers, dtype=object).shape != shape:
        raise InputError(f"{name} must hold {' by '.join(map(str, shape))} numbers")
    return np.array(numbers, dtype=np.float64)


def stored_frequencies(frequencies: Sequence[float], n_classes: int) -> Floats:
    """Turn a model file's class shares into a (classes,) array, which must sum to 1."""
    if abs(sum(frequencies) - 1) > 1e-6:
        raise InputError("frequencies must sum to 1")
    return stored_array("frequencies", frequencies, (n_classes,))


def encode_labels(batch: SequenceBatch) -> tuple[NDArray[Any], Ints]:
    """Return the sorted classes of a training batch, and each sequence's position among them."""
    labels = batch.index["label"]
    if labels.empty or labels.isna().any():
        raise InputError("Training needs sequences, each with a label. Leave out the unlabelled.")
    return np.unique(labels.to_numpy(str), return_inverse=True)


def known_labels(batch: SequenceBatch) -> tuple[NDArray[Any], Ints]:
    """Return the sorted classes and each sequence's position among them, or -1 for no label."""
    labels = batch.index["label"]
    classes, _ = encode_labels(batch.take(labels.notna().to_numpy()))
    return classes, pd.Index(classes).get_indexer(labels).astype(np.int64)


def class_counts(batch: SequenceBatch) -> dict[str, int]:
    """Count how many sequences bear each label, in the order in which classes are shown."""
    counts = Counter(batch.index["label"].dropna())
    return {name: counts[name] for name in in_display_order(list(counts))}


def in_display_order(classes: Sequence[str]) -> list[str]:
    """Order classes for display: the question task's as I, R, C, and any others sorted."""
    if set(classes) <= set(QUESTION_TASK_CLASSES):
        return [name for name in QUESTION_TASK_CLASSES if name in classes]
    return sorted(classes)
