"""Models of a few features that any study has: `general`, and `dwell`, `no-gaze` and `text`.

They need no words and no fixations. docs/methods/models.md gives the reasons for their priors.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from relgaze.data.arrays import Floats, Ints
from relgaze.data.features import OWN_PREFIX
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredClasses, StoredFields, encode_labels, stored_array
from relgaze.models.evaluation.splits import inner_folds
from relgaze.models.features.cues import is_withheld
from relgaze.models.features.dwell import (
    DWELL_BATCH_FEATURES,
    dwell_features,
    layout_features,
    own_features,
)
from relgaze.models.features.prompts import has_prompt, prompt_features
from relgaze.models.features.scaling import FURTHEST, centres_and_scales
from relgaze.models.rounds import (
    Round,
    class_probabilities,
    outcomes_of,
    rarest_first,
    restore_rounds,
    store_rounds,
)
from relgaze.models.shrinkage import group_numbers, justified_share, reading_weights

if TYPE_CHECKING:
    from typing_extensions import Self

START = {"dwell": 0.5, "length": 0.5}
"""The log odds of relevance that a feature adds, before a study has taught anything."""

START_OF_ANSWER = START | {"ending": 0.25}
"""The same for the correct answer, since readers who seek one tend to end on it."""

# How strongly a study follows the start may vary far more than the balance of its features.
_STRENGTH_VARIANCE = 0.25
_LOOSE_VARIANCE = 0.5
_INNER_FOLDS = 5


class _StoredFewFeatures(StoredFields):
    classes: StoredClasses
    names: list[str]
    centres: list[float]
    scales: list[PositiveFloat]
    combination: dict[str, Any]


class FewFeatures:
    """Rounds of `competition` on a few features, with Gaussian priors and no tuning.

    Attributes:
        names_: the features. Those of the user's words table come last, and are standardised.
    """

    end_cues: ClassVar[bool] = True
    takes_noisy_gaze: ClassVar[bool] = True
    feature_names: tuple[str, ...] = DWELL_BATCH_FEATURES
    variances: ClassVar[Mapping[str, float]]
    """The features, and the variance of each one's weight."""

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads
        self._facts: dict[str, Any] = {}

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        table = self._table(batch)
        self.names_ = [name for name in table if name in self.variances or self._takes(name)]
        self.centres_, scales = centres_and_scales(table[self.names_])
        self.scales_ = np.where([name in self.variances for name in self.names_], 1.0, scales)
        self.order_ = rarest_first(labels, len(self.classes_))
        x, self._facts = self._standardised(table), {}
        self.rounds_ = [
            self._fit_round(x, labels, number, batch) for number in range(len(self.classes_) - 1)
        ]
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        if not self.rounds_ or not len(batch):
            return np.ones((len(batch), len(self.classes_)))
        x = self._standardised(self._table(batch)) * ~is_withheld(batch, self.names_)
        odds = [each.log_odds(x, batch.trial_numbers) for each in self.rounds_]
        return class_probabilities(odds, self.order_)

    def training_summary(self) -> dict[str, Any]:
        weights = {
            self.classes_[of_class].item(): dict(
                zip(self.names_, each.weights.tolist(), strict=True)
            )
            for of_class, each in zip(self.order_, self.rounds_, strict=False)
        }
        return {"weights": weights, **self._facts}

    def to_dict(self) -> dict[str, Any]:
        return {
            "classes": self.classes_.tolist(),
            "names": self.names_,
            "centres": self.centres_.tolist(),
            "scales": self.scales_.tolist(),
            "combination": store_rounds(self.order_, self.rounds_),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid, model = _StoredFewFeatures.model_validate(stored), cls()
        if unknown := [x for x in valid.names if x not in cls.variances and not cls._takes(x)]:
            raise InputError(f"names must be this model's features, unlike {unknown[0]!r}")
        shape = (len(valid.names),)
        model.classes_, model.names_ = np.array(valid.classes), valid.names
        model.centres_ = stored_array("centres", valid.centres, shape)
        model.scales_ = stored_array("scales", valid.scales, shape)
        model.order_, model.rounds_ = restore_rounds(valid.combination, len(valid.classes), *shape)
        return model

    @staticmethod
    def _takes(name: str) -> bool:
        """Tell whether the model reads a column besides its own features. A baseline reads none."""
        return False

    def _table(self, batch: SequenceBatch) -> pd.DataFrame:
        return dwell_features(batch)

    def _fit_round(self, x: Floats, labels: Ints, number: int, batch: SequenceBatch) -> Round:
        variances = np.array([self.variances[name] for name in self.names_])
        outcomes = outcomes_of(labels, self.order_, number) * reading_weights(batch)
        return Round.fit(x, outcomes, batch.trial_numbers, variances)

    def _standardised(self, table: pd.DataFrame) -> Floats:
        values = table.reindex(columns=self.names_).to_numpy(np.float64)
        return np.nan_to_num((values - self.centres_) / self.scales_).clip(-FURTHEST, FURTHEST)


class Dwell(FewFeatures):
    """The time on a sentence for its length, beside the rest of its trial."""

    variances: ClassVar = {"dwell": 4.0}


class NoGaze(FewFeatures):
    """A sentence's length and place. Its prior keeps a few items from teaching it a false place."""

    feature_names = ("sentence_length",)
    variances: ClassVar = {"length": 1.0, "place": 0.5}

    def _table(self, batch: SequenceBatch) -> pd.DataFrame:
        return layout_features(batch)


class TextBaseline(FewFeatures):
    """How much of the prompt a sentence repeats."""

    feature_names = ()
    variances: ClassVar = {"overlap": 100.0}

    def fit(self, batch: SequenceBatch) -> Self:
        if not has_prompt(batch).any():
            raise InputError(
                "The model 'text' compares sentences with their trial's prompt, and no trial has "
                "both. Import a trials table with a column 'prompt', and words that have text."
            )
        return super().fit(batch)

    def _table(self, batch: SequenceBatch) -> pd.DataFrame:
        return prompt_features(batch)


class General(FewFeatures):
    """The model of dwell, ending and length, which any gaze gives.

    It is as in START, and departs from that as far as held-out items justify.
    """

    variances: ClassVar = dict.fromkeys(START_OF_ANSWER, _LOOSE_VARIANCE)

    @staticmethod
    def _takes(name: str) -> bool:
        return name.startswith(OWN_PREFIX)

    def _table(self, batch: SequenceBatch) -> pd.DataFrame:
        table = pd.concat(
            [dwell_features(batch), layout_features(batch), own_features(batch)], axis=1
        )
        return table if self.end_cues else table.drop(columns="ending")

    def _fit_round(self, x: Floats, labels: Ints, number: int, batch: SequenceBatch) -> Round:
        name, *others = self.classes_[self.order_[number:]].tolist()
        start, sign = self._start(name, others)
        outcomes = outcomes_of(labels, self.order_, number) * reading_weights(batch)
        trials = batch.trial_numbers

        def fit(rows: Ints | slice, like: Sequence[Round | None]) -> tuple[Round, Round, Round]:
            """Fit the start's strength, and return that, its weights, and free weights."""
            data = outcomes[rows], trials[rows]
            # Where the labels' meaning is unknown, so is the sign of the strength.
            prior = (_STRENGTH_VARIANCE, 1.0, 0.0) if sign else (1.0, 0.0, -np.inf)
            strength = Round.fit((x[rows] @ start)[:, None], *data, *prior, start=like[0])
            safe = strength._replace(weights=strength.weights * start)
            bold = Round.fit(x[rows], *data, _LOOSE_VARIANCE, safe.weights, start=like[2] or safe)
            return strength, safe, bold

        # Each fit goes all the way to its own mode, so where it begins only saves time.
        whole = fit(slice(None), [None] * 3)
        odds, tested = np.zeros((2, len(x))), np.zeros(len(x), bool)
        for fold in inner_folds(batch, _INNER_FOLDS, self.random_state):
            test = x[fold.test], trials[fold.test]
            odds[:, fold.test] = [each.log_odds(*test) for each in fit(fold.train, whole)[1:]]
            tested[fold.test] = True
        share = justified_share(odds[0], odds[1], outcomes * tested, group_numbers(batch))
        self._facts.setdefault("moved_from_start", {})[name] = share
        return whole[1].toward(whole[2], share)

    def _start(self, name: str, others: list[str]) -> tuple[Floats, int]:
        """Give the weights for one class against others, and their sign, or 0 if it is unknown."""
        is_known = {name, *others} <= {"I", "R", "C"}
        ranks = ["IRC".find(each) for each in (name, *others)]
        sign = (ranks[0] == max(ranks)) - (ranks[0] == min(ranks)) if is_known else 0
        is_answer = "C" in (name, *others) and (name == "C" or len(others) == 1)
        start = START_OF_ANSWER if is_answer else START
        return (sign or 1) * np.array([start.get(each, 0.0) for each in self.names_]), sign
