"""How much of its trial's prompt each sentence repeats. Only the baseline `text` reads this."""

import math
import re
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.centring import against_trial

# Runs of letters match a word's inflections, and need no spaces between words.
_RUN = 4


def has_prompt(batch: SequenceBatch) -> Bools:
    """Tell for which (sequences,) both the sentence's text and its trial's prompt are known."""
    return batch.index.reindex(columns=["text", "prompt"]).notna().all(axis=1).to_numpy()


def prompt_features(batch: SequenceBatch) -> pd.DataFrame:
    """Return `overlap`, (sequences, 1): the share of the prompt's runs of letters in the sentence.

    A run that many of the screen's sentences have counts less. The result is set against the
    trial's other sentences, and is NaN where the text or the prompt is unknown.
    """
    overlap, trials = np.full(len(batch), np.nan), batch.trial_numbers
    known = np.flatnonzero(has_prompt(batch))
    for _, rows in pd.Series(known).groupby(trials[known]):
        texts = tuple(batch.index["text"].iloc[rows])
        overlap[rows] = _overlaps(str(batch.index["prompt"].iloc[rows.iloc[0]]), texts)
    return pd.DataFrame(
        {"overlap": overlap if batch.whole_trials else against_trial(overlap, trials)}
    )


@lru_cache(maxsize=4096)
def _overlaps(prompt: str, texts: tuple[str, ...]) -> list[float]:
    asked = _runs(prompt)
    found = [asked & _runs(text) for text in texts]
    counts = Counter(run for runs in found for run in runs)
    return [math.fsum(1 / counts[run] for run in runs) / max(len(asked), 1) for runs in found]


def _runs(text: str) -> set[str]:
    padded = [f" {word} " for word in re.findall(r"\w+", text.casefold())]
    return {word[at : at + _RUN] for word in padded for at in range(len(word) - _RUN + 1)}
