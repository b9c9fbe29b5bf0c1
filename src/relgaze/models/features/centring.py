"""Values set against the others of their trial, or against their reader's earlier trials."""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints


def against_trial(values: Floats, trials: Ints, share: float = 1.0) -> Floats:
    """Subtract from (sequences,) values a share of the mean of their trial's known ones."""
    known = ~np.isnan(values)
    sums, counts = np.bincount(trials, np.where(known, values, 0)), np.bincount(trials, known)
    return values - share * (sums / np.maximum(counts, 1))[trials]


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
