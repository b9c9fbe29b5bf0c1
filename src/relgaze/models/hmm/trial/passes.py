"""A trial as a sequence of passes: how each was read, and the moves between them.

A pass is a run of visits to one sentence. No cue is a line's number or a sentence's length, which
would tell the screen, and pixels count only in standard deviations of their own trial.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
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


def find_passes(batch: SequenceBatch, end_cues: bool) -> Passes:
    """Without `end_cues`, no cue looks beyond its pass, since the last has nothing after it."""
    visits = _visits(batch)
    passes = visits.groupby("pass")[["trial", "sequence", "line", "joined"]].first()
    reading = _reading(visits)
    cues = [reading, _arrivals(passes, reading)]
    if end_cues:
        cues += [_departures(passes, reading), _ending(passes, visits)]
    of = visits.groupby("sequence")
    totals = {
        "total_visits": np.log(of.size()),
        "total_time": np.log1p(of["visit_ms"].sum(min_count=1)),
        "total_passes": np.log(of["pass"].nunique()),
        "total_coverage": of["coverage"].sum(min_count=1).clip(0, 1),
        "total_leftmost": of["place"].min(),
        "total_rightmost": of["place"].max(),
    }
    return Passes(
        passes["sequence"].to_numpy(), pd.concat(cues, axis=1).astype(float), pd.DataFrame(totals)
    )


def _visits(batch: SequenceBatch) -> pd.DataFrame:
    """The batch's rows in time order, each with the number of its pass."""
    sequences = batch.owners
    visits = (
        pd.DataFrame(batch.columns(BATCH_FEATURES).clip(0, _LARGEST_VALUE), columns=BATCH_FEATURES)
        .assign(
            sequence=sequences,
            trial=batch.trial_numbers[sequences],
            line=batch.index["line"].to_numpy(np.int64)[sequences],
            step=batch.steps,
        )
        .iloc[batch.in_time_order()]
        .reset_index(drop=True)
    )
    trials, word = visits["trial"], visits["word_in_sentence"]
    # A training batch leaves out unlabelled sentences, and the move across such a gap is unknown.
    joined = visits["step"].groupby(trials).diff().eq(1)
    stays = joined & visits["sequence"].diff().eq(0)
    stride = word.diff().where(stays)
    fixations, length = visits[["fixation_count", "sentence_length"]].clip(lower=1).to_numpy().T
    duration = np.log1p(visits["visit_ms"] / fixations)
    saccade = _in_trial(np.log(visits["saccade_in_px"].replace(0, np.nan)), trials)
    is_new = ~visits.duplicated(["sequence", "word_in_sentence"])
    return visits.assign(
        **{"pass": (~stays).cumsum() - 1},
        joined=joined,
        place=((word - 0.5) / length).clip(0, 1),
        stride=stride,
        forward_stride=stride.where(stride > 0),
        regression=stride < 0,
        refixations=fixations - 1,
        is_new=is_new,
        coverage=is_new / length,
        duration=duration,
        relative_duration=_in_trial(duration, trials),
        saccade=saccade,
        forward_saccade=saccade.where(stride > 0),
    )


def _in_trial(values: pd.Series, trials: pd.Series) -> pd.Series:
    of = values.groupby(trials)
    spread = of.transform("std")
    scores = (values - of.transform("mean")) / spread.where(spread > 1e-9)
    return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _reading(visits: pd.DataFrame) -> pd.DataFrame:
    """What happened within each pass."""
    of = visits.groupby("pass")
    first, last = (
        visits.drop_duplicates("pass", keep=end).set_index("pass") for end in ("first", "last")
    )
    return pd.DataFrame(
        {
            "visits": np.log(of.size()),
            "glance": of.size() == 1,
            "time": np.log1p(of["visit_ms"].sum(min_count=1)),
            "advances": np.log1p(of["forward_stride"].count()),
            "regressions": np.log1p(of["regression"].sum()),
            "refixations": np.log1p(of["refixations"].sum(min_count=1)),
            "new_words": np.log1p(of["is_new"].sum()),
            "coverage": of["coverage"].sum(min_count=1).clip(0, 1),
            "entry_place": first["place"],
            "exit_place": last["place"],
            "leftmost": of["place"].min(),
            "rightmost": of["place"].max(),
            "ends_on_regression": last["regression"],
            "stride": np.log1p(of["forward_stride"].mean()),
            "forward_saccade": of["forward_saccade"].mean(),
            "entry_saccade": first["saccade"],
            "duration": of["duration"].mean(),
            "relative_duration": of["relative_duration"].mean(),
            "longest_duration": of["relative_duration"].max(),
            "exit_duration": last["relative_duration"],
        }
    )


def _arrivals(passes: pd.DataFrame, reading: pd.DataFrame) -> pd.DataFrame:
    """When each pass came, and from where. A move to the next sentence sets no flag."""
    of = passes.groupby("trial")
    move = passes["line"].diff()
    is_return = passes.duplicated("sequence")
    before = reading[["time", "glance", "exit_place", "exit_duration"]].astype(float).shift()
    moves = before.add_prefix("previous_").assign(skips_in=move > 1, backs_in=move < 0)
    return (
        moves.astype(float)
        .where(passes["joined"], axis=0)
        .assign(
            is_return=is_return,
            passed_over=~is_return & (passes["line"] < of["line"].cummax()),
            earlier_passes=np.log1p(of.cumcount()),
            opening_visits=reading["visits"] * (of.cumcount() < 2),
        )
    )


def _departures(passes: pd.DataFrame, reading: pd.DataFrame) -> pd.DataFrame:
    """Where the reader went after each pass, and whether to compare two sentences."""
    sequences = passes["sequence"]
    move = passes["line"].diff().shift(-1)
    after = reading[["time", "entry_place", "entry_saccade"]].shift(-1)
    moves = after.add_prefix("next_").assign(
        skips_out=move > 1,
        backs_out=move == -1,
        jumps_back=move < -1,
        leaves_for_seen=sequences.duplicated().shift(-1, fill_value=False),
        comes_straight_back=sequences.shift(-2) == sequences,
        detour=sequences.shift(-1) == sequences.shift(),
    )
    return moves.astype(float).where(passes["joined"].shift(-1, fill_value=False), axis=0)


def _ending(passes: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """Where each pass lies from its trial's end."""
    trials, of = passes["trial"], visits.groupby("pass")
    later = trials.groupby(trials).cumcount(ascending=False)
    return pd.DataFrame(
        {
            "is_last": later == 0,
            "is_last_but_one": later == 1,
            "last_visits": np.log(of.size()) * (later == 0),
            "later_passes": np.log1p(later),
            "time_to_end": np.log1p(of["visit_ms"].sum()[::-1].groupby(trials).cumsum()[::-1]),
            "on_last_sentence": passes["sequence"].groupby(trials).transform("last")
            == passes["sequence"],
        }
    )
