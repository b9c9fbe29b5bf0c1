"""A trial as a sequence of passes: how each was read, and the moves between them.

A pass is a run of visits to one sentence. No cue is a line's number or a sentence's length, which
would tell the screen, and pixels count only in standard deviations of their own trial.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch

BATCH_FEATURES = (
    "visit_ms",
    "fixation_count",
    "saccade_in_px",
    "word_in_sentence",
    "sentence_length",
)

_LARGEST_VALUE = 1e9
_MOST_DEVIATIONS = 3.0

_Column = NDArray[Any]
_Columns = dict[str, _Column]


class Passes(NamedTuple):
    """The passes of a batch, by trial and in time order. NaN is missing.

    Attributes:
        sequences: (passes,). The position in the batch of each one's sentence.
        cues: a row for each pass.
        totals: a row for each sequence, over all its passes.
    """

    sequences: Ints
    cues: pd.DataFrame
    totals: pd.DataFrame


class _Visits:
    """The batch's rows in time order. Every attribute is (visits,), and NaN is missing."""

    def __init__(self, batch: SequenceBatch) -> None:
        order = batch.in_time_order()
        self.sequence = batch.owners[order]
        self.trial = batch.trial_numbers[self.sequence]
        self.line = batch.index["line"].to_numpy(np.int64)[self.sequence]
        values = batch.columns(BATCH_FEATURES)[order].clip(0, _LARGEST_VALUE)
        self.ms, fixations, saccade_px, word, length = values.T
        fixations, length = fixations.clip(1), length.clip(1)

        # A training batch leaves out unlabelled sentences. The move across such a gap is unknown.
        self.joined = (_change(self.trial) == 0) & (_change(batch.steps[order]) == 1)
        stays = self.joined & (_change(self.sequence) == 0)
        self.pass_number = np.cumsum(~stays) - 1
        self.stride = np.where(stays, _change(word), np.nan)
        self.place = ((word - 0.5) / length).clip(0, 1)
        self.refixations = fixations - 1
        self.is_new = ~pd.MultiIndex.from_arrays([self.sequence, word]).duplicated()
        self.coverage = self.is_new / length
        self.duration = np.log1p(self.ms / fixations)
        saccade = np.log(np.where(saccade_px > 0, saccade_px, np.nan))
        self.relative_duration, self.saccade = _in_trial(self.trial, self.duration, saccade)


def find_passes(batch: SequenceBatch, end_cues: bool) -> Passes:
    """Without `end_cues`, no cue looks beyond its pass, since the last has nothing after it."""
    visits = _Visits(batch)
    firsts = np.flatnonzero(np.diff(visits.pass_number, prepend=-1))
    reading = _reading(visits, firsts)
    cues = reading | _arrivals(visits, firsts, reading)
    if end_cues:
        cues |= _departures(visits, firsts, reading) | _ending(visits, firsts, reading)
    return Passes(visits.sequence[firsts], _table(cues), _table(_totals(visits, firsts)))


def _totals(visits: _Visits, firsts: Ints) -> _Columns:
    time, coverage = _over(visits.sequence, "sum", visits.ms, visits.coverage)
    rightmost, minus_leftmost = _over(visits.sequence, "max", visits.place, -visits.place)
    return {
        "total_visits": np.log(np.bincount(visits.sequence)),
        "total_time": np.log1p(time),
        "total_passes": np.log(np.bincount(visits.sequence[firsts])),
        "total_coverage": coverage.clip(0, 1),
        "total_leftmost": -minus_leftmost,
        "total_rightmost": rightmost,
    }


def _reading(visits: _Visits, firsts: Ints) -> _Columns:
    """What happened within each pass. `firsts` is (passes,), the position of its first visit."""
    passes, forward, back = visits.pass_number, visits.stride > 0, visits.stride < 0
    counts = np.bincount(passes)
    lasts = firsts + counts - 1
    time, refixations, coverage = _over(
        passes, "sum", visits.ms, visits.refixations, visits.coverage
    )
    advances = np.where(forward, [visits.stride, visits.saccade], np.nan)
    stride, saccade, duration, relative_duration = _over(
        passes, "mean", *advances, visits.duration, visits.relative_duration
    )
    rightmost, minus_leftmost, longest = _over(
        passes, "max", visits.place, -visits.place, visits.relative_duration
    )
    return {
        "visits": np.log(counts),
        "glance": counts == 1,
        "time": np.log1p(time),
        "advances": np.log1p(np.bincount(passes, forward)),
        "regressions": np.log1p(np.bincount(passes, back)),
        "refixations": np.log1p(refixations),
        "new_words": np.log1p(np.bincount(passes, visits.is_new)),
        "coverage": coverage.clip(0, 1),
        "entry_place": visits.place[firsts],
        "exit_place": visits.place[lasts],
        "leftmost": -minus_leftmost,
        "rightmost": rightmost,
        "ends_on_regression": back[lasts],
        "stride": np.log1p(stride),
        "forward_saccade": saccade,
        "entry_saccade": visits.saccade[firsts],
        "duration": duration,
        "relative_duration": relative_duration,
        "longest_duration": longest,
        "exit_duration": visits.relative_duration[lasts],
    }


def _arrivals(visits: _Visits, firsts: Ints, reading: _Columns) -> _Columns:
    """When each pass came, and from where. A move to the next sentence sets no flag."""
    trials, lines = visits.trial[firsts], visits.line[firsts]
    is_return = pd.Index(visits.sequence[firsts]).duplicated()
    earlier = np.arange(len(trials)) - np.searchsorted(trials, trials)
    lowest_line = pd.Series(lines).groupby(trials).cummax().to_numpy()
    before = ("time", "glance", "exit_place", "exit_duration")
    moves: _Columns = {f"previous_{name}": _shifted(reading[name], 1) for name in before}
    moves |= {"skips_in": _change(lines) > 1, "backs_in": _change(lines) < 0}
    return _known_where(visits.joined[firsts], moves) | {
        "is_return": is_return,
        "passed_over": ~is_return & (lines < lowest_line),
        "earlier_passes": np.log1p(earlier),
        "opening_visits": reading["visits"] * (earlier < 2),
    }


def _departures(visits: _Visits, firsts: Ints, reading: _Columns) -> _Columns:
    """Where the reader went after each pass, and whether to compare two sentences."""
    sequences = visits.sequence[firsts]
    move = _shifted(_change(visits.line[firsts]), -1)
    after = ("time", "entry_place", "entry_saccade")
    moves: _Columns = {f"next_{name}": _shifted(reading[name], -1) for name in after}
    moves |= {
        "skips_out": move > 1,
        "backs_out": move == -1,
        "jumps_back": move < -1,
        "leaves_for_seen": _shifted(pd.Index(sequences).duplicated(), -1),
        "comes_straight_back": _shifted(sequences, -2) == sequences,
        "detour": _shifted(sequences, -1) == _shifted(sequences, 1),
    }
    return _known_where(_shifted(visits.joined[firsts], -1) == 1, moves)


def _ending(visits: _Visits, firsts: Ints, reading: _Columns) -> _Columns:
    """Where each pass lies from its trial's end."""
    trials, sequences = visits.trial[firsts], visits.sequence[firsts]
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
    """(columns, visits). Each value in standard deviations from its trial's mean."""
    mean, spread = (_over(trials, how, *columns)[:, trials] for how in ("mean", "std"))
    scores: Floats = (np.array(columns) - mean) / np.where(spread > 1e-9, spread, np.nan)
    return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _over(groups: Ints, how: str, *columns: Floats) -> Floats:
    """(columns, groups). A statistic of the known values, or NaN where there are none."""
    grouped = pd.DataFrame(np.array(columns).T, copy=False).groupby(groups)
    return (grouped.sum(min_count=1) if how == "sum" else grouped.agg(how)).to_numpy().T


def _shifted(values: _Column, by: int) -> Floats:
    """Each value moved so many places later, with NaN in the places left empty."""
    padded = np.concatenate([np.full(abs(by), np.nan), values, np.full(abs(by), np.nan)])
    return padded[abs(by) - by :][: len(values)]


def _change(values: _Column) -> Floats:
    return values - _shifted(values, 1)


def _known_where(is_known: Bools, columns: _Columns) -> _Columns:
    return {name: np.where(is_known, values, np.nan) for name, values in columns.items()}


def _table(columns: _Columns) -> pd.DataFrame:
    """Made once, from arrays: pandas has a cost for each column, which a live update pays."""
    values = np.array(list(columns.values()), np.float64)
    return pd.DataFrame(values.T, columns=list(columns), copy=False)
