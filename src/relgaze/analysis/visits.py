"""The PASCAL challenge's 22 features for each visit to a word.

Models trained on the challenge's table are applied to these, so the definitions are the ones that
reproduce that table, oddities included. `python -m benchmarks.measure_agreement` tests them.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.analysis.measures.annotation import Scanpaths, measured
from relgaze.analysis.measures.columns import amounts, ratio
from relgaze.analysis.measures.groups import (
    Groups,
    changes,
    following,
    look_up,
    previous,
    running_count,
    times_covered,
)
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.pupil import PupilTrace
from relgaze.analysis.separating import shares_trial_names
from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.errors import InputError

_PUPIL_LAG_MS = (500, 1500)
_TICKS_IN_MS = 10_000
_NEED_ALL_WORDS = ("word_in_sentence", "sentence_length", "regression_from_next_word")


def visit_features(
    fixations: pd.DataFrame,
    words: pd.DataFrame,
    pupil: pd.DataFrame | None = None,
    settings: MeasureSettings | None = None,
) -> pd.DataFrame:
    """Return a row for each visit to a word of a sentence, by trial and then in time order.

    Of two eyes, the better tracked is measured, with a warning. Participants who share trial names
    are measured apart, and their rows follow one another.

    Args:
        fixations: as from `assign_words`, for any number of trials and in any order.
        pupil: `trial, time_ms, pupil [, participant]`. Without it two features are missing.
        settings: decide the sentences, where `words` has none.

    Returns:
        `trial, sentence, line, label, word`, POSITION_NAMES and VISIT_FEATURE_NAMES, after
        `participant` and `item` if `words` has them. `line` is the sentence's first.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> visits = visit_features(trial.fixations, trial.words)
        >>> int(visits["fixation_count"].sum()) == int(trial.fixations["word"].count())
        True
    """
    if pupil is not None and "participant" not in pupil and shares_trial_names(fixations):
        raise InputError(
            "Several participants have trials of the same name, and the pupil table does not say "
            "whose its rows are. Give it a column 'participant'."
        )
    return measured(measure_visits, fixations, words, settings, pupil)


def measure_visits(paths: Scanpaths, pupil: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the table of `visit_features` for fixations that are already annotated."""
    text = paths.text
    first = np.flatnonzero(paths.begins_run & (paths.sentence >= 0))
    stops = np.append(np.flatnonzero(paths.begins_run), len(paths))
    last = stops[np.searchsorted(stops, first, side="right")] - 1
    word, sentence = paths.word[first], paths.sentence[first]

    begins_pass = _begins_pass(paths)
    by_word = _first_visit(paths) | _passes(paths, begins_pass) | _regressions(paths, begins_pass)
    features = (
        {name: values[word] for name, values in by_word.items()}
        | _this_visit(paths, first, last)
        | _pupil(paths, pupil, first, last)
    )
    keys = text.sentence_table.drop(columns="layout").iloc[sentence].reset_index(drop=True)
    visits = pd.DataFrame(
        {
            **keys,
            "word": text.number[word].astype(np.int64),
            "word_in_sentence": text.word_in_sentence[word],
            "sentence_length": text.sentences.count()[sentence],
            **{name: features[name].astype(np.float64) for name in VISIT_FEATURE_NAMES},
        }
    )
    return visits.assign(**{x: visits[x].where(text.is_whole[sentence]) for x in _NEED_ALL_WORDS})


def _this_visit(paths: Scanpaths, first: Ints, last: Ints) -> dict[str, NDArray[Any]]:
    text, word = paths.text, paths.word[first]
    runs = np.cumsum(paths.begins_run) - 1
    count, visit_ms = last - first + 1, Groups(runs).sum(paths.duration_ms)[runs[first]]
    trial = paths.trial[first]

    def from_beginning(x: Floats, y: Floats) -> Floats:
        return np.hypot(x - text.start_x[word], y - text.middle_y[word])

    x, y = paths.x, paths.corrected_y
    before = (previous(values, paths.begins_trial)[first] for values in (x, y))
    # The challenge's table has no saccade out where that leads to the trial's last fixation.
    saccades = amounts(paths.saccade_px, ~np.roll(paths.begins_trial, -1))
    return {
        "fixation_count": count,
        "visit_ms": visit_ms,
        "mean_fixation_ms": visit_ms / count,
        "trial_time_share": ratio(visit_ms, Groups(paths.trial).sum(paths.duration_ms)[trial]),
        "saccade_in_px": _nonzero(paths.saccade_px[first]),
        "saccade_out_px": _nonzero(following(saccades, paths.begins_trial)[last]),
        "launch_px": _nonzero(from_beginning(*before)),
        "landing_px": from_beginning(x[first], y[first]),
        "leaving_px": from_beginning(x[last], y[last]),
    }


def _nonzero(values: Floats) -> Floats:
    """The challenge writes 0 for "none", so a model trained on it has met no real 0 here."""
    return amounts(values, values > 0)


def _first_visit(paths: Scanpaths) -> dict[str, NDArray[Any]]:
    duration = paths.duration_ms
    visit = Groups(paths.word, len(paths.text)).where(paths.run_number == 1)
    leaving = visit.where(np.roll(paths.begins_run, -1))
    return {
        "first_visit_fixation_count": visit.count(),
        "first_visit_ms": visit.sum(duration),
        "first_visit_first_fixation_ms": visit.first(duration),
        "previous_fixation_ms": _nonzero(visit.first(previous(duration, paths.begins_trial))),
        "next_fixation_ms": _nonzero(leaving.first(following(duration, paths.begins_trial))),
    }


def _begins_pass(paths: Scanpaths) -> Bools:
    """For the challenge, a fixation on no word ends a pass.

    So does a trial's last visit, if that is a single fixation.
    """
    lone_last = paths.begins_run & np.roll(paths.begins_trial, -1)
    return changes(paths.sentence) | paths.begins_trial | lone_last


def _passes(paths: Scanpaths, begins_pass: Bools) -> dict[str, NDArray[Any]]:
    on_word = Groups(paths.word, len(paths.text))
    number = running_count(begins_pass, paths.sentence)
    return {
        "in_first_sentence_pass": on_word.where(number == 1).any(),
        "in_second_sentence_pass": on_word.where(number == 2).any(),
    }


class _Spans(NamedTuple):
    """Regressions: each leaves fixation `origin`, and lasts up to but not including `stop`."""

    origin: Ints
    stop: Ints


def _regressions(paths: Scanpaths, begins_pass: Bools) -> dict[str, NDArray[Any]]:
    text = paths.text
    within, away = _within_sentence(paths, begins_pass), _out_of_sentence(paths, begins_pass)
    origin, stop = (np.concatenate(both) for both in zip(within, away, strict=True))
    # Whole ticks add up exactly, so a trial's value does not depend on the trials before it.
    ticks = np.concatenate([[0], np.cumsum(np.round(paths.duration_ms * _TICKS_IN_MS))])
    spans_ms = ((ticks[stop] - ticks[origin + 1]) / _TICKS_IN_MS).round(3)
    from_word = Groups(paths.word[origin], len(text))
    # A fixation counts once for each regression that is under way.
    under_way = times_covered(within.origin + 1, within.stop, len(paths))
    on_word = Groups(paths.word, len(text))
    return {
        "regressions_from_count": from_word.count(),
        "regressions_from_ms": from_word.sum(spans_ms, 0),
        "regression_from_next_word": following(from_word.any(), changes(text.trial)) == 1,
        "regression_time_ms": on_word.sum(paths.duration_ms * under_way, 0),
    }


def _within_sentence(paths: Scanpaths, begins_pass: Bools) -> _Spans:
    """A move to an earlier word within a pass. It lasts until a later word on the screen."""
    origin = np.flatnonzero(~begins_pass & (paths.word < np.roll(paths.word, 1))) - 1
    return _Spans(origin, _next_beyond(paths.word, paths.trial, np.greater)[origin])


def _out_of_sentence(paths: Scanpaths, begins_pass: Bools) -> _Spans:
    """A move out of a pass, other than into a new sentence.

    It counts only if the gaze comes back to this word or a later one of its sentence, and includes
    that fixation.
    """
    into_new = (running_count(begins_pass, paths.sentence) == 1) & (paths.sentence >= 0)
    leaves = np.roll(begins_pass & ~paths.begins_trial & ~into_new, -1) & (paths.sentence >= 0)
    order = np.argsort(paths.sentence, kind="stable")
    sentence = paths.sentence[order]
    back = _next_beyond(paths.word[order], sentence, np.greater_equal)
    counted = leaves[order] & (look_up(sentence, back, -1) == sentence)
    return _Spans(order[counted], order[back[counted]] + 1)


def _next_beyond(values: Ints, groups: Ints, beyond: np.ufunc) -> Ints:
    """The index of the next element beyond each, or else the end of its sorted group."""
    ends = np.searchsorted(groups, groups, side="right")
    found = np.arange(1, len(values) + 1)
    seeking = np.flatnonzero(found < ends)
    while len(seeking):
        seeking = seeking[~beyond(values[found[seeking]], values[seeking])]
        # What the candidate has passed over is no further than the candidate itself.
        found[seeking] = found[found[seeking]]
        seeking = seeking[found[seeking] < ends[seeking]]
    return found


def _pupil(
    paths: Scanpaths, pupil: pd.DataFrame | None, first: Ints, last: Ints
) -> dict[str, NDArray[Any]]:
    if pupil is None or pupil.empty or "pupil" not in pupil:
        return dict.fromkeys(("pupil_max", "pupil_lagged_max"), np.full(len(first), np.nan))
    trace = PupilTrace.from_table(pupil, paths.text.trial_names)
    trial, began = paths.trial[first], paths.start_ms[first]
    return {
        "pupil_max": trace.largest(trial, began, paths.end_ms[last]),
        "pupil_lagged_max": trace.largest(trial, *(began + lag for lag in _PUPIL_LAG_MS)),
    }
