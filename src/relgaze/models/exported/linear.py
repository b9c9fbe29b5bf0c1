"""A linear classifier as its weights and intercepts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from relgaze.data.arrays import Floats
from relgaze.models.base import StoredFields, stored_array


class StoredLinear(StoredFields):
    """The fields that a `Linear` has in a model file."""

    weights: list[list[float]]
    intercepts: list[float]


@dataclass(frozen=True, eq=False)
class Linear:
    """A score for each class, from `weights` (classes, features) and `intercepts` (classes,)."""

    weights: Floats
    intercepts: Floats

    @classmethod
    def from_estimator(cls, estimator: Any) -> "Linear":
        """Export an estimator whose probabilities are the softmax of its scores."""
        weights, intercepts = estimator.coef_, estimator.intercept_
        if len(estimator.classes_) == 2:  # scikit-learn keeps only the second class's log odds
            return cls(np.pad(weights, ((1, 0), (0, 0))), np.pad(intercepts, (1, 0)))
        return cls(weights, intercepts)

    @classmethod
    def from_stored(cls, stored: StoredLinear, n_features: int, n_classes: int) -> "Linear":
        """Check the shapes, and build the classifier."""
        return cls(
            stored_array("weights", stored.weights, (n_classes, n_features)),
            stored_array("intercepts", stored.intercepts, (n_classes,)),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the weights and intercepts in the form that `StoredLinear` reads."""
        return {"weights": self.weights.tolist(), "intercepts": self.intercepts.tolist()}

    def scores(self, rows: Floats) -> Floats:
        """Return the (rows, classes) scores of (rows, features)."""
        return rows @ self.weights.T + self.intercepts

    def predict_proba(self, rows: Floats) -> Floats:
        """Return the softmax of the scores, with shape (rows, classes)."""
        return softmax(self.scores(rows), axis=1)
