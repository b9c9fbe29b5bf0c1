"""Whether word boxes fit the gaze that they were given for.

Line correction moves gaze onto the nearest words, so boxes of another size, place or screen still
yield measures. They are judged here by where the fixations were before that.
"""

import numpy as np
import pandas as pd

from relgaze.analysis.corrections import shifted
from relgaze.analysis.sharing.sentences import NOISY_LINES
from relgaze.data.arrays import Floats
from relgaze.data.scrolling import in_document

_FEWEST_FIXATIONS = 5
_FEWEST_FOR_EDGES = 10
# Readers glance at a question or a button now and then, but not for much of a trial.
_LEAST_ON_WORDS = 0.5
_MOST_OUTSIDE = 1 / 3
# A few odd trials are the reader's doing, and drift displaces many.
_LEAST_OFF_TRIALS = 1 / 3
_MOST_DISPLACED_TRIALS = 1 / 2
# The gaze's edges leave out these shares of fixations, across and down.
_STRAY = (0.03, 0.06)
# Gaze is displaced if it passes one edge of the text by the first of these, and stops short of the
# other by the second: across in widths of the text, and down in heights of a box.
_ACROSS = (0.03, 0.08)
_DOWN = (2.0, 1.5)
# Or beside a narrow text, a tracker's usual error would pass for displacement.
_LEAST_WIDTH_PX = 500

_MISFIT = (
    "The word boxes do not fit the gaze: in many trials, fixations lie beside the text or on no "
    "word, so the measures may be wrong. Check that the boxes are those of "
    "these trials, that both are in pixels from the top left of the same screen, and that the gaze "
    "has scroll_y if the text scrolled. 'relgaze review' shows one on the other."
)


def misfit(fixations: pd.DataFrame, words: pd.DataFrame, sharing: pd.DataFrame) -> str | None:
    """Return a warning if a recording's boxes do not fit its gaze.

    Gaze that is too noisy to be put on lines, as a webcam's is, tells nothing of the boxes.

    Args:
        fixations: as from `assign_words`. Any shift by hand that they state is applied.
        sharing: as from `shared_gaze`, for each trial's noise.
    """
    if fixations.empty or words.empty:
        return None
    noisy = set(
        sharing["trial"][sharing["gaze_error_lines"] >= NOISY_LINES] if len(sharing) else ()
    )
    fixations = shifted(fixations) if "shift_x" in fixations else fixations
    points = in_document(fixations)[["x", "y"]].to_numpy(float)
    has_word = fixations["word"].notna().to_numpy()
    boxes = words[["left", "top", "right", "bottom"]].to_numpy(float)
    shown = words.groupby("trial", observed=True).indices
    faults = [
        (False, False)
        if trial in noisy
        else _faults(points[at], has_word[at].mean(), boxes[shown[trial]])
        for trial, at in fixations.groupby("trial", observed=True).indices.items()
        if trial in shown and len(at) >= _FEWEST_FIXATIONS
        if np.isfinite(points[at].sum(axis=1)).any() and np.isfinite(boxes[shown[trial]]).any()
    ]
    off, displaced = np.mean(faults or [(False, False)], axis=0)
    return _MISFIT if off >= _LEAST_OFF_TRIALS or displaced > _MOST_DISPLACED_TRIALS else None


def _faults(points: Floats, share_on_words: float, boxes: Floats) -> tuple[bool, bool]:
    """Tell whether a trial's fixations (n, 2) miss its boxes (words, 4), and are displaced."""
    start, end = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    units = np.array(
        [max(end[0] - start[0], _LEAST_WIDTH_PX), np.median(boxes[:, 3] - boxes[:, 1])]
    )
    past, short = np.array([_ACROSS, _DOWN]).T * units
    is_outside = ((points < start - past) | (points > end + past)).any(axis=1)
    if share_on_words < _LEAST_ON_WORDS or is_outside.mean() > _MOST_OUTSIDE:
        return True, True
    if len(points) < _FEWEST_FOR_EDGES:
        return False, False
    first, last = np.transpose(
        [np.nanquantile(axis, [q, 1 - q]) for axis, q in zip(points.T, _STRAY, strict=True)]
    )
    is_before = (first < start - past) & (last < end - short)
    # Less is proof enough if every line's end is unread, or the text's start, which few skip.
    is_before[0] |= first[0] < start[0] - past[0] / 2 and last[0] < end[0] - 2.5 * short[0]
    is_after = (last > end + past / 2) & (first > start + short)
    return False, bool((is_before | is_after).any())
