"""The named models `logistic` and `screen`: logistic regression on summaries."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import choose_prior, folds_with_every_class
from relgaze.models.exported.linear import Linear, StoredLinear
from relgaze.models.summaries.model import SummaryModel

# Of each weight.
_PRIOR_VARIANCES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)
# For a screen, in log odds for a standard deviation of its summary. It is not tuned, since inner
# folds of a few texts would choose it by chance.
_SCREEN_VARIANCE = 0.05


def _prior(variance: float) -> dict[str, float]:
    """Express the prior for scikit-learn: the variance as C, or from 1.10 its inverse as alpha."""
    has_alpha = "alpha" in LogisticRegression().get_params()
    return {"alpha": 1 / variance} if has_alpha else {"C": variance}


class Logistic(SummaryModel):
    """Multinomial logistic regression. A missing summary takes its training mean."""

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        x = np.nan_to_num(x)

        def predict(fold: Fold) -> Iterator[Floats]:
            path = LogisticRegression(max_iter=1000, warm_start=True)
            for variance in _PRIOR_VARIANCES:
                path.set_params(**_prior(variance)).fit(x[fold.train], labels[fold.train])
                yield path.predict_proba(x[fold.test])

        folds = folds_with_every_class(batch, self.random_state)
        variance = choose_prior(_PRIOR_VARIANCES, folds, labels, predict)
        fitted = LogisticRegression(**_prior(variance), max_iter=1000).fit(x, labels)
        self.linear_ = Linear.from_estimator(fitted)
        return {"prior_variance": variance}

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        return self.linear_.predict_proba(np.nan_to_num(x))

    def _store(self) -> dict[str, Any]:
        return self.linear_.to_dict()

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid = StoredLinear.model_validate(stored)
        self.linear_ = Linear.from_stored(valid, n_columns, len(self.classes_))


class ScreenModel(Logistic):
    """A tight prior, fit for a study of a few hundred trials. Every class counts equally.

    Its probabilities are thus those for classes that are equally common, and its most probable
    class is the choice that serves balanced accuracy.
    """

    balances_classes = True

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        x = np.nan_to_num(x)
        estimator = LogisticRegression(
            **_prior(_SCREEN_VARIANCE), class_weight="balanced", max_iter=1000
        )
        self.linear_ = Linear.from_estimator(estimator.fit(x, labels))
        return {"prior_variance": _SCREEN_VARIANCE, "class_priors": "equal"}
