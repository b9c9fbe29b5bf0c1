"""Each point of a noisy trace, shared among the sentences that it may have been on."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from relgaze.analysis.sharing.offset import vertical_offset
from relgaze.analysis.sharing.trace import Trace
from relgaze.data.arrays import Floats, Ints
from relgaze.data.features import ENDING_MS

_STEP_MS = 40.0
_POINTS_AT_ONCE = 1024
# In line spacings, across and down: the error that even steady gaze has from its calibration.
_SMALLEST_ERRORS = np.array([0.8, 0.55])
# Gaze counts by half where its chance of having come from the text has fallen to this.
_OFF_TEXT = 1e-3
# Only this much of a slope is taken out, since the shape of a text can make some of it.
_TILT_SHARE = 0.8


class Runs(NamedTuple):
    """A screen's runs of words in reading order, each on one line and in one sentence.

    Attributes:
        begin_x, end_x, middle_y: (runs,), in pixels. Text may run either way.
        sentence: (runs,). From 0, or -1 for words that are in none.
        spacing: pixels from one line to the next.
    """

    begin_x: Floats
    end_x: Floats
    middle_y: Floats
    sentence: Ints
    spacing: float


class Shares(NamedTuple):
    """A trial's gaze by sentence.

    Attributes:
        time_ms: (sentences,). The time that fell to each.
        ending_ms: (sentences,). The same, with time counted less the earlier it was: see ENDING_MS.
        offset_y_px: how far the gaze was taken to lie below the text.
    """

    time_ms: Floats
    ending_ms: Floats
    offset_y_px: float


def share(trace: Trace, runs: Runs, n_sentences: int, error_px: Floats) -> Shares:
    """Correct a trace's offset and tilt, and share each point by the chance of its error.

    Args:
        error_px: (2,). The standard deviations of the gaze's error, across and down.
    """
    trace = _levelled(trace.in_steps(_STEP_MS))
    places = np.column_stack([runs.begin_x, runs.end_x, runs.middle_y])
    offset = vertical_offset(trace, places, error_px, runs.spacing)
    across, down = np.hypot(error_px, _SMALLEST_ERRORS * runs.spacing)
    recency = np.exp((trace.time_ms - trace.time_ms[-1]) / ENDING_MS)
    weights = np.stack([trace.duration_ms, trace.duration_ms * recency])

    by_run = np.zeros((2, len(places)))
    for start in range(0, len(recency), _POINTS_AT_ONCE):
        points = slice(start, start + _POINTS_AT_ONCE)
        x, below = trace.x[points, None], trace.y[points, None] - offset - runs.middle_y
        chances = np.abs(ndtr((runs.end_x - x) / across) - ndtr((runs.begin_x - x) / across))
        chances *= ndtr((below + runs.spacing / 2) / down) - ndtr((below - runs.spacing / 2) / down)
        by_run += weights[:, points] @ (chances / (chances.sum(axis=1, keepdims=True) + _OFF_TEXT))
    time_ms, ending_ms = (np.bincount(runs.sentence + 1, each, n_sentences + 1) for each in by_run)
    return Shares(time_ms[1:].astype(float), ending_ms[1:].astype(float), offset)


def _levelled(trace: Trace) -> Trace:
    """Take out the slope that a tilted head gives to every line."""
    x = trace.x - trace.x.mean()
    slope = np.clip(x @ trace.y / (x @ x or 1.0), -0.5, 0.5)
    return trace._replace(y=trace.y - _TILT_SHARE * slope * x)
