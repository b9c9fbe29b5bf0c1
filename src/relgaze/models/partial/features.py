"""What the gaze so far says of each sentence that has been looked at.

All of it comes from `VisitsSoFar`, so nothing can look ahead. A sentence's length only ever divides
a count, and its position only tells up from down, so no column names a screen. Sentences that have
not been looked at take no part: in a recorded table, even their number would give away the future.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from relgaze.data.arrays import Floats, Ints
from relgaze.models.partial.visits import VisitsSoFar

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


def sentence_features(visits: VisitsSoFar, sentence_lengths: Ints) -> tuple[Ints, Floats]:
    """The positions of the sentences looked at, and their (sentences, `FEATURE_NAMES`)."""
    seen, owner = np.unique(visits.sentence, return_inverse=True)
    n = len(seen)
    measures, time, is_current = _measures(visits, owner, np.maximum(sentence_lengths[seen], 1))
    against_others = measures - measures.mean(axis=1, keepdims=True)
    flags = [is_current, np.arange(n) == n - 1, time == time.max(), time / time.sum()]
    return seen, np.vstack([measures, against_others, measures[:-2] * is_current, *flags]).T


def _measures(visits: VisitsSoFar, owner: Ints, lengths: Ints) -> tuple[Floats, Floats, Floats]:
    """(`_MEASURES`, sentences), each sentence's time in fixations of usual length, and a flag."""
    n, order = len(lengths), np.arange(len(owner))
    words, fixations = visits.word_in_sentence, np.maximum(visits.fixation_count, 1)
    known_ms = np.where(np.isnan(visits.visit_ms), fixations * _USUAL_FIXATION_MS, visits.visit_ms)
    duration = known_ms.clip(*_VISIT_RANGE_MS) / _USUAL_FIXATION_MS

    def total(values: NDArray[Any]) -> Floats:
        return np.bincount(owner, values, n).astype(np.float64)

    def largest(values: NDArray[Any]) -> Floats:
        result = np.full(n, -np.inf)
        np.maximum.at(result, owner, values.astype(np.float64))
        return result

    first, latest = (-largest(-order)).astype(np.int64), largest(order).astype(np.int64)
    moves = np.concatenate([[1], owner[1:] - owner[:-1], [0]])
    enters = moves[:-1] != 0
    pass_number = np.cumsum(enters)
    steps = np.concatenate([[0], words[1:] - words[:-1]]) * ~enters
    distinct = np.bincount(np.unique(words * n + owner) % n, minlength=n)
    count, time, passes = np.bincount(owner), total(duration), total(enters)
    pass_time = np.bincount(pass_number, duration)
    first_pass_time = pass_time[pass_number[first]]
    elapsed = np.cumsum(duration)
    furthest = largest(words)
    measures = [
        np.log(time),
        np.log(time / lengths),
        np.log(first_pass_time / lengths),
        np.log(pass_time[pass_number[latest]]),
        np.log1p(time - first_pass_time),
        np.log(time / total(fixations)),
        np.log(largest(duration)),
        np.log(duration[latest]),
        np.minimum(distinct / lengths, 1),
        np.minimum(furthest / lengths, 1),
        furthest >= lengths,
        np.minimum((words[first] - 1) / lengths, 1),
        np.minimum(words[latest] / lengths, 1),
        np.log(passes),
        passes > 1,
        np.log1p(total(steps < 0)),
        np.log1p(count - distinct),
        np.log(total(fixations) / count),
        np.log((1 + total(np.maximum(steps, 0))) / (1 + total(steps > 0))),
        total(moves[:-1] < 0) > 0,
        moves[latest + 1] < 0,
        np.log1p(elapsed[-1] - elapsed[latest]),
    ]
    return np.array(measures), time, (latest == order[-1]).astype(np.float64)
