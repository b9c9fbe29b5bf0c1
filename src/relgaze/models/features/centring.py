"""Values set against the others of their trial, or against their reader's earlier trials."""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints


def against_trial(values: Floats, trials: Ints, share: float = 1.0) -> Floats:
    """Subtract from (..., sequences) values a share of the mean of their trial's known ones."""
    known, rows = ~np.isnan(values), np.arange(np.prod(values.shape[:-1], dtype=int))
    cells = (trials * len(rows) + rows[:, None]).ravel()
    sums = np.bincount(cells, np.where(known, values, 0).ravel())
    means = sums / np.maximum(np.bincount(cells, known.ravel()), 1)
    return values - share * means[cells].reshape(values.shape)


def against_earlier(values: Floats, trials: Ints, readers: Ints) -> Floats:
    """Subtract from (sequences,) values their mean over the reader's trials up to this one.

    A reader of -1 is unknown, and then only the trial itself counts.
    """
    sums = [np.bincount(trials, each) for each in (np.nan_to_num(values), ~np.isnan(values))]
    of_trial = np.zeros(len(sums[0]), np.int64)
    of_trial[trials] = np.where(readers < 0, -1 - trials, readers)
    totals, counts = pd.DataFrame(np.transpose(sums)).groupby(of_trial).cumsum().to_numpy().T
    means: Floats = totals / counts.clip(1)
    return values - means[trials]
