"""A trial as a sequence of passes: how each was read, and the moves between them.

No cue is a sentence's position or length, which would tell the screen, and pixels count only in
standard deviations of their own trial.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.scaling import SMALLEST_SCALE
from relgaze.models.features.visits import Column, Visits, shifted

BATCH_FEATURES = (
    "visit_ms",
    "fixation_count",
    "saccade_in_px",
    "word_in_sentence",
    "sentence_length",
)

# For each of `BATCH_FEATURES`.
_LEAST = (0, 1, 0, 0, 1)
_LARGEST_VALUE = 1e9
_MOST_DEVIATIONS = 3.0

_Columns = dict[str, Column]


class Passes(NamedTuple):
    """The passes of a batch, by trial and in time order. NaN is missing.

    Attributes:
        sequences: (passes,). The index in the batch of each one's sentence.
        cues: a row for each pass.
        totals: a row for each sequence that is not empty, under its index in the batch.
    """

    sequences: Ints
    cues: pd.DataFrame
    totals: pd.DataFrame


def find_passes(batch: SequenceBatch, end_cues: bool) -> Passes:
    """Describe a batch's passes. Without `end_cues`, no cue looks beyond its pass."""
    visits = Visits.of(batch, BATCH_FEATURES, lambda values: values.clip(_LEAST, _LARGEST_VALUE))
    firsts = np.flatnonzero(visits.begins_pass)
    reading = _reading(visits, firsts)
    cues = reading | _arrivals(visits, firsts, reading)
    if end_cues:
        cues |= _departures(visits, firsts, reading) | _ending(visits, firsts, reading)
    totals = _table(_totals(visits)).iloc[np.flatnonzero(visits.counts)]
    return Passes(visits.sentence[firsts], _table(cues), totals)


def _totals(visits: Visits) -> _Columns:
    """Sum up all the passes over each sentence, up to the last that has any."""
    time, coverage, count, passes = _over(
        visits.sentence,
        "sum",
        visits.ms,
        visits.is_new_word / visits.length,
        np.ones(len(visits.sentence)),
        visits.begins_pass,
    )
    rightmost, minus_leftmost = _over(visits.sentence, "max", visits.place, -visits.place)
    return {
        "total_visits": np.log(count),
        "total_time": np.log1p(time),
        "total_passes": np.log(passes),
        "total_coverage": coverage.clip(0, 1),
        "total_leftmost": -minus_leftmost,
        "total_rightmost": rightmost,
    }


def _reading(visits: Visits, firsts: Ints) -> _Columns:
    """Describe what happened within each pass.

    `firsts` is (passes,), the index of its first visit.
    """
    fixations, saccade_px = visits.columns["fixation_count"], visits.columns["saccade_in_px"]
    durations = np.log1p(visits.ms / fixations)
    relative_durations, saccades = _in_trial(
        visits.trial, durations, np.log(np.where(saccade_px > 0, saccade_px, np.nan))
    )
    passes, forward, back = visits.pass_number, visits.words_moved > 0, visits.words_moved < 0
    counts = visits.pass_length[firsts]
    lasts = firsts + counts - 1
    time, refixations, coverage = _over(
        passes, "sum", visits.ms, fixations - 1, visits.is_new_word / visits.length
    )
    advances = np.where(forward, [visits.words_moved, saccades], np.nan)
    stride, saccade, duration, relative_duration = _over(
        passes, "mean", *advances, durations, relative_durations
    )
    rightmost, minus_leftmost, longest = _over(
        passes, "max", visits.place, -visits.place, relative_durations
    )
    return {
        "visits": np.log(counts),
        "glance": counts == 1,
        "time": np.log1p(time),
        "advances": np.log1p(np.bincount(passes, forward)),
        "regressions": np.log1p(np.bincount(passes, back)),
        "refixations": np.log1p(refixations),
        "new_words": np.log1p(np.bincount(passes, visits.is_new_word)),
        "coverage": coverage.clip(0, 1),
        "entry_place": visits.place[firsts],
        "exit_place": visits.place[lasts],
        "leftmost": -minus_leftmost,
        "rightmost": rightmost,
        "ends_on_regression": back[lasts],
        "stride": np.log1p(stride),
        "forward_saccade": saccade,
        "entry_saccade": saccades[firsts],
        "duration": duration,
        "relative_duration": relative_duration,
        "longest_duration": longest,
        "exit_duration": relative_durations[lasts],
    }


def _arrivals(visits: Visits, firsts: Ints, reading: _Columns) -> _Columns:
    """Describe when each pass came, and from where. A move to the next sentence sets no flag."""
    trials, positions, move = visits.trial[firsts], visits.position[firsts], visits.move_in[firsts]
    is_return = pd.Index(visits.sentence[firsts]).duplicated()
    earlier = np.arange(len(trials)) - np.searchsorted(trials, trials)
    furthest = pd.Series(positions).groupby(trials).cummax().to_numpy()
    before = ("time", "glance", "exit_place", "exit_duration")
    moves: _Columns = {f"previous_{name}": shifted(reading[name], 1) for name in before}
    moves |= {"skips_in": move > 1, "backs_in": move < 0}
    return _known_where(visits.follows[firsts], moves) | {
        "is_return": is_return,
        "passed_over": ~is_return & (positions < furthest),
        "earlier_passes": np.log1p(earlier),
        "opening_visits": reading["visits"] * (earlier < 2),
    }


def _departures(visits: Visits, firsts: Ints, reading: _Columns) -> _Columns:
    """Describe where the reader went after each pass, and whether to compare two sentences."""
    sequences = visits.sentence[firsts]
    move = shifted(visits.move_in[firsts], -1)
    after = ("time", "entry_place", "entry_saccade")
    moves: _Columns = {f"next_{name}": shifted(reading[name], -1) for name in after}
    moves |= {
        "skips_out": move > 1,
        "backs_out": move == -1,
        "jumps_back": move < -1,
        "leaves_for_seen": shifted(pd.Index(sequences).duplicated(), -1),
        "comes_straight_back": shifted(sequences, -2) == sequences,
        "detour": shifted(sequences, -1) == shifted(sequences, 1),
    }
    return _known_where(shifted(visits.follows[firsts], -1) == 1, moves)


def _ending(visits: Visits, firsts: Ints, reading: _Columns) -> _Columns:
    """Describe where each pass lies from its trial's end."""
    trials, sequences = visits.trial[firsts], visits.sentence[firsts]
    last = np.searchsorted(trials, trials, side="right") - 1
    later = last - np.arange(len(trials))
    time = np.bincount(visits.pass_number, np.nan_to_num(visits.ms))
    time_to_end = pd.Series(time[::-1]).groupby(trials[::-1]).cumsum().to_numpy()[::-1]
    return {
        "is_last": later == 0,
        "is_last_but_one": later == 1,
        "last_visits": reading["visits"] * (later == 0),
        "later_passes": np.log1p(later),
        "time_to_end": np.log1p(time_to_end),
        "on_last_sentence": sequences[last] == sequences,
    }


def _in_trial(trials: Ints, *columns: Floats) -> Floats:
    """Return each value in standard deviations from its trial's mean.

    The shape is (columns, visits).
    """
    deviations = np.array(columns) - _over(trials, "mean", *columns)[:, trials]
    squares, counts = (
        _over(trials, "sum", *deviations**2),
        _over(trials, "sum", *~np.isnan(columns)),
    )
    spread = np.sqrt(squares / (counts - 1).clip(1))[:, trials]
    scores: Floats = deviations / np.where(spread > SMALLEST_SCALE, spread, np.nan)
    return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _over(groups: Ints, how: Literal["sum", "mean", "max"], *columns: Column) -> Floats:
    """Return a statistic of the known values, or NaN where there are none.

    The shape is (columns, groups).
    """
    values = np.array(columns, np.float64)
    n_groups = groups.max(initial=-1) + 1
    cells = (groups + n_groups * np.arange(len(values))[:, None])[known := ~np.isnan(values)]
    values, size = values[known], len(values) * n_groups
    if how == "max":
        np.fmax.at(found := np.full(size, np.nan), cells, values)
    else:
        counts = np.bincount(cells, minlength=size)
        found = np.where(counts > 0, np.bincount(cells, values, size), np.nan)
        found /= counts.clip(1) if how == "mean" else 1
    return found.reshape(len(columns), n_groups)


def _known_where(is_known: Bools, columns: _Columns) -> _Columns:
    return {name: np.where(is_known, values, np.nan) for name, values in columns.items()}


def _table(columns: _Columns) -> pd.DataFrame:
    """Build a table at once, since a live update pays pandas's cost for each added column."""
    values = np.array(list(columns.values()), np.float64)
    return pd.DataFrame(values.T, columns=list(columns), copy=False)
