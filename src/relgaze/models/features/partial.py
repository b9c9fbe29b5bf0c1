"""What the gaze so far says of each sentence that has been looked at.

It is given no later visit, so nothing can look ahead. A sentence's length only ever divides
a count, and its position only tells up from down, so no column names a screen. Sentences that have
not been looked at take no part: in a recorded table, even their number would give away the future.
"""

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.models.features.visits import Visits

_MEASURES = (
    "time",
    "time_per_word",
    "first_pass_time_per_word",
    "latest_pass_time",
    "rereading_time",
    "fixation_duration",
    "longest_visit",
    "latest_visit",
    "words_seen",
    "furthest_word",
    "reached_end",
    "first_word",
    "latest_word",
    "passes",
    "returned_to",
    "regressions",
    "revisits",
    "refixations",
    "forward_step",
    "entered_from_below",
    "left_upward",
    "time_since",
)
FEATURE_NAMES = (
    *_MEASURES,
    *(f"{name}_against_others" for name in _MEASURES),
    *(f"{name}_while_current" for name in _MEASURES[:-2]),
    "is_current",
    "is_lowest",
    "has_most_time",
    "time_share",
)

_USUAL_FIXATION_MS = 200.0
_VISIT_RANGE_MS = (1.0, 60_000.0)


def partial_features(visits: Visits, lengths: Ints) -> Floats:
    """Return the (sentences, `FEATURE_NAMES`) features of one trial's visits so far.

    Args:
        visits: with steps from 0 that have no gap, and at least one visit to every sentence.
        lengths: (sentences,). The words of each, at least 1, in reading order.
    """
    measures, time = _measures(visits, lengths)
    against_others = measures - measures.mean(axis=1, keepdims=True)
    sentences = np.arange(len(lengths))
    is_current = sentences == visits.sentence[-1]
    flags = [is_current, sentences == sentences[-1], time == time.max(), time / time.sum()]
    return np.vstack([measures, against_others, measures[:-2] * is_current, flags]).T


def _measures(visits: Visits, lengths: Ints) -> tuple[Floats, Floats]:
    """Return (`_MEASURES`, sentences), and each sentence's time in fixations of usual length."""
    words, fixations = visits.word, np.maximum(visits.columns["fixation_count"], 1)
    known_ms = np.where(np.isnan(visits.ms), fixations * _USUAL_FIXATION_MS, visits.ms)
    duration = known_ms.clip(*_VISIT_RANGE_MS) / _USUAL_FIXATION_MS
    total, moved = visits.total, visits.words_moved
    first = visits.least(visits.step).astype(np.int64)
    latest = visits.most(visits.step).astype(np.int64)
    time, passes, distinct = total(duration), total(visits.begins_pass), total(visits.is_new_word)
    pass_time = np.bincount(visits.pass_number, duration)[visits.pass_number]
    first_pass_time, elapsed = pass_time[first], duration.cumsum()
    furthest, n_fixations = visits.most(words), total(fixations)
    measures = [
        np.log(time),
        np.log(time / lengths),
        np.log(first_pass_time / lengths),
        np.log(pass_time[latest]),
        np.log1p(time - first_pass_time),
        np.log(time / n_fixations),
        np.log(visits.most(duration)),
        np.log(duration[latest]),
        np.minimum(distinct / lengths, 1),
        np.minimum(furthest / lengths, 1),
        furthest >= lengths,
        np.minimum((words[first] - 1) / lengths, 1),
        np.minimum(words[latest] / lengths, 1),
        np.log(passes),
        passes > 1,
        np.log1p(total(moved < 0)),
        np.log1p(visits.counts - distinct),
        np.log(n_fixations / visits.counts),
        np.log((1 + total(np.fmax(moved, 0))) / (1 + total(moved > 0))),
        total(visits.move_in < 0) > 0,
        visits.move_out[latest] < 0,
        np.log1p(elapsed[-1] - elapsed[latest]),
    ]
    return np.array(measures), time
