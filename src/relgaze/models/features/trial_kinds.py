"""The kinds of trial, between which what a model has learnt does not carry over."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.dwell import is_noisy, log_sizes

Kind = Literal["list", "passage", "noisy", "screen"]

KINDS: dict[Kind, str] = {
    "list": "precise gaze on a list of short sentences",
    "passage": "precise gaze on passages or paragraphs",
    "noisy": "gaze too noisy for words",
    "screen": "screens that are judged as a whole",
}

# Where only a table of visits is known, sentences longer than this are taken not to fit a line.
_LONGEST_LINE_WORDS = 12


def kinds_of(batch: SequenceBatch) -> NDArray[Any]:
    """Return the `Kind` of each sequence's trial, with shape (sequences,)."""
    if batch.whole_trials:
        return np.full(len(batch), "screen")
    in_list = batch.measure("in_list")
    if np.isnan(in_list).any():
        usual = pd.Series(log_sizes(batch)).groupby(batch.trial_numbers).transform("mean")
        in_list = np.where(np.isnan(in_list), usual <= np.log(_LONGEST_LINE_WORDS), in_list)
    return np.where(is_noisy(batch), "noisy", np.where(in_list == 1, "list", "passage"))
