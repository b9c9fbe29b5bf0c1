"""The named model `trees`: scikit-learn's gradient boosting on summaries."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, stored_array
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import choose_setting, folds_with_every_class
from relgaze.models.exported.trees import StoredTree, Tree
from relgaze.models.summaries.model import SummaryModel

_ROUND_STEP = 10
_ROUNDS = range(_ROUND_STEP, 201, _ROUND_STEP)
# Deeper trees and smaller leaves learn to recognise screens.
_DEPTH = 2
_LEAF_ROWS = 40


def boost(
    x: Floats, labels: Ints, rounds: int, seed: int, depth: int = _DEPTH
) -> HistGradientBoostingClassifier:
    """Fit shallow trees, which see curves and interactions but can hardly memorise a screen."""
    booster = HistGradientBoostingClassifier(
        max_iter=rounds,
        max_depth=depth,
        # A small study must still be able to split off its rarer class.
        min_samples_leaf=int(np.clip(len(x) // 10, 2, _LEAF_ROWS)),
        l2_regularization=10.0,
        max_features=0.3,
        max_bins=32,
        early_stopping=False,
        random_state=seed,
    )
    # A column without any value cannot be binned.
    return booster.fit(np.where(np.isnan(x).all(axis=0), 0, x), labels)


class _StoredBoosting(StoredFields):
    intercepts: list[float]
    trees: list[list[StoredTree]]


class BoostedTrees(SummaryModel):
    """Gradient boosting of shallow trees. Each split learns which way a missing summary goes.

    Attributes:
        intercepts_, trees_: for each class, a number and the trees that add to it, for its score.
    """

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        def predict(fold: Fold) -> Iterator[Floats]:
            booster = boost(x[fold.train], labels[fold.train], _ROUNDS[-1], self.random_state)
            stages = booster.staged_predict_proba(x[fold.test])
            return islice(stages, _ROUND_STEP - 1, None, _ROUND_STEP)

        folds = folds_with_every_class(batch, self.random_state)
        with threadpool_limits(self.n_threads, user_api="openmp"):
            rounds = choose_setting(_ROUNDS, folds, labels, predict)
            booster = boost(x, labels, rounds, self.random_state)
        # scikit-learn has no public way to these. A test compares the predictions.
        self.intercepts_: Floats = booster._baseline_prediction[0]
        self.trees_ = [
            [Tree.from_booster_nodes(predictor.nodes) for predictor in of_class]
            for of_class in zip(*booster._predictors, strict=True)
        ]
        if len(self.classes_) == 2:  # The one score is the second class's log odds.
            self.intercepts_, self.trees_ = np.pad(self.intercepts_, (1, 0)), [[], *self.trees_]
        return {"rounds": rounds}

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        scores = np.tile(self.intercepts_, (len(x), 1))
        for position, trees in enumerate(self.trees_):
            scores[:, position] += sum(tree.predict(x)[:, 0] for tree in trees)
        return softmax(scores, axis=1)

    def _store(self) -> dict[str, Any]:
        return {
            "intercepts": self.intercepts_.tolist(),
            "trees": [[tree.to_dict() for tree in trees] for trees in self.trees_],
        }

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid = _StoredBoosting.model_validate(stored)
        self.intercepts_ = stored_array("intercepts", valid.intercepts, (len(self.classes_),))
        if len(valid.trees) != len(self.classes_):
            raise InputError("trees must hold one list for each class")
        self.trees_ = [
            [Tree.from_stored(tree, n_columns, 1) for tree in trees] for trees in valid.trees
        ]
