"""The table that tells models of every sentence on a screen, and of the noisy gaze on it."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from relgaze.analysis.gaze import combine_eyes, in_document, stretches
from relgaze.analysis.lines.layout import Layout, numeric_columns, runs
from relgaze.analysis.measures.annotation import Scanpaths, measured
from relgaze.analysis.measures.columns import amounts
from relgaze.analysis.measures.groups import Groups, changes, look_up, running_count
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.measures.text import DescribedText
from relgaze.analysis.sharing.shares import Runs, share
from relgaze.analysis.sharing.trace import Trace
from relgaze.data.arrays import Floats, Ints
from relgaze.data.recording import eye_prefixes
from relgaze.data.scrolling import SCROLL

NOISY_LINES = 0.4
"""From this vertical error, in line spacings, a fifth of the gaze falls on another line."""

# With less of the time near the text in fixations on words, those do not describe the reading.
_LEAST_ON_WORDS = 0.25
# Gaze is near the text within this many line spacings of it, besides twice its error.
_NEAR_LINES = 2.0
_LEAST_NEAR_MS = 300.0
_OF_GAZE = ("gaze_error_px", "gaze_error_lines", "offset_y_px", "shared_ms", "shared_ending_ms")


def shared_gaze(
    samples: pd.DataFrame,
    fixations: pd.DataFrame,
    words: pd.DataFrame,
    settings: MeasureSettings | None = None,
) -> pd.DataFrame:
    """Describe every sentence, and share among them the gaze of each trial that is noisy.

    Args:
        samples: as in a `Recording`. A trial that has none is judged by its fixations.
        fixations: as from `assign_words`.

    Returns:
        A row for each sentence, in the order of `sentence_measures`.
        docs/reference/output.md lists the columns.
        `offset_y_px`, `shared_ms` and `shared_ending_ms` are missing unless `noisy`.
    """
    return measured(share_gaze, fixations, words, settings, samples)


def share_gaze(
    paths: Scanpaths, samples: pd.DataFrame, shifts: Mapping[str, Floats] | None = None
) -> pd.DataFrame:
    """Return the table of `shared_gaze` for fixations that are already annotated.

    Args:
        shifts: by trial, the pixels across and down that its fixations were shifted by hand.
    """
    text, layouts = paths.text, paths.text.layouts
    trial = text.trial[text.sentences.first_index()]
    on_words_ms = np.bincount(paths.trial, paths.duration_ms * (paths.word >= 0), len(text) + 1)
    gaze = {name: np.full(len(trial), np.nan) for name in _OF_GAZE}
    for number, trace, measured_px in _traces(samples, paths, shifts or {}):
        own = slice(*np.searchsorted(trial, [number, number + 1]))
        if own.start == own.stop or not (layout := layouts.get(text.trial_names[number])):
            continue
        error_lines = measured_px[1] / layout.spacing
        gaze["gaze_error_px"][own], gaze["gaze_error_lines"][own] = measured_px[1], error_lines
        error_px = np.where(np.isnan(measured_px), layout.spacing, measured_px)
        near_ms = _time_near(trace, layout, _NEAR_LINES * layout.spacing + 2 * error_px)
        is_noisy = error_lines >= NOISY_LINES or on_words_ms[number] < _LEAST_ON_WORDS * near_ms
        if is_noisy and near_ms >= _LEAST_NEAR_MS:
            on_screen = _runs(text, number, own.start, layout.spacing)
            found = share(trace, on_screen, own.stop - own.start, error_px)
            gaze["shared_ms"][own], gaze["shared_ending_ms"][own], gaze["offset_y_px"][own] = found
    return describe_sentences(text).assign(noisy=~np.isnan(gaze["shared_ms"]), **gaze)


def describe_sentences(text: DescribedText) -> pd.DataFrame:
    """Return the columns of `shared_gaze` that depend on the words alone."""
    table, trial = text.sentence_table, text.trial[text.sentences.first_index()]
    downward = np.lexsort((table["line"].to_numpy(float, na_value=np.inf), trial))
    position = running_count(np.ones(len(trial), bool), trial)[np.argsort(downward)]
    has_boxes = text.sentences.where(~np.isnan(text.left)).any()
    lines = text.sentences.where(changes(text.line) | changes(text.sentence)).count()
    return table.assign(
        position=position,
        text=text.sentence_texts,
        line_count=lines if has_boxes.all() else amounts(lines.astype(float), has_boxes),
        size=amounts(_sizes(text, trial), text.is_whole),
        width_px=amounts(text.sentences.sum(np.nan_to_num(text.right - text.left)), has_boxes),
    )


def _sizes(text: DescribedText, trial: Ints) -> Floats:
    """Count each sentence's words. Where boxes hold none, a box's area stands for its words."""
    counts = np.array([len((each or "").split()) for each in text.sentence_texts])
    screens = Groups(trial)
    has_words = (screens.min(counts) > 0) & (screens.max(counts) > 1)
    top, bottom = numeric_columns(text.table, ["top", "bottom"], "words")
    heights = np.abs(bottom - top)
    # A word is about twice as wide as its line is high.
    word_area = (
        2 * look_up(Groups(text.trial).min(np.where(heights > 0, heights, np.nan)), trial) ** 2
    )
    areas = text.sentences.sum(np.nan_to_num((text.right - text.left) * heights)) / word_area
    return np.where(has_words[trial] | ~(areas > 0), np.maximum(counts, 1), areas)


def _traces(
    samples: pd.DataFrame, paths: Scanpaths, shifts: Mapping[str, Floats]
) -> Iterator[tuple[int, Trace, Floats]]:
    """Yield each trial's number, its gaze, and that gaze's error across and down, if known."""
    numbers = {name: number for number, name in enumerate(paths.text.trial_names)}
    pieces: dict[int, list[slice]] = {}
    for name, rows in stretches(samples) if eye_prefixes(samples) else ():
        if name in numbers:
            pieces.setdefault(numbers[name], []).append(rows)
    for number, of_trial in pieces.items():
        gaze = combine_eyes(samples.iloc[np.r_[tuple(of_trial)] if of_trial[1:] else of_trial[0]])
        on_screen = _trace(gaze)
        on_text = _trace(in_document(gaze)) if SCROLL in gaze else on_screen
        dx, dy = shifts.get(paths.text.trial_names[number], (0, 0))
        on_text = on_text._replace(x=on_text.x + dx, y=on_text.y + dy)
        # Scrolling is no noise.
        yield number, on_text, np.array(on_screen.error_px())
    for rows in runs(paths.trial):
        if (number := int(paths.trial[rows.start])) not in pieces:
            points = np.array([paths.end_ms, paths.x, paths.y, paths.duration_ms])[:, rows]
            yield number, Trace(*points[:, np.isfinite(points).all(axis=0)]), np.full(2, np.nan)


def _trace(gaze: pd.DataFrame) -> Trace:
    return Trace.of_samples(*(gaze[name].to_numpy(float) for name in ("time_ms", "x", "y")))


def _time_near(trace: Trace, layout: Layout, margins: Floats) -> float:
    """Sum the milliseconds within `margins` of the text, which are pixels across and down."""
    near = (trace.x > layout.left.min() - margins[0]) & (trace.x < layout.right.max() + margins[0])
    near &= (trace.y > layout.top.min() - margins[1]) & (trace.y < layout.bottom.max() + margins[1])
    return float(trace.duration_ms[near].sum())


def _runs(text: DescribedText, trial: int, first_sentence: int, spacing: float) -> Runs:
    own = np.arange(*np.searchsorted(text.trial, [trial, trial + 1]))
    own = own[np.isfinite(text.left[own] + text.right[own] + text.middle_y[own])]
    run = Groups(np.cumsum(changes(text.line[own]) | changes(text.sentence[own])) - 1)
    edges = run.min(text.left[own]), run.max(text.right[own])
    begin_x, end_x = edges[:: int(text.direction[own[0]])]
    sentence = text.sentence[own][run.first_index()]
    sentence = np.where(sentence < 0, -1, sentence - first_sentence)
    return Runs(begin_x, end_x, run.median(text.middle_y[own]), sentence, spacing)
