"""How each screen was read as a whole: closely or in haste, how far, and how the reading ended.

The measures come from the shape of the scanpath, and not from the words that fixations were given.
So they are the same whether a box holds a word or a line, and however wide it is drawn.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import Layout, runs
from relgaze.analysis.measures.annotation import Scanpaths, measured
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.measures.sweeps import LONGEST_READING_SACCADE, LONGEST_REGRESSION
from relgaze.data.arrays import Bools, Floats
from relgaze.data.features import SCREEN_MEASURES

# A saccade that rises or falls by less than this many lines stays on its line.
_LEVEL = 0.6
# Gaze is off the text this many lines above or below it, which allows for a tracker's offset,
_MARGIN_LINES = 2.0
# or this many letters beside the middle four fifths of the fixations, as on a button.
_MARGIN_LETTERS = 20.0
_WORDS_PER_LINE = 12
_REREADING_LINES = 1.5
_PEAK_LINES = 3
# About two lines of reading.
_LAST_FIXATIONS = 15


def screen_measures(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: MeasureSettings | None = None
) -> pd.DataFrame:
    """Return `trial` and SCREEN_MEASURES, for each trial with a fixation near its text.

    `fixations` is as from `assign_words`. Those that it gave no word count too.
    """
    return measured(partial(measure_screens, settings=settings), fixations, words, settings)


def measure_screens(paths: Scanpaths, settings: MeasureSettings | None = None) -> pd.DataFrame:
    """Return the table of `screen_measures` for fixations that are already annotated."""
    layouts = paths.text.layouts
    letter_px = settings.letter_width_px if settings else None
    rows = []
    for run in runs(paths.trial):
        trial = paths.text.trial_names[paths.trial[run.start]]
        if layout := layouts.get(trial):
            path = _on_text(paths.x[run], paths.y[run], paths.duration_ms[run], layout, letter_px)
            if len(path.ms):
                rows.append({"trial": trial, **_measure(path, layout)})
    table = pd.DataFrame(rows, columns=["trial", *SCREEN_MEASURES])
    return table if rows else table.astype(dict.fromkeys(SCREEN_MEASURES, float))


@dataclass(frozen=True)
class _Path:
    """Fixations: letters in the direction of reading, lines below the first, and durations."""

    x: Floats
    y: Floats
    ms: Floats
    letters_per_line: float

    def last(self, count: int) -> "_Path":
        return _Path(self.x[-count:], self.y[-count:], self.ms[-count:], self.letters_per_line)

    @cached_property
    def along(self) -> Floats:
        """Each saccade's letters forward, and NaN if it left its line."""
        return np.where(np.abs(np.diff(self.y)) < _LEVEL, np.diff(self.x), np.nan)

    @cached_property
    def reads(self) -> Bools:
        return (self.along > 0) & (self.along <= LONGEST_READING_SACCADE)

    @property
    def vertical_share(self) -> float:
        across = np.abs(np.diff(self.x)).sum()
        down = np.abs(np.diff(self.y)).sum() * self.letters_per_line
        return float(down / (across + down)) if across + down else np.nan


def _on_text(x: Floats, y: Floats, ms: Floats, layout: Layout, letter_px: float | None) -> _Path:
    letter_px = letter_px or layout.letter_width
    x = x / (-letter_px if layout.right_to_left else letter_px)
    y = (y - layout.line_y.min()) / layout.spacing
    near = (y > -_MARGIN_LINES) & (y < _height(layout) + _MARGIN_LINES) & ~np.isnan(x) & (ms > 0)
    if near.any():
        left, right = np.quantile(x[near], [0.1, 0.9])
        near &= (x > left - _MARGIN_LETTERS) & (x < right + _MARGIN_LETTERS)
    return _Path(x[near], y[near], ms[near], layout.spacing / letter_px)


def _measure(path: _Path, layout: Layout) -> dict[str, float]:
    end, height = path.last(_LAST_FIXATIONS), _height(layout)
    read_y = np.append(-np.inf, np.where(path.reads, path.y[1:], -np.inf))
    behind = np.maximum.accumulate(read_y) - path.y > _REREADING_LINES
    line_y = (layout.line_y - layout.line_y.min()) / layout.spacing
    return {
        "ms_per_line": path.ms.sum() / _lines_of_text(layout),
        "typical_fixation_ms": _geometric_mean(path.ms),
        "reading_share": _mean(path.reads),
        "forward_letters": _geometric_mean(path.along[path.along >= 1]),
        "regression_share": _mean((path.along < 0) & (path.along >= LONGEST_REGRESSION)),
        "vertical_share": path.vertical_share,
        "coverage": _coverage(line_y, np.sort(read_y)),
        "rereading_share": path.ms[behind].sum() / path.ms.sum(),
        "peak_ms_per_line": _peak_ms(path) / _PEAK_LINES,
        "end_depth": float(np.clip(np.median(end.y) / height, 0, 1)) if height else np.nan,
        "end_fixation_ms": _geometric_mean(end.ms),
        "end_reading_share": _mean(end.reads),
        "end_vertical_share": end.vertical_share,
    }


def _coverage(line_y: Floats, read_y: Floats) -> float:
    """Return the share of lines less than one spacing from any of the rising `read_y`."""
    below = np.searchsorted(read_y, line_y)
    return _mean(np.abs(line_y - read_y.take([below - 1, below], mode="clip")).min(axis=0) < 1)


def _height(layout: Layout) -> float:
    """Line spacings from the first line to the last."""
    return float(np.ptp(layout.line_y)) / layout.spacing


def _lines_of_text(layout: Layout) -> float:
    """Words measure the amount of text better than lines do, where a box is a word."""
    n_boxes, n_lines = len(layout.word), len(layout.line_numbers)
    return n_boxes / _WORDS_PER_LINE if n_boxes > n_lines else n_lines


def _peak_ms(path: _Path) -> float:
    order = np.argsort(path.y)
    y, elapsed = path.y[order], np.append(0, np.cumsum(path.ms[order]))
    return float((elapsed[np.searchsorted(y, y + _PEAK_LINES)] - elapsed[:-1]).max())


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if len(values) else np.nan


def _geometric_mean(values: Floats) -> float:
    return float(np.exp(_mean(np.log(values))))
