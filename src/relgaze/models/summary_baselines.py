"""The named models `logistic` and `trees`: scikit-learn's classifiers on sentence summaries."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import Stored, stored_array
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import choose_setting, folds_with_every_class
from relgaze.models.linear import Linear, StoredLinear
from relgaze.models.summary_model import SummaryModel
from relgaze.models.trees import StoredTree, Tree

# Of each weight. scikit-learn calls it C.
_PRIOR_VARIANCES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)

_ROUND_STEP = 10
_ROUNDS = range(_ROUND_STEP, 201, _ROUND_STEP)
# Deeper trees and smaller leaves learn to recognise screens.
_DEPTH = 2
_LEAF_ROWS = 40


class Logistic(SummaryModel):
    """Multinomial logistic regression. A missing summary takes its training mean."""

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        x = np.nan_to_num(x)

        def predict(fold: Fold) -> Iterator[Floats]:
            path = LogisticRegression(max_iter=1000, warm_start=True)
            for variance in _PRIOR_VARIANCES:
                path.set_params(C=variance).fit(x[fold.train], labels[fold.train])
                yield path.predict_proba(x[fold.test])

        folds = folds_with_every_class(batch, self.random_state)
        variance = choose_setting(_PRIOR_VARIANCES, folds, labels, predict)
        fitted = LogisticRegression(C=variance, max_iter=1000).fit(x, labels)
        self.linear_ = Linear.from_estimator(fitted)
        return {"prior_variance": variance}

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        return self.linear_.predict_proba(np.nan_to_num(x))

    def _store(self) -> dict[str, Any]:
        return self.linear_.to_dict()

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid = StoredLinear.model_validate(stored)
        self.linear_ = Linear.from_stored(valid, n_columns, len(self.classes_))


class _StoredBoosting(Stored):
    intercepts: list[float]
    trees: list[list[StoredTree]]


class BoostedTrees(SummaryModel):
    """Gradient boosting of shallow trees. Each split learns which way a missing summary goes.

    Attributes:
        intercepts_, trees_: for each class, a number and the trees that add to it, for its score.
    """

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        def predict(fold: Fold) -> Iterator[Floats]:
            booster = self._boost(x[fold.train], labels[fold.train], _ROUNDS[-1])
            stages = booster.staged_predict_proba(x[fold.test])
            return islice(stages, _ROUND_STEP - 1, None, _ROUND_STEP)

        folds = folds_with_every_class(batch, self.random_state)
        with threadpool_limits(self.n_threads, user_api="openmp"):
            rounds = choose_setting(_ROUNDS, folds, labels, predict)
            booster = self._boost(x, labels, rounds)
        # scikit-learn has no public way to these. A test compares the predictions.
        self.intercepts_: Floats = booster._baseline_prediction[0]
        self.trees_ = [
            [Tree.from_booster_nodes(predictor.nodes) for predictor in of_class]
            for of_class in zip(*booster._predictors, strict=True)
        ]
        if len(self.classes_) == 2:  # The one score is the second class's log odds.
            self.intercepts_, self.trees_ = np.pad(self.intercepts_, (1, 0)), [[], *self.trees_]
        return {"rounds": rounds}

    def _boost(self, x: Floats, labels: Ints, rounds: int) -> Any:
        booster = HistGradientBoostingClassifier(
            max_iter=rounds,
            max_depth=_DEPTH,
            # A small study must still be able to split off its rarer class.
            min_samples_leaf=int(np.clip(len(x) // 10, 2, _LEAF_ROWS)),
            l2_regularization=10.0,
            max_features=0.3,
            max_bins=32,
            early_stopping=False,
            random_state=self.random_state,
        )
        # A column without any value cannot be binned.
        return booster.fit(np.where(np.isnan(x).all(axis=0), 0, x), labels)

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
