"""How each sentence was read, beside the others of its trial and the reader's earlier trials.

No summary depends on the font, the screen or the tracker, and none tells which screen was shown.
Model files name them, so none may change its meaning. docs/methods/features.md defines them.
"""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.centring import against_earlier, against_trial
from relgaze.models.features.visits import Visits, shifted

SENTENCE_BATCH_FEATURES = ("visit_ms", "saccade_in_px", "word_in_sentence", "sentence_length")
"""The batch's features from which the summaries are made."""

_USUAL_VISIT_MS = 200.0
_USUAL_WORDS = 6.0
# What the depth of reading averages, each over its usual spread within a trial.
_DEPTH_SCALES = {"coverage": 0.17, "furthest": 0.27, "mean_place": 0.15, "second_half_time": 0.55}


def sentence_summaries(batch: SequenceBatch, end_cues: bool = True) -> pd.DataFrame:
    """Summarise how each sentence was read, as (sequences, summaries).

    NaN is missing, as is every summary of an empty sequence.

    Args:
        batch: with each reader's trials in the order in which they were read.
        end_cues: include the summaries that exist only because the trial has ended.
    """
    visited = batch.visited()
    visits = Visits.of(visited, SENTENCE_BATCH_FEATURES, _positive)
    trials = visits.trial_numbers
    own = _reading(visits) | _moves(visits) | (_beside_the_last(visits) if end_cues else {})
    depth = np.mean([own[name] / scale for name, scale in _DEPTH_SCALES.items()], axis=0)
    in_trial = {f"{name}_in_trial": against_trial(values, trials) for name, values in own.items()}
    readers = pd.factorize(visited.index["participant"])[0]
    for_reader = {
        "depth_for_reader": against_earlier(depth, trials, readers),
        "pace_for_reader": against_earlier(visits.mean(np.log(visits.ms)), trials, readers),
    }
    depth = against_trial(depth, trials)
    in_trial["deep_or_shallow"] = np.tanh(2 * depth)
    neighbours = _neighbours(depth, trials, visits.positions)
    columns = in_trial | for_reader | neighbours | (_ending(visits) if end_cues else {})
    return pd.DataFrame(columns, np.flatnonzero(batch.lengths)).reindex(range(len(batch)))


def _positive(values: Floats) -> Floats:
    return np.where(values > 0, values.clip(1e-3, 1e9), np.nan)


def _reading(visits: Visits) -> dict[str, Floats]:
    """Summarise how far each sentence was read, since readers leave an irrelevant one early."""
    length = visits.mean(visits.length)
    # The gaze on a sentence grows about as the root of its length.
    size = np.sqrt(length / _USUAL_WORDS)
    time = visits.ms / _USUAL_VISIT_MS
    longest = visits.most(visits.pass_length)
    main_number = visits.least(visits.pass_number, visits.pass_length == longest[visits.sentence])
    main = visits.pass_number == main_number[visits.sentence]
    first = visits.pass_number == visits.least(visits.pass_number)[visits.sentence]
    saccade_px = visits.columns["saccade_in_px"]
    within_pass = np.where(np.isnan(visits.words_moved), np.nan, saccade_px)
    words_forward = np.where(visits.words_moved > 0, visits.words_moved, np.nan)
    return {
        "coverage": (visits.total(visits.is_new_word) / (length + 2)).clip(0, 1),
        "furthest": visits.most(visits.word / visits.length).clip(0, 1),
        "mean_place": visits.mean(visits.place),
        "second_half_time": np.log1p(visits.total(time, visits.place > 0.5) / size),
        "last_words_time": np.log1p(visits.total(time, visits.length - visits.word <= 1)),
        "visits": np.log(visits.counts / size),
        "longest_pass": np.log(longest / size),
        "revisits": np.log1p(visits.total(~visits.is_new_word)),
        "regressions": np.log1p(visits.total(visits.words_moved < 0)),
        "looks_back": 1.0 * (visits.most(visits.word, main) > visits.last(visits.word, main)),
        "entry_place": visits.first(visits.place),
        "first_exit_place": visits.last(visits.place, first),
        # In logs, a font's or a screen's scale goes with the trial's mean.
        "saccade_length": visits.mean(np.log(within_pass)),
        "saccade_per_word": visits.mean(np.log(saccade_px / words_forward)),
    }


def _moves(visits: Visits) -> dict[str, Floats]:
    return {
        "onset": np.log1p(visits.least(visits.step)),
        "entries_from_above": np.log1p(visits.total(visits.move_in == 1)),
        "exits_to_below": np.log1p(visits.total(visits.move_out == 1)),
    }


def _beside_the_last(visits: Visits) -> dict[str, Floats]:
    """Summarise the reading of each sentence beside that of the one on which the trial ends.

    Once readers have seen that one, they read the others less.
    """
    on_last = visits.sentence == visits.most_in_trial(
        visits.sentence, visits.step == visits.most_in_trial(visits.step)
    )
    longest = on_last & (visits.pass_length == visits.most_in_trial(visits.pass_length, on_last))
    found_at = -visits.most_in_trial(-visits.step, longest)
    leads_there = np.roll(on_last, -1) & ~on_last & ~np.isnan(visits.move_out)
    return {
        "after_the_last": 1.0 * (visits.total(visits.step <= found_at) == 0),
        "exits_to_the_last": np.log1p(visits.total(leads_there)),
    }


def _ending(visits: Visits) -> dict[str, Floats]:
    """Summarise the trial's ending: readers end on their answer, but for stray fixations."""
    to_end = visits.most_in_trial(visits.step) - visits.step
    passes_to_end = visits.most_in_trial(visits.pass_number) - visits.pass_number
    last_position = visits.most_in_trial(visits.position, to_end == 0)
    new_so_far = np.cumsum(visits.is_new_word)
    last_long = visits.most_in_trial(visits.pass_number, visits.pass_length > 2)
    return {
        "is_last": visits.total(to_end == 0),
        "next_to_last": 1.0 * (visits.most(np.abs(visits.position - last_position)) == 1),
        "visits_to_end": np.log1p(visits.least(to_end)),
        "passes_to_end": np.log1p(visits.least(passes_to_end)),
        "new_words_to_end": np.log1p(visits.least(visits.most_in_trial(new_so_far) - new_so_far)),
        "final_pass": np.log1p(visits.total(passes_to_end == 0)),
        "has_last_long_pass": 1.0 * (visits.total(visits.pass_number == last_long) > 0),
        "recent_time": visits.total(np.exp(-to_end / 4) * visits.ms / _USUAL_VISIT_MS),
    }


def _neighbours(depth: Floats, trials: Ints, positions: Ints) -> dict[str, Floats]:
    """Summarise each sentence's neighbours, which show how care in reading has drifted."""
    # With a spare place at each end, no trial's neighbour is in another.
    lowest = positions.min(initial=0) - 1
    places = trials * (positions.max(initial=0) + 2 - lowest) + positions - lowest
    read, numbers = np.unique(places, return_inverse=True)
    sums, counts = (np.bincount(numbers, each) for each in (np.nan_to_num(depth), ~np.isnan(depth)))
    at_place = sums / np.where(counts > 0, counts, np.nan)
    of_trial = np.zeros(len(read), np.int64)
    of_trial[numbers] = trials
    summaries = {}
    for side, shift in (("above", -1), ("below", 1)):
        # Of the nearest sentence on that side that was read.
        gap = np.abs(shifted(read, -shift) - read)
        is_inside = shifted(of_trial, -shift) == of_trial
        summaries[f"depth_{side}"] = np.where(gap == 1, shifted(at_place, -shift), np.nan)[numbers]
        summaries[f"skipped_{side}"] = 1.0 * (is_inside & (gap > 1))[numbers]
    return summaries
