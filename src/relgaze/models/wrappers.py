"""Models that are made of a named model, and how a model file's parameters say so."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from pydantic import Field, PositiveInt

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import QUESTION_TASK_CLASSES, RelevanceModel, StoredFields, class_counts
from relgaze.models.features.trial_kinds import KINDS, Kind, kinds_of

if TYPE_CHECKING:
    from typing_extensions import Self

# A member that knows only one of R and C gives the other this share of its chance of relevance.
_OTHER_SHARE = 0.1


def restore(kind: type[RelevanceModel], stored: Mapping[str, Any]) -> RelevanceModel:
    """Rebuild a model of the class `kind` from `to_dict`, with whatever it was wrapped in."""
    if "by_kind" in stored:
        members = _StoredByKind.model_validate(stored).by_kind
        return cast(
            RelevanceModel, ByKind({name: kind.from_dict(x) for name, x in members.items()})
        )
    if "wrapper" not in stored:
        return kind.from_dict(stored)
    valid = _StoredWrapper.model_validate(stored)
    wrappers = {each.name: each for each in (Balanced, ByLines)}
    if valid.wrapper not in wrappers:
        raise InputError(f"wrapper must be one of: {', '.join(wrappers)}")
    model = restore(kind, valid.model)
    if set(valid.class_counts) != set(model.classes_):
        raise InputError("its classes are not those of its training data")
    return cast(RelevanceModel, wrappers[valid.wrapper](model, valid.class_counts))


class _StoredWrapper(StoredFields):
    wrapper: str
    class_counts: dict[str, PositiveInt]
    model: dict[str, Any]


class _Wrapper:
    """Stands for a fitted model. `counts` are those of each class in its training data."""

    name: ClassVar[str]
    hidden: ClassVar[tuple[str, ...]] = ()

    def __init__(self, model: RelevanceModel, counts: Mapping[str, int]) -> None:
        self.model, self.counts = model, dict(counts)

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks for attributes before there is a model.
        if name in ("model", *self.hidden) or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.model, name)

    @property
    def frequencies(self) -> Floats:
        """Return each class's share of the training data, with shape (classes,)."""
        counts = np.array([self.counts[name] for name in self.model.classes_])
        return counts / counts.sum()

    def to_dict(self) -> dict[str, Any]:
        return {"wrapper": self.name, "class_counts": self.counts, "model": self.model.to_dict()}


class Balanced(_Wrapper):
    """Gives the probabilities that a model would, were its classes equally common.

    The most probable class is then the choice that serves balanced accuracy.
    """

    name = "balanced"
    hidden = ("predict_intervals",)
    balances_classes = True

    @property
    def held_out_(self) -> Floats:
        return self._balanced(cast(Any, self.model).held_out_)

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        return self._balanced(self.model.predict_proba(batch))

    def _balanced(self, probabilities: Floats) -> Floats:
        if getattr(self.model, "balances_classes", False):
            return probabilities
        weighted = probabilities / self.frequencies
        return weighted / weighted.sum(axis=1, keepdims=True)


class BalancedInTraining(Balanced):
    """Balances a new model of the class `kind`, for callers that fit models themselves."""

    kind: ClassVar[type[RelevanceModel]]

    def __init__(self, random_state: int = 0, n_threads: int = 1) -> None:
        super().__init__(self.kind(random_state, n_threads), {})

    def fit(self, batch: SequenceBatch) -> Self:
        self.model.fit(batch)
        self.counts = class_counts(batch)
        return self


class ByLines(_Wrapper):
    """A model from a file of format 1. It knows only visits, and takes each line for a sentence."""

    name = "by_lines"
    needs_visits = True
    takes_noisy_gaze = False

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        probabilities = np.tile(self.frequencies, (len(batch), 1))
        if len(visited := batch.visited()):
            index = visited.index.drop(columns="position", errors="ignore")
            probabilities[batch.lengths > 0] = self.model.predict_proba(
                replace(visited, index=index)
            )
        return probabilities


class _StoredByKind(StoredFields):
    by_kind: dict[Kind, dict[str, Any]] = Field(min_length=len(KINDS))


class ByKind:
    """A model for each `Kind` of trial. Each has the class I, and R or C or both."""

    classes_ = np.array(sorted(QUESTION_TASK_CLASSES))
    takes_noisy_gaze = True

    def __init__(self, members: Mapping[Kind, RelevanceModel]) -> None:
        if not all({"I"} < set(each.classes_) <= set(self.classes_) for each in members.values()):
            raise InputError("each kind's model must have the class I, and R or C")
        self.members = dict(members)

    @property
    def feature_names(self) -> tuple[str, ...]:
        names = (name for member in self.members.values() for name in member.feature_names)
        return tuple(dict.fromkeys(names))

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        probabilities, kinds = np.empty((len(batch), len(self.classes_))), kinds_of(batch)
        for kind in set(kinds):
            member = self.members[kind]
            # The whole batch, since a member may compare a trial with its reader's earlier ones.
            probabilities[kinds == kind] = self._in_all(member, batch)[kinds == kind]
        return probabilities

    def training_summary(self) -> dict[str, Any]:
        return {}

    def to_dict(self) -> dict[str, Any]:
        return {"by_kind": {kind: member.to_dict() for kind, member in self.members.items()}}

    def _in_all(self, member: RelevanceModel, batch: SequenceBatch) -> Floats:
        known = dict(zip(member.classes_, member.predict_proba(batch).T, strict=True))
        for name, other in ("RC", "CR"):
            if other not in known:
                known[other] = _OTHER_SHARE * known[name]
                known[name] = known[name] - known[other]
        return np.column_stack([known[name] for name in self.classes_])
