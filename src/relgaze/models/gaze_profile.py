"""What a model's training gaze was like, and whose gaze is unlike it.

The statistics are of whole trials, in milliseconds and words, so a screen, a font or a tracker does
not change them. They are compared as logarithms, so a difference is a ratio.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import StoredFields
from relgaze.models.features.visits import Visits

STATISTICS = {
    "fixation_ms": "milliseconds a fixation",
    "fixations_per_visit": "fixations a visit to a word",
    "fixations": "fixations a trial",
    "sentences": "sentences looked at in a trial",
    "sentence_length": "words a sentence",
    "fixations_per_word": "fixations a word of the sentences looked at",
    "visits_per_pass": "words visited before leaving a sentence",
}
"""Each statistic's name in a model file, and what follows its value in a message."""

# In standard deviations of a reader's median.
_FURTHEST = 4.0
# Readers differ by at least about this share, however alike the few in a training set were.
_SMALLEST_SPREAD = 0.1
# With a handful of readers, the spread between them is mostly this guess.
_USUAL_SPREAD = 0.2
# The variance of a median over that of a mean, for normal values.
_MEDIAN_VARIANCE = np.pi / 2

_Spread = Annotated[float, Field(ge=0, le=1000)]


class Usual(StoredFields):
    """A statistic's median over readers, and the standard deviations of its logarithm."""

    median: float = Field(gt=0)
    between_readers: _Spread
    between_trials: _Spread


GazeProfile = dict[str, Usual]
"""By the names in `STATISTICS`. One that the training gaze did not give is absent."""


class Departure(NamedTuple):
    """A reader whose median lies far from the usual one. An unknown participant is None."""

    participant: str | None
    statistic: str
    median: float
    usual: float


def gaze_profile(batch: SequenceBatch) -> GazeProfile:
    """Describe a batch's gaze. Labels are not read."""
    profile = {}
    for name, values in _log_statistics(batch).items():
        readers = values.dropna().groupby(level=0, dropna=False)
        if (medians := readers.median()).empty:
            continue
        # The guess counts as one more reader.
        between = (len(medians) * medians.var(ddof=0) + _USUAL_SPREAD**2) / len(medians)
        within = readers.var().mean()
        profile[name] = Usual(
            median=float(np.exp(medians.median())),
            between_readers=max(float(np.sqrt(between)), _SMALLEST_SPREAD),
            between_trials=_USUAL_SPREAD if np.isnan(within) else float(np.sqrt(within)),
        )
    return profile


def departures(profile: GazeProfile, batch: SequenceBatch) -> list[Departure]:
    """Find each reader and statistic that is unlike the profile.

    Few trials need a larger difference.
    """
    found = []
    for name, values in _log_statistics(batch).items():
        if (usual := profile.get(name)) is None:
            continue
        readers = values.dropna().groupby(level=0, dropna=False, sort=False)
        medians = readers.median()
        chance = _MEDIAN_VARIANCE * usual.between_trials**2 / readers.size()
        furthest = _FURTHEST * np.sqrt(usual.between_readers**2 + chance)
        found += [
            Departure(None if pd.isna(who) else who, name, float(np.exp(median)), usual.median)
            for who, median in medians[(medians - np.log(usual.median)).abs() > furthest].items()
        ]
    return found


def _log_statistics(batch: SequenceBatch) -> pd.DataFrame:
    """Return the log statistics of each trial that has a visit, indexed by participant.

    NaN is unknown.
    """
    batch = batch.visited()
    names = ("visit_ms", "fixation_count", "sentence_length")
    visits = Visits.of(batch, names, lambda values: values.clip(0, 1e12))
    trials, counts = visits.trial_numbers, pd.Series(visits.columns["fixation_count"])
    by_trial = counts.groupby(visits.trial)
    fixations = by_trial.sum()
    table = pd.DataFrame(
        {
            "fixation_ms": (visits.ms / counts).groupby(visits.trial).median(),
            "fixations_per_visit": by_trial.mean(),
            "fixations": fixations,
        }
    )
    if not batch.whole_trials:
        lengths = pd.Series(visits.first(visits.length)).groupby(trials)
        table = table.assign(
            sentences=lengths.size(),
            sentence_length=lengths.mean(),
            fixations_per_word=fixations / (lengths.mean() * lengths.size()),
            visits_per_pass=by_trial.size() / np.bincount(visits.trial, visits.begins_pass),
        )
    firsts = np.unique(trials, return_index=True)[1]
    # A 0 is kept as a very small number: durations that were rounded away must not pass unseen.
    logs = np.log(table.replace(np.inf, np.nan).clip(lower=1e-6))
    return logs.set_axis(batch.index["participant"].iloc[firsts])
