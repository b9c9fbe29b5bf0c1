"""Where sentences stand on their screens, whatever the gaze did."""

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch


def reading_order(batch: SequenceBatch) -> Ints:
    """Return the sequences' indices, trial after trial, by position and then by number.

    The shape is (sequences,).
    """
    numbers = batch.index["sentence"].to_numpy(np.int64)
    return np.lexsort((numbers, batch.positions, batch.trial_numbers))


def screen_layouts(batch: SequenceBatch, n_positions: int) -> Floats:
    """Return a sentence's position and words, then the words at each.

    The shape is (sequences, 2 + n_positions).

    Only visits tell a sentence's length, so one without any has 0 words.
    """
    positions, trials = batch.positions, batch.trial_numbers
    lengths = np.nan_to_num(batch.means(("sentence_length",))[:, 0]).clip(0, 1e6)
    screens = np.zeros((trials.max(initial=0) + 1, n_positions))
    shown = (positions >= 1) & (positions <= n_positions)
    np.maximum.at(screens, (trials[shown], positions[shown] - 1), lengths[shown])
    return np.column_stack([positions, lengths, screens[trials]])
