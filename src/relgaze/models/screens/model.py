"""A small model of whole screens, for studies of a few hundred trials."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch

# The module, and not its class: the summaries import this package's features in turn.
from relgaze.models import summaries
from relgaze.models.base import Stored, StoredClasses, encode_labels, stored_array

if TYPE_CHECKING:
    from typing_extensions import Self

# The prior variance of a weight, in log odds for each standard deviation of its summary.
_PRIOR_VARIANCE = 0.05


class _StoredScreenModel(Stored):
    classes: StoredClasses
    summaries: dict[str, Any]
    weights: list[list[float]]
    intercepts: list[float]


class ScreenModel:
    """Logistic regression with a tight prior, in which every class counts equally.

    Its probabilities are thus those for classes that are equally common, and its most probable
    class is the choice that serves balanced accuracy. A missing summary takes its training mean.
    """

    end_cues: ClassVar[bool] = True

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.summaries_.batch_features

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        self.summaries_ = summaries.Summaries.fit(batch, end_cues=self.end_cues)
        self.weights_: Floats = np.zeros((len(self.classes_), len(self.summaries_.names)))
        self.intercepts_: Floats = np.zeros(len(self.classes_))
        if len(self.classes_) > 1:
            fitted = LogisticRegression(C=_PRIOR_VARIANCE, class_weight="balanced", max_iter=1000)
            fitted.fit(self._standardised(batch), labels)
            # Of two classes, scikit-learn keeps only the second's log odds.
            self.weights_[-len(fitted.coef_) :] = fitted.coef_
            self.intercepts_[-len(fitted.coef_) :] = fitted.intercept_
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        return softmax(self._standardised(batch) @ self.weights_.T + self.intercepts_, axis=1)

    def _standardised(self, batch: SequenceBatch) -> Floats:
        return np.nan_to_num(self.summaries_.transform(batch))

    def training_summary(self) -> dict[str, Any]:
        return {"summaries": len(self.summaries_.names), "class_priors": "equal"}

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "summaries": self.summaries_.to_dict(),
            "weights": self.weights_.tolist(),
            "intercepts": self.intercepts_.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredScreenModel.model_validate(stored)
        model = cls()
        model.classes_ = np.array(valid.classes)
        model.summaries_ = summaries.Summaries.from_dict(valid.summaries)
        shape = len(valid.classes), len(model.summaries_.names)
        model.weights_ = stored_array("weights", valid.weights, shape)
        model.intercepts_ = stored_array("intercepts", valid.intercepts, shape[:1])
        return model
