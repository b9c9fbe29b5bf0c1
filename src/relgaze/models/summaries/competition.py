"""The named model `competition`: rounds on the sentence summaries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import choose_prior, folds_with_every_class
from relgaze.models.quasi_newton import ROUGHLY
from relgaze.models.rounds import (
    Round,
    class_probabilities,
    outcomes_of,
    rarest_first,
    restore_rounds,
    store_rounds,
)
from relgaze.models.summaries.model import SummaryModel

_PRIOR_VARIANCES = (0.001, 0.003, 0.006, 0.012, 0.025, 0.05, 0.1, 0.3, 1.0)


class Competition(SummaryModel):
    """Rounds on the sentence summaries. A missing summary takes its training mean."""

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        x, trials = np.nan_to_num(x), batch.trial_numbers
        folds = folds_with_every_class(batch, self.random_state)
        self.order_ = rarest_first(labels, len(self.classes_))
        self.rounds_, facts = [], {}
        for number, of_class in enumerate(self.order_[:-1]):
            outcomes = outcomes_of(labels, self.order_, number)
            variance = _choose_variance(x, outcomes, trials, folds)
            self.rounds_.append(Round.fit(x, outcomes, trials, variance))
            facts[self.classes_[of_class].item()] = {
                "prior_variance": variance,
                "rivalry": self.rounds_[-1].rivalry,
            }
        return {"rounds": facts}

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        x, trials = np.nan_to_num(x), batch.trial_numbers
        return class_probabilities([each.log_odds(x, trials) for each in self.rounds_], self.order_)

    def _store(self) -> dict[str, Any]:
        return store_rounds(self.order_, self.rounds_)

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        self.order_, self.rounds_ = restore_rounds(stored, len(self.classes_), n_columns)


def _choose_variance(x: Floats, outcomes: Floats, trials: Ints, folds: Sequence[Fold]) -> float:
    def predict(fold: Fold) -> Iterator[Floats]:
        train = x[fold.train], outcomes[fold.train], trials[fold.train]
        test, fitted = (x[fold.test], trials[fold.test]), None
        for variance in _PRIOR_VARIANCES:
            fitted = Round.fit(*train, variance, start=fitted, tolerance=ROUGHLY)
            odds = fitted.log_odds(*test)
            # By outcome, from -1 to 1. An earlier round's sentences cost nothing.
            yield np.column_stack([expit(-odds), np.ones(len(odds)), expit(odds)])

    return choose_prior(_PRIOR_VARIANCES, folds, (outcomes + 1).astype(np.int64), predict)
