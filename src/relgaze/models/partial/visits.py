"""A trial's visits up to some moment, and the recorded trials of a batch in that form."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.layout import reading_order
from relgaze.models.features.partial import partial_features
from relgaze.models.features.visits import Visits

BATCH_FEATURES = ("word_in_sentence", "fixation_count", "visit_ms", "sentence_length")

# Counts are clipped to this, so that a wild one cannot overflow.
_LARGEST_COUNT = 10_000


class VisitsSoFar(NamedTuple):
    """The visits to words that a trial has had so far, of which the last may still go on.

    Each array is (visits,), in time order.

    Args:
        sentence: the sentence's position on the screen in reading order, from 0.
        word_in_sentence: the word's number, from 1.
        fixation_count: the fixations in the visit.
        visit_ms: their summed duration, in milliseconds.

    Example:
        >>> from relgaze.models.partial import VisitsSoFar
        >>> visits = VisitsSoFar(
        ...     sentence=np.array([0, 0, 1]),
        ...     word_in_sentence=np.array([1, 3, 1]),
        ...     fixation_count=np.array([1, 2, 1]),
        ...     visit_ms=np.array([180.0, 390.0, 150.0]),
        ... )
        >>> visits.first_fixations(2).visit_ms.tolist()
        [180.0, 195.0]
    """

    sentence: Ints
    word_in_sentence: Ints
    fixation_count: Ints
    visit_ms: Floats

    def first_fixations(self, count: int) -> "VisitsSoFar":
        """Return the visits as they stood once `count` fixations had ended.

        A table of visits does not time single fixations, so those of a visit count as equal.
        """
        before = np.cumsum(self.fixation_count) - self.fixation_count
        begun = slice(np.searchsorted(before, count))
        whole = self.fixation_count[begun]
        ended = np.minimum(whole, count - before[begun])
        elapsed_ms = self.visit_ms[begun] * (ended / whole)
        return VisitsSoFar(self.sentence[begun], self.word_in_sentence[begun], ended, elapsed_ms)


class RecordedTrial(NamedTuple):
    """A finished trial. Its screen is the sentences that were looked at, in reading order.

    Attributes:
        sentence_lengths: (sentences,), in words.
        sequences: (sentences,). Each one's index in the batch.
    """

    visits: VisitsSoFar
    sentence_lengths: Ints
    sequences: Ints


def sentence_features(so_far: VisitsSoFar, sentence_lengths: Ints) -> tuple[Ints, Floats]:
    """Return the positions of the sentences looked at, and their (sentences, `FEATURE_NAMES`)."""
    seen = np.bincount(so_far.sentence).nonzero()[0]
    sentence = seen.searchsorted(so_far.sentence)
    visits = Visits(sentence, np.arange(len(sentence)), np.zeros_like(seen), seen, so_far._asdict())
    return seen, partial_features(visits, np.maximum(sentence_lengths[seen], 1))


def recorded_trials(batch: SequenceBatch) -> list[RecordedTrial]:
    """Return the trials of a batch that have a visit, by `trial_numbers`. A missing count is 1."""
    visits = Visits.of(batch, BATCH_FEATURES)
    words, fixations, lengths = (
        np.nan_to_num(counts).clip(1, _LARGEST_COUNT).astype(np.int64)
        for counts in (visits.word, visits.columns["fixation_count"], visits.first(visits.length))
    )
    order = reading_order(batch)
    ranks = np.argsort(order)[visits.sentence]
    trials = []
    for start, end in pairwise(np.unique([0, *np.bincount(visits.trial).cumsum()])):
        rows = slice(start, end)
        seen, sentence = np.unique(ranks[rows], return_inverse=True)
        so_far = VisitsSoFar(sentence, words[rows], fixations[rows], visits.ms[rows])
        trials.append(RecordedTrial(so_far, lengths[order[seen]], order[seen]))
    return trials
