"""Fixations on a document that scrolls: where it stood, and gaze that moved with it.

They are detected on the screen, where the eye's own movements and the tracker's noise are.
"""

import numpy as np
import pandas as pd

from relgaze.analysis.fixations.scale import TYPICAL_PX_PER_DEGREE
from relgaze.analysis.gaze import combine_eyes
from relgaze.data.arrays import Bools, Floats
from relgaze.data.screen import Screen
from relgaze.data.scrolling import SCROLL, in_document, scroll_of

# Pursuit lags behind its target, so gaze follows the text if it stays this near one place in it.
# Across, where the text does not move, anything larger than the second is a saccade of reading.
_FOLLOWS_DOWN_DEG = 0.7
_FOLLOWS_ACROSS_DEG = 0.5
# The text glides, and does not jump, if it is seen at so many positions.
_GLIDE_POSITIONS = 3
# A tracker's error may put gaze on the screen's first or last line this far beyond the edge.
_EDGE_DEG = 1.0


def with_scroll(
    fixations: pd.DataFrame, samples: pd.DataFrame, screen: Screen, joins_pursuit: bool
) -> pd.DataFrame:
    """Return the fixations with a `scroll_y`, such that `y + scroll_y` is the place looked at.

    Args:
        fixations: in time order within each trial. A `scroll_y` of their own is kept.
        joins_pursuit: make one fixation of those into which a detector cut gaze that followed
            one place in the gliding text.
    """
    if SCROLL in fixations:
        return fixations.assign(**{SCROLL: scroll_of(fixations)})
    if SCROLL not in samples:
        return fixations
    gaze = combine_eyes(samples).assign(trial=samples.get("trial", "1"))
    signals = np.array([gaze["time_ms"], gaze["y"], in_document(gaze)["y"], gaze[SCROLL]], float)
    rows_of = {str(k): at for k, at in gaze.groupby("trial", observed=True).indices.items()}
    columns = ["start_ms", "end_ms", "x", "y", SCROLL]
    values = fixations.assign(**{SCROLL: 0.0})[columns].to_numpy(float, copy=True)
    is_kept = np.ones(len(values), dtype=bool)
    for trial, at in fixations.groupby("trial").indices.items():
        if str(trial) in rows_of:
            trace, own = _Trace(*signals[:, rows_of[str(trial)]]), values[at]
            own[:, 4] = [trace.scroll_during(start, end, y) for start, end, _, y, _ in own]
            if joins_pursuit:
                is_kept[at] = _join_pursuit(own, trace, _scale(screen))
            values[at] = own
    placed = fixations.assign(**dict(zip(columns, values.round(4).T, strict=True)))
    return placed[is_kept].reset_index(drop=True)


def off_screen(fixations: pd.DataFrame, screen: Screen) -> Bools:
    """Return which fixations lie above or below a screen that scrolls, where its text is hidden."""
    if SCROLL not in fixations:
        return np.zeros(len(fixations), dtype=bool)
    y, edge = fixations["y"].to_numpy(float, na_value=np.nan), _EDGE_DEG * _scale(screen)[1]
    return (y < -edge) | (y > (screen.size_px[1] if screen.size_px else np.inf) + edge)


def _scale(screen: Screen) -> tuple[float, float]:
    return screen.scale() or (TYPICAL_PX_PER_DEGREE, TYPICAL_PX_PER_DEGREE)


class _Trace:
    """One trial's samples: their times, heights on the screen and in the document, and scroll."""

    def __init__(self, time_ms: Floats, y: Floats, document_y: Floats, scroll: Floats) -> None:
        self._time_ms, self.y, self.document_y, self.scroll = time_ms, y, document_y, scroll

    def during(self, start_ms: float, end_ms: float) -> slice:
        """Return the samples in that time, or else the one before it."""
        first, stop = self._time_ms.searchsorted([start_ms, end_ms])
        return slice(first, stop) if stop > first else slice(max(first - 1, 0), max(first, 1))

    def scroll_during(self, start_ms: float, end_ms: float, y: float) -> float:
        """Return the scroll that puts `y` at the median of the places looked at in that time.

        If the text jumped under a resting eye, a mean would name a place that was never seen.
        """
        rows = self.during(start_ms, end_ms)
        scroll, places = self.scroll[rows], self.document_y[rows]
        low, high = scroll.min(), scroll.max()
        if low == high or np.isnan(places + y).all():
            return float(scroll[len(scroll) // 2])
        return float(np.clip(np.nanmedian(places) - y, low, high))


def _join_pursuit(values: Floats, trace: _Trace, scale: tuple[float, float]) -> Bools:
    """Extend each fixation over those that continue it, in place. Return which rows remain.

    Args:
        values: shape (fixations, 5): start, end, x, y and scroll.
    """
    is_kept = np.ones(len(values), dtype=bool)
    across_px, down_px = _FOLLOWS_ACROSS_DEG * scale[0], _FOLLOWS_DOWN_DEG * scale[1]
    head = 0
    for at in range(1, len(values)):
        start_ms, ended_ms, x, y, scroll = values[head]
        next_ms, end_ms, next_x, next_y, next_scroll = values[at]
        place, between = y + scroll, trace.during(ended_ms - 1, next_ms + 1)
        if (
            abs(next_x - x) <= across_px
            and abs(next_y + next_scroll - place) <= down_px
            and len(np.unique(trace.scroll[trace.during(values[at - 1, 0], end_ms)]))
            >= _GLIDE_POSITIONS
            # Lost samples are not near, so a blink parts two fixations here as anywhere.
            and (np.abs(trace.document_y[between] - place) <= down_px).mean() > 0.5
        ):
            x += (next_x - x) * (end_ms - next_ms) / (end_ms - start_ms)
            y = float(np.nanmean(trace.y[trace.during(start_ms, end_ms)]))
            values[head] = start_ms, end_ms, x, y, trace.scroll_during(start_ms, end_ms, y)
            is_kept[at] = False
        else:
            head = at
    return is_kept
