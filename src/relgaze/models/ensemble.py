"""The named model `ensemble`: its members' held-out log odds, weighted and calibrated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel, Stored, encode_labels
from relgaze.models.evaluation.tuning import folds_with_every_class
from relgaze.models.named import MODELS, model_class, without_end_cues
from relgaze.models.summaries.competition import (
    Round,
    class_probabilities,
    outcomes_of,
    rarest_first,
    restore_rounds,
    store_rounds,
)

if TYPE_CHECKING:
    from typing_extensions import Self

# Members agree closely, so the data say little about how to divide the weight among them.
_WEIGHT_VARIANCE = 0.1
# No member alone can make the ensemble certain.
_SMALLEST_PROBABILITY = 1e-6
# Ample for a few weights. Without a limit, their folds are two thirds of a large study's fit.
_MOST_TRIALS_FOR_WEIGHTS = 2000


class _StoredMember(Stored):
    name: str
    parameters: dict[str, Any]


class _StoredEnsemble(Stored):
    members: list[_StoredMember] = Field(min_length=1)
    combination: dict[str, Any] | None


class Ensemble:
    """Each member's log odds are the columns of a `competition`, with weights of at least 0.

    Attributes:
        members_: by name. Whole screens have one, which is left as it is.
    """

    end_cues: ClassVar[bool] = True
    sentence_members: ClassVar[tuple[str, ...]] = ("competition", "global")
    screen_members: ClassVar[tuple[str, ...]] = ("screen",)

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads

    @property
    def feature_names(self) -> tuple[str, ...]:
        names = (name for member in self.members_.values() for name in member.feature_names)
        return tuple(dict.fromkeys(names))

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        names = self.screen_members if batch.whole_trials else self.sentence_members
        self.members_ = self._fit_members(names, batch)
        self.order_ = rarest_first(labels, len(self.classes_))
        self.rounds_ = self._fit_rounds(batch, labels) if len(names) > 1 else []
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        each = _probabilities(self.members_, batch)
        if not self.rounds_:
            return each[0]
        odds = [
            fitted.log_odds(_log_odds(each, self.order_, number), batch.trial_numbers)
            for number, fitted in enumerate(self.rounds_)
        ]
        return class_probabilities(odds, self.order_)

    def training_summary(self) -> dict[str, Any]:
        return {
            "members": ", ".join(self.members_),
            "weights": {
                self.classes_[of_class].item(): fitted.weights.tolist()
                for of_class, fitted in zip(self.order_, self.rounds_, strict=False)
            },
            "of_members": {name: each.training_summary() for name, each in self.members_.items()},
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "members": [
                {"name": name, "parameters": member.to_dict()}
                for name, member in self.members_.items()
            ],
            "combination": store_rounds(self.order_, self.rounds_) if self.rounds_ else None,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        valid = _StoredEnsemble.model_validate(stored)
        names = [member.name for member in valid.members]
        if unknown := [name for name in names if name not in MODELS or name == "ensemble"]:
            raise InputError(f"members must be models that relgaze knows, unlike {unknown[0]!r}")
        model = cls()
        model.members_ = {
            member.name: cls._member_class(member.name).from_dict(member.parameters)
            for member in valid.members
        }
        model.classes_, *others = (member.classes_ for member in model.members_.values())
        if not all(np.array_equal(classes, model.classes_) for classes in others):
            raise InputError("members must all have the same classes")
        model.order_, model.rounds_ = [], []
        if valid.combination is not None:
            shape = len(model.classes_), len(model.members_)
            model.order_, model.rounds_ = restore_rounds(valid.combination, *shape)
        elif others and len(model.classes_) > 1:
            raise InputError("several members need a combination")
        return model

    @classmethod
    def _member_class(cls, name: str) -> type[RelevanceModel]:
        return model_class(name) if cls.end_cues else without_end_cues(model_class(name))

    def _fit_members(self, names: Sequence[str], batch: SequenceBatch) -> dict[str, RelevanceModel]:
        return {
            name: self._member_class(name)(self.random_state, self.n_threads).fit(batch)
            for name in names
        }

    def _fit_rounds(self, batch: SequenceBatch, labels: Ints) -> list[Round]:
        """Without a usable inner fold, the prior alone gives the members equal weights."""
        names, n_classes = list(self.members_), len(self.classes_)
        if n_classes < 2:
            return []
        trials = batch.trial_numbers
        places = np.random.default_rng(self.random_state).permutation(trials.max() + 1)
        used = places[trials] < _MOST_TRIALS_FOR_WEIGHTS
        batch, labels = batch.take(used), labels[used]
        if len(np.unique(labels)) < n_classes:
            return [Round(np.full(len(names), 1 / len(names)), 0.0, 0.0)] * (n_classes - 1)
        held_out = np.full((len(names), len(batch), n_classes), 1 / n_classes)
        tested = np.zeros(len(batch), bool)
        for fold in folds_with_every_class(batch, self.random_state):
            members = self._fit_members(names, batch.take(fold.train))
            test = batch.take(fold.test).without_labels()
            held_out[:, fold.test], tested[fold.test] = _probabilities(members, test), True
        return [
            Round.fit(
                _log_odds(held_out, self.order_, number),
                outcomes_of(labels, self.order_, number) * tested,
                batch.trial_numbers,
                _WEIGHT_VARIANCE,
                centre=1 / len(names),
                lowest=0.0,
            )
            for number in range(n_classes - 1)
        ]


def _probabilities(members: Mapping[str, RelevanceModel], batch: SequenceBatch) -> Floats:
    """(members, sequences, classes)."""
    return np.stack([member.predict_proba(batch) for member in members.values()])


def _log_odds(probabilities: Floats, order: Sequence[int], number: int) -> Floats:
    """(sequences, members). The odds of a round's class against those that remain."""
    floored = probabilities.clip(_SMALLEST_PROBABILITY)
    return np.log(floored[..., order[number]] / floored[..., list(order[number + 1 :])].sum(-1)).T
