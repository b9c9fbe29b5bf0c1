"""The named model `ensemble`: it starts from `general`, and adds others as far as they help."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel, StoredFields, encode_labels
from relgaze.models.evaluation.tuning import folds_with_every_class
from relgaze.models.features.trial_kinds import Kind, kinds_of
from relgaze.models.named import MODELS, model_class, without_end_cues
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

_SHARES = {"competition": 0.75, "global": 0.25}
# No member alone can make the ensemble certain.
_SMALLEST_PROBABILITY = 1e-6
# Ample for a few weights. Without a limit, their folds are two thirds of a large study's fit.
_MOST_TRIALS_FOR_WEIGHTS = 2000


class _StoredMember(StoredFields):
    name: str
    parameters: dict[str, Any]


class _StoredEnsemble(StoredFields):
    members: list[_StoredMember] = Field(min_length=1)
    combination: dict[str, Any] | None
    kinds: list[Kind] | None = None


class Ensemble:
    """Combines models: in each round of a `competition`, it takes a weighted mean of log odds.

    Attributes:
        members_: by name. Whole screens and noisy gaze have one, which is left as it is.
        kinds_: the kinds of trial that all members learnt from. Any other is left to the first.
        held_out_: (training sequences, classes). Probabilities from inner folds, or NaN.
    """

    end_cues: ClassVar[bool] = True
    takes_noisy_gaze: ClassVar[bool] = True
    sentence_members: ClassVar[tuple[str, ...]] = ("general", "competition", "global")
    screen_members: ClassVar[tuple[str, ...]] = ("screen",)

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        self.random_state = random_state
        self.n_threads = n_threads

    @property
    def feature_names(self) -> tuple[str, ...]:
        names = (name for member in self.members_.values() for name in member.feature_names)
        return tuple(dict.fromkeys(names))

    @property
    def balances_classes(self) -> bool:
        """Tell whether the ensemble's probabilities are those for equally common classes."""
        return all(getattr(each, "balances_classes", False) for each in self.members_.values())

    def fit(self, batch: SequenceBatch) -> Self:
        self.classes_, labels = encode_labels(batch)
        self.order_ = rarest_first(labels, len(self.classes_))
        names = self.screen_members if batch.whole_trials else self.sentence_members
        kinds = kinds_of(batch)
        # All but the first read visits to words, which noisy gaze does not give.
        precise = kinds != "noisy"
        if precise.mean() < 0.5 or len(np.unique(labels[precise])) < len(self.classes_):
            names = names[:1]
        self.kinds_: list[Kind] | None = sorted(set(kinds[precise].tolist()))
        self.members_ = self._fit_members(names, batch)
        self._fit_rounds(batch, labels)
        return self

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        return self._combined(_probabilities(self.members_, batch), batch)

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
            "kinds": self.kinds_,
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
        model.order_, model.rounds_, model.kinds_ = [], [], valid.kinds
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
        precise = batch.take(kinds_of(batch) != "noisy")
        # An inner fold's precise trials may lack a class.
        if precise.index["label"].nunique() < len(self.classes_):
            precise = batch
        return {
            name: self._member_class(name)(self.random_state, self.n_threads).fit(
                precise if number else batch
            )
            for number, name in enumerate(names)
        }

    def _combined(self, each: Floats, batch: SequenceBatch) -> Floats:
        """Combine the members' (members, sequences, classes) into (sequences, classes)."""
        if not self.rounds_:
            return each[0]
        odds = [
            fitted.log_odds(_log_odds(each, self.order_, number), batch.trial_numbers)
            for number, fitted in enumerate(self.rounds_)
        ]
        combined = class_probabilities(odds, self.order_)
        if self.kinds_ is None:
            return combined
        return np.where(np.isin(kinds_of(batch), self.kinds_)[:, None], combined, each[0])

    def _fit_rounds(self, whole: SequenceBatch, labels: Ints) -> None:
        """Weigh the members on inner folds. Without one, only the first member counts."""
        names, n_classes = list(self.members_), len(self.classes_)
        trials = whole.trial_numbers
        places = np.random.default_rng(self.random_state).permutation(trials.max() + 1)
        used = np.flatnonzero(places[trials] < _MOST_TRIALS_FOR_WEIGHTS)
        batch, labels = whole.take(used), labels[used]
        has_all = len(np.unique(labels)) == n_classes
        folds = folds_with_every_class(batch, self.random_state) if has_all else []
        each = np.full((len(names), len(batch), n_classes), 1 / n_classes)
        tested = np.zeros(len(batch), bool)
        for fold in folds:
            members = self._fit_members(names, batch.take(fold.train))
            test = batch.take(fold.test).without_labels()
            each[:, fold.test], tested[fold.test] = _probabilities(members, test), True
        weights = reading_weights(batch) * (tested & (kinds_of(batch) != "noisy"))
        self.rounds_ = [
            self._weighed(
                _log_odds(each, self.order_, number),
                outcomes_of(labels, self.order_, number) * weights,
                batch,
            )
            for number in range(n_classes - 1 if len(names) > 1 else 0)
        ]
        self.held_out_ = np.full((len(whole), n_classes), np.nan)
        self.held_out_[used[tested]] = self._combined(each, batch)[tested]

    def _weighed(self, x: Floats, outcomes: Floats, batch: SequenceBatch) -> Round:
        """Move from the first member toward the others, as far as held-out items justify."""
        first = np.eye(x.shape[1])[0]
        # They agree closely, so the data would say little about how to divide their weight.
        others = np.array([0, *(_SHARES.get(name, 0.5) for name in list(self.members_)[1:])])
        others /= others.sum()
        share = justified_share(x @ first, x @ others, outcomes, group_numbers(batch))
        return Round(first + share * (others - first), 0.0, 0.0)


def _probabilities(members: Mapping[str, RelevanceModel], batch: SequenceBatch) -> Floats:
    """Return each member's probabilities, with shape (members, sequences, classes)."""
    return np.stack([member.predict_proba(batch) for member in members.values()])


def _log_odds(probabilities: Floats, order: Sequence[int], number: int) -> Floats:
    """Return the odds of a round's class against those that remain.

    The shape is (sequences, members).
    """
    floored = probabilities.clip(_SMALLEST_PROBABILITY)
    return np.log(floored[..., order[number]] / floored[..., list(order[number + 1 :])].sum(-1)).T
