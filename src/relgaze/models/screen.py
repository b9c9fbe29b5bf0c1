"""The named model `screen`: small enough for a study of a few hundred trials."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.linear import Linear, StoredLinear
from relgaze.models.summary_model import SummaryModel

# Of a weight, in log odds for a standard deviation of its summary. It is not tuned, since inner
# folds of a few texts would choose it by chance.
_PRIOR_VARIANCE = 0.05


class ScreenModel(SummaryModel):
    """Logistic regression with a tight prior, in which every class counts equally.

    Its probabilities are thus those for classes that are equally common, and its most probable
    class is the choice that serves balanced accuracy. A missing summary takes its training mean.
    """

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        x = np.nan_to_num(x)
        estimator = LogisticRegression(C=_PRIOR_VARIANCE, class_weight="balanced", max_iter=1000)
        self.linear_ = Linear.from_estimator(estimator.fit(x, labels))
        return {"prior_variance": _PRIOR_VARIANCE, "class_priors": "equal"}

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        return self.linear_.predict_proba(np.nan_to_num(x))

    def _store(self) -> dict[str, Any]:
        return self.linear_.to_dict()

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid = StoredLinear.model_validate(stored)
        self.linear_ = Linear.from_stored(valid, n_columns, len(self.classes_))
