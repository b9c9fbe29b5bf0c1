"""What a state emits: a fixation's duration, the kind of saccade, and whether its line is new.

An HMM spends states on whatever its emissions get wrong. Gaussian lengths would earn return sweeps
and refixations a state each, so direction and length make one categorical. Likewise a slow reader
would earn one, and so would the fact that a line stays seen for as long as the gaze is on it.
"""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.hmm.observations import Observations

SHORT_WORDS, LONG_WORDS = 0.75, 2.5
DIRECTIONS = ("forward", "backward", "next_line", "down", "up")
"""The first two stay on the line. `down` passes over a line or more."""

# Beyond these lie fragments and stares, and a few of them would earn a state of their own.
_USUAL_MS = (50, 2000)

FAMILIES = ("lognormal", "categorical", "bernoulli", "bernoulli")


def column(trials: SequenceBatch, name: str) -> Floats:
    """Return one of MOVE_COLUMNS as an array, (fixations,)."""
    return trials.columns([name])[:, 0]


def directions(trials: SequenceBatch) -> Floats:
    """Return each fixation's position in DIRECTIONS, or NaN, with shape (fixations,)."""
    down, forward = column(trials, "lines_down"), column(trials, "forward")
    level = down == 0
    cases = [level & (forward == 1), level & (forward == 0), down == 1, down > 1, down < 0]
    return np.select(cases, np.arange(float(len(DIRECTIONS))).tolist(), np.nan)


def paces(trials: SequenceBatch) -> pd.Series:
    """Return each known participant's typical fixation, as a multiple of everyone's."""
    logs = pd.Series(np.log(_usual_durations(trials)))
    readers = trials.index["participant"].to_numpy(object).repeat(trials.lengths)
    return (logs.groupby(readers).mean() - logs.mean()).map(np.exp)


def paced_durations(trials: SequenceBatch, pace: pd.Series) -> Floats:
    """Return (fixations,) milliseconds as at the common pace.

    An unknown participant is taken to have that pace.
    """
    own = pace.reindex(trials.index["participant"].to_numpy(object)).fillna(1).to_numpy(float)
    return _usual_durations(trials) / own.repeat(trials.lengths)


def _usual_durations(trials: SequenceBatch) -> Floats:
    durations_ms = column(trials, "fixation_ms")
    return np.where(durations_ms == durations_ms.clip(*_USUAL_MS), durations_ms, np.nan)


def emissions(trials: SequenceBatch, pace: pd.Series) -> Observations:
    """Return what the states emit: a feature for each of FAMILIES."""
    direction, length = directions(trials), column(trials, "saccade_words")
    reach = np.where(np.isnan(length), np.nan, np.digitize(length, [SHORT_WORDS, LONG_WORDS]))
    kind = 3 * direction + np.select([direction == 0, direction == 1], [reach, reach.clip(1)], 0)
    down, seen = column(trials, "lines_down"), column(trials, "seen_before")
    # Lines above are nearly always seen, whatever the state, so the two ways are kept apart.
    entered = [np.where(way, seen, np.nan) for way in (down > 0, down < 0)]
    values = np.column_stack([paced_durations(trials, pace), kind, *entered])
    return Observations(np.asfortranarray(values), trials.lengths)
