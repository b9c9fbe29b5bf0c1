"""A trial's visits up to some moment, and the recorded trials of a batch in that form."""

from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch

BATCH_FEATURES = ("word_in_sentence", "fixation_count", "visit_ms", "sentence_length")

# Counts are clipped to this, so that a wild one cannot overflow.
_LARGEST_COUNT = 10_000


class VisitsSoFar(NamedTuple):
    """Arrays in time order, with one entry for each visit to a word. The last may still go on.

    Attributes:
        sentence: the sentence's position on the screen, from 0 at the top.
        word_in_sentence: from 1.
    """

    sentence: Ints
    word_in_sentence: Ints
    fixation_count: Ints
    visit_ms: Floats

    def first_fixations(self, count: int) -> "VisitsSoFar":
        """The visits as they stood once `count` fixations had ended.

        A table of visits does not time single fixations, so those of a visit count as equal.
        """
        before = np.cumsum(self.fixation_count) - self.fixation_count
        begun = slice(np.searchsorted(before, count))
        whole = self.fixation_count[begun]
        ended = np.minimum(whole, count - before[begun])
        elapsed_ms = self.visit_ms[begun] * (ended / whole)
        return VisitsSoFar(self.sentence[begun], self.word_in_sentence[begun], ended, elapsed_ms)


class RecordedTrial(NamedTuple):
    """A finished trial. Its screen is the sentences that were looked at, from the top.

    Attributes:
        sentence_lengths: (sentences,), in words.
        sequences: (sentences,). Each one's position in the batch.
    """

    visits: VisitsSoFar
    sentence_lengths: Ints
    sequences: Ints


def recorded_trials(batch: SequenceBatch) -> list[RecordedTrial]:
    """The trials of a batch, by `trial_numbers`. A missing count is 1."""
    columns = batch.columns(BATCH_FEATURES)
    counts = np.nan_to_num(columns[:, [0, 1, 3]]).clip(1, _LARGEST_COUNT).astype(np.int64)
    words, fixations, lengths = counts.T
    trials = batch.trial_numbers
    from_top = np.lexsort((batch.index["sentence"], batch.index["line"], trials))
    starts = np.concatenate([[0], np.bincount(trials).cumsum()])
    positions = np.argsort(from_top) - starts[trials]
    owners = batch.owners
    return [
        RecordedTrial(
            VisitsSoFar(positions[owners[rows]], words[rows], fixations[rows], columns[rows, 2]),
            lengths[batch.offsets[sequences]],
            sequences,
        )
        for rows, sequences in zip(
            np.split(batch.in_time_order(), np.bincount(trials[owners]).cumsum()[:-1]),
            np.split(from_top, starts[1:-1]),
            strict=True,
        )
    ]
