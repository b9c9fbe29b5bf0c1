"""A batch's visits in time order, and ways to sum them up by sentence."""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch

BATCH_FEATURES = ("visit_ms", "saccade_in_px", "word_in_sentence", "sentence_length")


class Visits:
    """Visits to words, trial after trial. A pass is a run of visits to one sentence.

    Attributes:
        trial_numbers: (sequences,). All other arrays are (visits,), with NaN for a missing value.
        sentence: the position of the visit's sequence in the batch.
        place: the middle of the word, as a share of its sentence.
        words_moved: from the visit before, within a pass.
        lines_in, lines_out: lines moved down, into and out of the visit.
        pass_number: rises by one with each pass, over all trials.
    """

    def __init__(self, batch: SequenceBatch) -> None:
        self.trial_numbers = batch.trial_numbers
        order = batch.in_time_order()
        self.sentence, self.step = batch.owners[order], batch.steps[order]
        self.trial = self.trial_numbers[self.sentence]
        values = batch.columns(BATCH_FEATURES)[order]
        values = np.where(values > 0, values.clip(1e-3, 1e9), np.nan)
        self.ms, self.saccade_px, self.word, self.length = values.T
        self.place = ((self.word - 0.5) / self.length).clip(0, 1)

        # A gap in the steps is gaze on a sentence that the batch lacks.
        follows = (np.diff(self.trial, prepend=-1) == 0) & (np.diff(self.step, prepend=0) == 1)
        enters = ~follows | (np.diff(self.sentence, prepend=-1) != 0)
        self.pass_number = np.cumsum(enters) - 1
        self.pass_length = np.bincount(self.pass_number)[self.pass_number]
        self.words_moved = np.where(enters, np.nan, np.diff(self.word, prepend=0))
        self.line = batch.index["line"].to_numpy(np.float64)[self.sentence]
        self.lines_in = np.where(follows, np.diff(self.line, prepend=0), np.nan)
        self.lines_out = np.roll(self.lines_in, -1)
        self.is_new_word = ~pd.MultiIndex.from_arrays([self.sentence, self.word]).duplicated()

    def total(self, values: Floats | Bools, where: Bools | bool = True) -> Floats:
        """(sequences,). The sum of the values that are known."""
        known = np.where(where, np.nan_to_num(values), 0)
        return np.bincount(self.sentence, known, len(self.trial_numbers)).astype(np.float64)

    def mean(self, values: Floats) -> Floats:
        """(sequences,). NaN where no value is known."""
        counts = self.total(~np.isnan(values))
        return self.total(values) / np.where(counts > 0, counts, np.nan)

    def most(self, values: Floats | Ints, where: Bools | bool = True) -> Floats:
        """(sequences,). NaN where no value is known."""
        return _largest(np.where(where, values, np.nan), self.sentence, len(self.trial_numbers))

    def least(self, values: Floats | Ints, where: Bools | bool = True) -> Floats:
        """(sequences,). NaN where no value is known."""
        return -self.most(-values, where)

    def first(self, values: Floats, where: Bools | bool = True) -> Floats:
        """(sequences,). The value of the earliest visit."""
        return self.most(values, self.step == self.least(self.step, where)[self.sentence])

    def last(self, values: Floats, where: Bools | bool = True) -> Floats:
        """(sequences,). The value of the latest visit."""
        return self.most(values, self.step == self.most(self.step, where)[self.sentence])

    def most_in_trial(self, values: Floats | Ints, where: Bools | bool = True) -> Floats:
        """(visits,). The largest value in each one's trial."""
        masked = np.where(where, values, np.nan)
        return _largest(masked, self.trial, len(self.trial_numbers))[self.trial]


def _largest(values: Floats, groups: Ints, n_groups: int) -> Floats:
    largest = np.full(n_groups, np.nan)
    np.fmax.at(largest, groups, values)
    return largest
