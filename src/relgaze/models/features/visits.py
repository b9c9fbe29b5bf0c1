"""A batch's visits in time order, with their passes, moves and new words.

Only NumPy is used, because a live update pays for every call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError

Column = NDArray[Any]
"""A one-dimensional array of numbers or flags."""


@dataclass(frozen=True, eq=False)
class Visits:
    """Visits to words, trial after trial. A pass is a run of visits to one sentence.

    A sentence may have any shape, and need have no visit. An array is (visits,) unless it says
    otherwise, and NaN is missing.

    Attributes:
        sentence: the index of the visit's sequence in the batch.
        step: the visit's place in its trial's time order. A gap is gaze that the batch lacks.
        trial_numbers, positions: (sequences,), as in `SequenceBatch`.
        columns: the batch's features, by name.
    """

    sentence: Ints
    step: Ints
    trial_numbers: Ints
    positions: Ints
    columns: Mapping[str, Column]

    @classmethod
    def of(
        cls,
        batch: SequenceBatch,
        names: Sequence[str] = (),
        clean: Callable[[Floats], Floats] = np.asarray,
    ) -> Visits:
        """Put a batch's rows in time order, with the named features.

        `clean` maps their (visits, names) values to those that are used. Each set of features has
        its own rule for zeros and wild values, on which its model files depend.
        """
        order = batch.in_time_order()
        columns = dict(zip(names, clean(batch.columns(names)[order]).T, strict=True))
        return cls(
            batch.owners[order], batch.steps[order], batch.trial_numbers, batch.positions, columns
        )

    @property
    def ms(self) -> Floats:
        """Return the visit's duration in milliseconds."""
        return self.columns["visit_ms"]

    @property
    def word(self) -> Floats:
        """Return the word's number in its sentence, from 1."""
        return self.columns["word_in_sentence"]

    @property
    def length(self) -> Floats:
        """Return the number of words in the visit's sentence."""
        return self.columns["sentence_length"]

    @cached_property
    def place(self) -> Floats:
        """Return the middle of the word, as a share of its sentence."""
        return ((self.word - 0.5) / self.length).clip(0, 1)

    @cached_property
    def trial(self) -> Ints:
        """Return the number of the visit's trial."""
        return self.trial_numbers[self.sentence]

    @cached_property
    def position(self) -> Ints:
        """Return the place of the visit's sentence on its screen, in reading order."""
        return self.positions[self.sentence]

    @cached_property
    def follows(self) -> Bools:
        """Tell whether the visit came straight after the one before it, in the same trial."""
        return (_change(self.trial) == 0) & (_change(self.step) == 1)

    @cached_property
    def begins_pass(self) -> Bools:
        """Tell whether the visit is the first of a pass."""
        return ~self.follows | (_change(self.sentence) != 0)

    @cached_property
    def pass_number(self) -> Ints:
        """Return a number from 0 that rises by one with each pass, over all trials."""
        return self.begins_pass.cumsum() - 1

    @cached_property
    def pass_length(self) -> Ints:
        """Return the number of visits in the visit's pass."""
        return np.bincount(self.pass_number)[self.pass_number]

    @cached_property
    def words_moved(self) -> Floats:
        """Return the words moved forward from the visit before, within a pass."""
        return np.where(self.begins_pass, np.nan, _change(self.word))

    @cached_property
    def move_in(self) -> Floats:
        """Return the move into the visit in sentences: 1 from the previous, -1 from the next."""
        return np.where(self.follows, _change(self.position), np.nan)

    @cached_property
    def move_out(self) -> Floats:
        """Return the sentences moved forward out of the visit."""
        return shifted(self.move_in, -1)

    @cached_property
    def is_new_word(self) -> Bools:
        """Tell whether the visit is the first to its word.

        A sentence's unknown words count as one.
        """
        order = np.lexsort((self.word, self.sentence))
        sentence, word = self.sentence[order], np.fmax(self.word[order], -np.inf)
        is_new = np.ones(len(order), bool)
        is_new[order[1:]] = (sentence[1:] != sentence[:-1]) | (word[1:] != word[:-1])
        return is_new

    @cached_property
    def counts(self) -> Ints:
        """Return the number of visits to each sentence, with shape (sequences,)."""
        return np.bincount(self.sentence, minlength=len(self.positions))

    def total(self, values: Column, where: Bools | None = None) -> Floats:
        """Return the sum of each sentence's known values, or 0, with shape (sequences,)."""
        if where is not None:
            values = np.where(where, values, 0)
        if values.dtype.kind == "f":
            values = np.where(np.isnan(values), 0, values)
        return np.asarray(np.bincount(self.sentence, values, len(self.positions)), np.float64)

    def mean(self, values: Floats) -> Floats:
        """Return the mean of each sentence's known values, or NaN, with shape (sequences,)."""
        counts = self.total(~np.isnan(values))
        return self.total(values) / np.where(counts > 0, counts, np.nan)

    def most(self, values: Column, where: Bools | None = None) -> Floats:
        """Return the largest of each sentence's known values, or NaN. The shape is (sequences,)."""
        return _largest(values, where, self.sentence, len(self.positions))

    def least(self, values: Column, where: Bools | None = None) -> Floats:
        """Return the smallest of each sentence's known values, or NaN.

        The shape is (sequences,).
        """
        return -self.most(-values, where)

    def first(self, values: Column, where: Bools | None = None) -> Floats:
        """Return the value of each sentence's earliest visit, or NaN. The shape is (sequences,)."""
        return self.most(values, self.step == self.least(self.step, where)[self.sentence])

    def last(self, values: Column, where: Bools | None = None) -> Floats:
        """Return the value of each sentence's latest visit, or NaN, with shape (sequences,)."""
        return self.most(values, self.step == self.most(self.step, where)[self.sentence])

    def most_in_trial(self, values: Column, where: Bools | None = None) -> Floats:
        """Return the largest known value in each visit's trial, or NaN, with shape (visits,)."""
        return _largest(values, where, self.trial, len(self.positions))[self.trial]


def require_visits(batch: SequenceBatch) -> None:
    """Refuse a training batch that has no visit, on behalf of a model that reads nothing else."""
    if not batch.lengths.any():
        raise InputError(
            "This model learns from visits to words, and the labelled gaze has none: it was too "
            "noisy to be put on words. Use the default model, or give more precise recordings."
        )


def shifted(values: Column, by: int) -> Floats:
    """Move each value `by` places later, or earlier if negative, and leave NaN behind.

    `by` must not be 0.
    """
    moved = np.empty(len(values))
    if by > 0:
        moved[:by], moved[by:] = np.nan, values[:-by]
    else:
        moved[by:], moved[:by] = np.nan, values[-by:]
    return moved


def _change(values: Column) -> Floats:
    return values - shifted(values, 1)


def _largest(values: Column, where: Bools | None, groups: Ints, n_groups: int) -> Floats:
    known = values.astype(np.float64) if where is None else np.where(where, values, np.nan)
    largest = np.full(n_groups, np.nan)
    np.fmax.at(largest, groups, known)
    return largest
