"""The pool: from each reader's probabilities for a sentence to one calibrated set.

Classes are settled in rounds, as in `competition`: C against the rest, then R against I. In each,
a sentence's log odds are averaged over its readers. Their distance from the item's mean grows with
the number of readers, who agree only in part by chance. The item is then shifted so that it holds
as much of the class as its readers expected. A fitted pool corrects the result on held-out items.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel, in_display_order
from relgaze.models.consensus.readings import Readings
from relgaze.models.evaluation.tuning import own_held_out
from relgaze.models.rounds import (
    Round,
    class_probabilities,
    outcomes_of,
    restore_rounds,
    store_rounds,
)

# The correlation between two readers' errors: n readers are worth n / (1 + (n - 1) * this).
_CORRELATION = 0.25
# In log odds against I, for a sentence that all readers looked at over one that none did.
_WORTH_OF_A_LOOK = 1.0
# A round's columns are the default log odds, what pooling added to them, and the share who looked.
_DEFAULT_WEIGHTS = np.array([1.0, 0.0, 0.0])
_WEIGHT_VARIANCE = 0.1
# Fewer items with several readers are too few to correct the default by.
_FEWEST_ITEMS = 8
# No reader alone can make the pool certain.
_SMALLEST_PROBABILITY = 1e-4
_LARGEST_SHIFT, _HALVINGS = 64.0, 45


@dataclass(frozen=True, eq=False)
class Pool:
    """Pools readers. `Pool(classes)` is the default, which needs no training.

    Attributes:
        classes: those of the columns of the probabilities that it takes and gives.
        rounds: the fitted corrections, one fewer than the classes. The default has none.
    """

    classes: Sequence[str]
    rounds: Sequence[Round] = ()

    @property
    def order(self) -> list[int]:
        """Return the classes' columns, in the order of their rounds."""
        return [self.classes.index(name) for name in reversed(in_display_order(self.classes))]

    def fit(self, readings: Readings, probabilities: Floats) -> "Pool":
        """Return a pool fitted to held-out (sequences, classes), which are NaN where unknown.

        Too few items with several readers leave it the default.
        """
        untested = readings.trial[(readings.row >= 0) & np.isnan(probabilities[readings.row, 0])]
        readings = readings.take(~np.isin(readings.trial, untested))
        known = {name: at for at, name in enumerate(self.classes)}
        labels = readings.sentences["label"].map(known).fillna(-1).to_numpy(np.int64, copy=True)
        labels[readings.total(np.ones(len(readings.row))) < 2] = -1
        if len(np.unique(readings.items[labels >= 0])) < _FEWEST_ITEMS:
            return Pool(self.classes)
        rounds = [
            Round.fit(
                x,
                outcomes_of(labels, self.order, at),
                readings.items,
                _WEIGHT_VARIANCE,
                _DEFAULT_WEIGHTS,
            )
            for at, x in enumerate(self._columns(readings, probabilities))
        ]
        return Pool(self.classes, rounds)

    def apply(self, readings: Readings, probabilities: Floats) -> Floats:
        """Return (sentences, classes), from the model's (sequences, classes)."""
        if len(self.classes) < 2:
            return np.ones((len(readings.sentences), 1))
        rounds = self.rounds or [Round(_DEFAULT_WEIGHTS, 0.0, 0.0)] * (len(self.classes) - 1)
        columns = self._columns(readings, probabilities)
        odds = [each.log_odds(x, readings.items) for each, x in zip(rounds, columns, strict=True)]
        return class_probabilities(odds, self.order)

    def to_dict(self) -> dict[str, Any] | None:
        """Return what JSON can hold of a fitted pool. The default is None."""
        return store_rounds(self.order, self.rounds) if self.rounds else None

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any] | None, classes: Sequence[str]) -> "Pool":
        """Rebuild a model from `to_dict`. Damage raises `InputError` or `ValidationError`."""
        if stored is None:
            return cls(classes)
        order, rounds = restore_rounds(stored, len(classes), len(_DEFAULT_WEIGHTS))
        if order != cls(classes).order:
            raise InputError(f"order must be {cls(classes).order}")
        return cls(classes, rounds)

    def _columns(self, readings: Readings, probabilities: Floats) -> Iterator[Floats]:
        """Return the (sentences, 3) columns that each round weighs."""
        items, looked = readings.items, readings.row >= 0
        p = np.where(looked[:, None], probabilities[readings.row], 1.0)[:, self.order]
        p = p.clip(_SMALLEST_PROBABILITY)
        shown = readings.total(np.ones(len(looked))).clip(1)
        weights = readings.total(readings.weight)
        is_read = weights > 0
        gain = shown / (1 + (shown - 1) * _CORRELATION)
        share = readings.total(looked) / shown
        worth = _WORTH_OF_A_LOOK if "I" in self.classes else 0.0

        def over_readers(values: Floats) -> Floats:
            return readings.total(values * readings.weight) / np.where(is_read, weights, 1)

        for at in range(len(self.classes) - 1):
            # A sentence that an earlier round has taken says little about this one's level.
            stake = over_readers(p[:, at:].sum(axis=1))
            odds = over_readers(np.log(p[:, at] / p[:, at + 1 :].sum(axis=1)))
            level = _item_means(odds, stake, items)
            odds = np.where(is_read, odds, level)
            look = share - _item_means(share, stake, items)
            pooled = gain * (odds - level) + worth * look
            pooled += _shift(pooled, stake, items, over_readers(p[:, at]))
            yield np.column_stack([pooled, pooled - odds, look])


def fit_pool(
    model: RelevanceModel,
    kind: type[RelevanceModel],
    batch: SequenceBatch,
    unread: pd.DataFrame | None = None,
) -> Pool:
    """Fit a pool to `own_held_out` of a model that was trained on `batch`."""
    default, readings = Pool(model.classes_.tolist()), Readings.of(batch, unread)
    shared = readings.sentences["item"][readings.sentences["readers"] > 1]
    if shared.nunique() < _FEWEST_ITEMS:
        return default
    return default.fit(readings, own_held_out(model, kind, batch))


def _item_means(values: Floats, weights: Floats, items: Ints) -> Floats:
    totals = np.bincount(items, weights)
    return (np.bincount(items, values * weights) / np.where(totals > 0, totals, 1))[items]


def _shift(odds: Floats, stake: Floats, items: Ints, chances: Floats) -> Floats:
    """Find what to add to each item's log odds to keep the sum of its `chances`, by bisection."""
    expected = np.bincount(items, chances)
    shift, step = np.zeros(len(expected)), _LARGEST_SHIFT
    for _ in range(_HALVINGS):
        step /= 2
        shift += step * np.sign(expected - np.bincount(items, stake * expit(odds + shift[items])))
    return shift[items]
