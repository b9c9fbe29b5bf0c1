"""From tables of fixations and words to each fixation's line and word."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from relgaze.analysis.lines.hmm import likeliest_lines
from relgaze.analysis.lines.layout import (
    Layout,
    layouts_by_trial,
    numeric_columns,
    runs,
    trial_codes,
)
from relgaze.analysis.lines.nearest import containing_word, nearest_line, nearest_word
from relgaze.analysis.lines.reported import reported_places
from relgaze.data.arrays import Floats
from relgaze.data.recording import AREA
from relgaze.data.scrolling import in_document, scroll_of
from relgaze.data.settings import Settings


class LineSettings(Settings):
    """How fixations are put on lines of text.

    Example:
        >>> LineSettings(method="nearest").method
        'nearest'
    """

    method: Literal["hmm", "nearest", "none"] = Field(
        default="hmm",
        description="hmm corrects vertical drift and discards stray fixations; nearest takes the "
        "nearest line; none takes the box that a fixation is in, if any.",
    )


class Placement(NamedTuple):
    """A value for each fixation, NaN where there is none. The fields are named as the columns."""

    line: Floats
    corrected_y: Floats
    line_confidence: Floats
    word: Floats


def assign_lines(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: LineSettings | None = None
) -> pd.DataFrame:
    """Return every row of `fixations`, in order and unchanged, with three more columns.

    `line` (Int64) is empty for a stray fixation, and for one without a position or whose trial has
    no words. `corrected_y` is the middle of that line in pixels, or `y` under the method "none".
    `line_confidence` is the probability that the line, or the discarding, is right; only the method
    "hmm" has one. With a `scroll_y`, `words` and `corrected_y` are in the document's pixels.
    """
    columns = placed_columns(fixations, words, settings)
    del columns["word"]
    return fixations.assign(**columns)


def placed_columns(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: LineSettings | None
) -> dict[str, object]:
    """Return the fields of `Placement` as columns, for any number of trials."""
    placed = np.full((len(Placement._fields), len(fixations)), np.nan)
    if len(fixations):
        settings = settings or LineSettings()
        layouts = layouts_by_trial(words)
        trials, names = trial_codes(fixations, "fixations")
        x, y, start_ms = numeric_columns(
            in_document(fixations), ["x", "y", "start_ms"], "fixations"
        )
        scroll = scroll_of(fixations)
        scanpaths = trials
        if "eye" in fixations:
            # Each eye drifts in its own way.
            eyes, known = pd.factorize(fixations["eye"])
            scanpaths = trials * (len(known) + 1) + eyes
        order = np.lexsort((start_ms, scanpaths))
        order = order[((trials >= 0) & ~np.isnan(x + y))[order]]
        by_position = []
        for run in runs(scanpaths[order]):
            rows = order[run]
            if layout := layouts.get(names[trials[rows[0]]]):
                placed[:, rows] = place(x[rows], y[rows], layout, settings, scroll[rows])
                by_position.append(trials[rows[0]])
        if AREA in fixations and len(words) and (rest := ~np.isin(trials, by_position)).any():
            placed[0, rest], placed[-1, rest] = reported_places(fixations[rest], words)
    return {
        name: pd.array(values, dtype="Int64") if name in ("line", "word") else values
        for name, values in zip(Placement._fields, placed, strict=True)
    }


def place(
    x: Floats, y: Floats, layout: Layout, settings: LineSettings, scroll: Floats | None = None
) -> Placement:
    """Place one trial's fixations, given in time order and with no position missing.

    `y` is in the document's pixels, of which `scroll` were above the screen.
    """
    confidence: Floats = np.full(len(x), np.nan)
    if settings.method == "none":
        words, corrected_y = containing_word(x, y, layout), y
    else:
        if settings.method == "nearest":
            lines = nearest_line(x, y, layout)
        else:
            lines, confidence = likeliest_lines(x, y, layout, scroll)
        words = nearest_word(x, lines, layout)
        corrected_y = np.where(lines < 0, np.nan, layout.line_y[lines])
    line, word = np.where(words < 0, np.nan, [layout.line[words], layout.word[words]])
    return Placement(line, corrected_y, confidence, word)
