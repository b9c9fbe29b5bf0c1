"""How much a study can teach, given that an item's readers all saw one screen."""

import numpy as np
import pandas as pd
from scipy.special import log_expit

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch

# Of the errors on two readings of one item.
_USUAL_CORRELATION = 0.3
_SHARES = np.linspace(0, 1, 21).tolist()


def group_numbers(batch: SequenceBatch) -> Ints:
    """Return a number from 0 for each item, or group, with shape (sequences,).

    A trial of none is one by itself.
    """
    numbers, names = pd.factorize(batch.groups)
    return pd.factorize(np.where(numbers < 0, len(names) + batch.trial_numbers, numbers))[0]


def reading_weights(batch: SequenceBatch) -> Floats:
    """Return what a reading is worth beside an independent one: 1 over the design effect.

    The shape is (sequences,).
    """
    items, n = pd.factorize(batch.index["item"])[0] + 1, max(len(batch), 1)
    readings = np.bincount(np.unique(items * n + batch.trial_numbers) // n)
    readers = np.where(items > 0, readings[items], 1)
    return 1 / (1 + _USUAL_CORRELATION * (readers - 1))


def justified_share(safe: Floats, bold: Floats, outcomes: Floats, groups: Ints) -> float:
    """Tell how far to move from a safe model toward a bolder one, from 0 to 1.

    The share that predicts held-out items best is shrunk by James and Stein's 1 - 1/z², where z is
    the gain of going half that far, in standard errors over groups. So it is 0 while the gain could
    well be chance.

    Args:
        safe, bold: (sequences,). Each model's held-out log odds.
        outcomes: (sequences,), as for `Round.fit`. A sequence that was not held out has 0.
        groups: (sequences,). Numbers from 0.
    """

    def log_likelihoods(share: float) -> Floats:
        return np.abs(outcomes) * log_expit(np.sign(outcomes) * (safe + share * (bold - safe)))

    best = max(_SHARES, key=lambda share: log_likelihoods(share).sum())
    gains = np.bincount(groups, log_likelihoods(best / 2) - log_likelihoods(0))
    if len(gains) < 3 or gains.mean() <= 0:
        return 0.0
    return best * max(1 - float(gains.var(ddof=1) / len(gains) / gains.mean() ** 2), 0.0)
