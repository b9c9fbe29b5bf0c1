"""The number of states: held-out joint likelihood, with a price on each state."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints
from relgaze.models.evaluation.resampling import bootstrap_weights, percentile_interval

LEAST_GAIN = 0.03
"""The log likelihood for each fixation that a state must add: it makes each 3% likelier.

No HMM is quite right for gaze, so with enough data any further state adds a little. A test of
significance, or the one-standard-error rule, would choose more states as a study grows.
"""

_CLOSE = LEAST_GAIN / 3


def parsimonious(numbers: Sequence[int], per_fixation: Floats) -> int:
    """Choose the one of `numbers` of states with the best log likelihood, less a price for each."""
    return numbers[int(np.argmax(per_fixation - LEAST_GAIN * np.array(numbers)))]


def close_rivals(selection: pd.DataFrame) -> list[int]:
    """Return the other numbers in a `selection_table` within a third of a state's price."""
    net = selection["log_likelihood"] - LEAST_GAIN * selection["n_states"]
    return list(selection["n_states"][(net >= net.max() - _CLOSE) & ~selection["chosen"]])


def selection_table(
    numbers: Sequence[int], log_joint: Floats, lengths: Ints, groups: Ints
) -> pd.DataFrame:
    """Return a row for each number of states, from (numbers, trials) held-out log likelihoods.

    `log_likelihood` is for each fixation, and so is `gain` over the row before. Its 95% interval
    resamples `groups`.
    """
    per_fixation = log_joint.sum(axis=1) / lengths.sum()
    gains = np.diff(log_joint, axis=0)
    draws = np.array([gains @ each / (lengths @ each) for each in bootstrap_weights([groups])])
    low, high = zip((np.nan, np.nan), *map(percentile_interval, draws.T), strict=True)
    return pd.DataFrame(
        {
            "n_states": numbers,
            "log_likelihood": per_fixation,
            "gain": np.diff(per_fixation, prepend=np.nan),
            "gain_low": low,
            "gain_high": high,
            "chosen": np.array(numbers) == parsimonious(numbers, per_fixation),
        }
    )
