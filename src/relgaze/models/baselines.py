"""The models that any other must beat: class frequencies, the screen's layout, and mean gaze."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveFloat
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

from relgaze.data.arrays import Floats, Ints
from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import (
    StoredClasses,
    StoredFields,
    encode_labels,
    stored_array,
    stored_frequencies,
)
from relgaze.models.exported.linear import Linear, StoredLinear
from relgaze.models.exported.trees import StoredTree, Tree
from relgaze.models.features.cues import is_withheld
from relgaze.models.features.layout import screen_layouts

if TYPE_CHECKING:
    from typing_extensions import Self

_N_TREES = 30
_MOST_POSITIONS = 40
# Too little to move a score, but enough to fit features that are constant or collinear.
_SHRINKAGE = 1e-6


class _Baseline:
    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads

    def training_summary(self) -> dict[str, Any]:
        return {}


class _StoredMajority(StoredFields):
    classes: StoredClasses
    frequencies: list[PositiveFloat]


class Majority(_Baseline):
    """Gives every sentence the class frequencies of the training data."""

    feature_names: tuple[str, ...] = ()
    takes_noisy_gaze = True

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        self.frequencies_: Floats = np.bincount(labels) / len(labels)
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        return np.tile(self.frequencies_, (len(batch), 1))

    def to_dict(self) -> dict[str, Any]:
        return {"classes": self.classes_.tolist(), "frequencies": self.frequencies_.tolist()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredMajority.model_validate(stored)
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.frequencies_ = stored_frequencies(valid.frequencies, len(valid.classes))
        return model


class _StoredLayout(_StoredMajority):
    n_lines: int = Field(ge=1, le=_MOST_POSITIONS)
    trees: list[StoredTree] = Field(min_length=1)


class LayoutBaseline(_Baseline):
    """A random forest on where a sentence stood and on the lengths of its screen's sentences.

    It can score well only by recognising screens, and so exposes a split that shares them.
    """

    feature_names: tuple[str, ...] = ("sentence_length",)

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        self.frequencies_: Floats = np.bincount(labels) / len(labels)
        self.n_positions_ = int(np.clip(batch.positions.max(), 1, _MOST_POSITIONS))
        forest = RandomForestClassifier(
            _N_TREES, min_samples_leaf=2, random_state=self.random_state, n_jobs=self.n_threads
        )
        forest.fit(screen_layouts(batch, self.n_positions_), labels)
        self.trees_ = [Tree.from_estimator(tree) for tree in forest.estimators_]
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        # The forest saw them in single precision.
        layouts = screen_layouts(batch, self.n_positions_).astype(np.float32)
        # The class frequencies vote as one more tree, so that no class is held impossible.
        votes = self.frequencies_ + sum(tree.predict(layouts) for tree in self.trees_)
        return votes / (len(self.trees_) + 1)

    def training_summary(self) -> dict[str, Any]:
        return {"trees": len(self.trees_)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "frequencies": self.frequencies_.tolist(),
            "n_lines": self.n_positions_,
            "trees": [tree.to_dict() for tree in self.trees_],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredLayout.model_validate(stored)
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.frequencies_ = stored_frequencies(valid.frequencies, len(valid.classes))
        model.n_positions_ = valid.n_lines
        model.trees_ = [
            Tree.from_stored(tree, 2 + valid.n_lines, len(valid.classes)) for tree in valid.trees
        ]
        leaves = np.vstack([tree.leaves for tree in model.trees_])
        if (leaves < 0).any() or not np.allclose(leaves.sum(axis=1), 1):
            raise InputError("a tree's leaf must hold probabilities that sum to 1")
        return model


class _StoredDiscriminant(StoredLinear):
    classes: StoredClasses
    means: list[float]
    scales: list[PositiveFloat]


class LinearDiscriminant(_Baseline):
    """Linear discriminant analysis of the visit features, averaged over each sentence.

    A feature that a sentence wholly lacks takes its training mean.
    """

    feature_names: tuple[str, ...] = VISIT_FEATURE_NAMES

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        if len(labels) == len(self.classes_):
            raise InputError(
                "A linear discriminant needs a class with at least two labelled sentences. "
                "Give more data, or choose another model."
            )
        averages = batch.means(self.feature_names)
        averages[:, np.isnan(averages).all(axis=0)] = 0
        scaler = StandardScaler().fit(averages)
        self.means_: Floats = scaler.mean_
        self.scales_: Floats = scaler.scale_
        self.linear_ = _discriminants(self._standardise(averages), labels)
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        standardised = self._standardise(batch.means(self.feature_names))
        return self.linear_.predict_proba(standardised * ~is_withheld(batch, self.feature_names))

    def _standardise(self, averages: Floats) -> Floats:
        return np.nan_to_num((averages - self.means_) / self.scales_)

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "means": self.means_.tolist(),
            "scales": self.scales_.tolist(),
            **self.linear_.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredDiscriminant.model_validate(stored)
        n_classes, n_features = len(valid.classes), len(cls.feature_names)
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.means_ = stored_array("means", valid.means, (n_features,))
        model.scales_ = stored_array("scales", valid.scales, (n_features,))
        model.linear_ = Linear.from_stored(valid, n_features, n_classes)
        return model


def _discriminants(features: Floats, labels: Ints) -> Linear:
    """Return the scores whose softmax is the posterior."""
    if labels.max() == 0:
        return Linear(np.zeros((1, features.shape[1])), np.zeros(1))
    with warnings.catch_warnings():
        # A class with one example adds nothing to the pooled covariance, as it should.
        warnings.filterwarnings("ignore", "Only one sample available")
        fitted = LinearDiscriminantAnalysis("lsqr", _SHRINKAGE).fit(features, labels)
    return Linear.from_estimator(fitted)
