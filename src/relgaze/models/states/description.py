"""States as the data show them, with each fixation weighted by its posterior.

Discriminative training bends parameters toward telling conditions apart, so none is reported.
`posteriors` are (fixations, states), and states count from 1 in every table.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.states.chains import Passages
from relgaze.models.states.emissions import DIRECTIONS, column, directions, paced_durations, paces

N_PARTS = 10


def progress_in_trial(trials: SequenceBatch) -> Floats:
    """Return the share of its trial's fixations that lie before each one's middle.

    The shape is (fixations,).
    """
    return (trials.steps + 0.5) / trials.lengths.repeat(trials.lengths)


def state_statistics(trials: SequenceBatch, posteriors: Floats) -> pd.DataFrame:
    """Return a row for each state. docs/reference/output.md defines the columns."""
    durations_ms, direction = column(trials, "fixation_ms"), directions(trials)
    log_paced = np.log(paced_durations(trials, paces(trials)))
    mean_ms, totals = _mean(durations_ms, posteriors), posteriors.sum(axis=0)
    headings = {
        name: _mean(np.where(np.isnan(direction), np.nan, direction == number), posteriors)
        for number, name in enumerate(DIRECTIONS)
    }
    return pd.DataFrame(
        {
            "state": np.arange(posteriors.shape[1]) + 1,
            "fixations": totals,
            "share": totals / len(posteriors),
            "fixation_ms": mean_ms,
            "fixation_sd_ms": np.sqrt((_mean(durations_ms**2, posteriors) - mean_ms**2).clip(0)),
            "relative_duration": np.exp(
                _mean(log_paced, posteriors) - _mean(log_paced, np.ones((len(log_paced), 1)))
            ),
            "saccade_words": _median(column(trials, "saccade_words"), posteriors),
            **headings,
            "seen_before": _mean(column(trials, "seen_before"), posteriors),
            "starts": posteriors[trials.offsets[:-1]].mean(axis=0),
            "ends": posteriors[trials.offsets[1:] - 1].mean(axis=0),
            "position": _mean(progress_in_trial(trials), posteriors),
        }
    )


def occupancy(trials: SequenceBatch, posteriors: Floats) -> pd.DataFrame:
    """Tabulate `part, state, share`: the states in each tenth of a trial. Every trial counts alike.

    A fixation that straddles two tenths is divided between them.
    """
    edges = np.linspace(0, 1, N_PARTS + 1)
    lengths = trials.lengths.repeat(trials.lengths)[:, None]
    begins, ends = trials.steps[:, None] / lengths, (trials.steps[:, None] + 1) / lengths
    overlaps = (np.minimum(ends, edges[1:]) - np.maximum(begins, edges[:-1])).clip(0)
    shares = overlaps.T @ posteriors / overlaps.sum(axis=0)[:, None]
    parts, states = np.indices(shares.shape).reshape(2, -1) + 1
    return pd.DataFrame({"part": parts, "state": states, "share": shares.ravel()})


def transitions(passages: Passages, conditions: Sequence[int]) -> pd.DataFrame:
    """Tabulate `from, to, count, probability` over these conditions, with "start" and "end" too."""
    starts, moves = (part[list(conditions)].sum(axis=0) for part in passages)
    states = [str(number + 1) for number in range(len(starts))]
    counts = np.vstack([np.append(starts, 0), moves])
    pairs = pd.MultiIndex.from_product([["start", *states], [*states, "end"]], names=["from", "to"])
    probabilities = _ratio(counts, counts.sum(axis=1, keepdims=True))
    table = pd.DataFrame({"count": counts.ravel(), "probability": probabilities.ravel()}, pairs)
    return table.drop(("start", "end")).reset_index()


def _mean(values: Floats, posteriors: Floats) -> Floats:
    known = ~np.isnan(values)
    return _ratio(values[known] @ posteriors[known], posteriors[known].sum(axis=0))


def _median(values: Floats, posteriors: Floats) -> Floats:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(order):
        return np.full(posteriors.shape[1], np.nan)
    below = posteriors[order].cumsum(axis=0)
    return np.where(below[-1] > 0, values[order][(below >= below[-1] / 2).argmax(axis=0)], np.nan)


def _ratio(sums: Floats, totals: Floats) -> Floats:
    return np.divide(sums, totals, out=np.full(sums.shape, np.nan), where=totals > 0)
