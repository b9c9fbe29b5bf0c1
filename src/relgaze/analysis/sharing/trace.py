"""One trial's gaze as points in time, and the size of its error."""

from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats

# Most pairs of samples this far apart lie in one fixation, and a webcam's smoothing spans less.
_LAG_MS = 72.0
# Of the median step over that lag. It gives the median of the webcam corpus's validation errors.
_ERROR_PER_STEP = 1.6
# A longer wait for the next sample is lost gaze.
_LONGEST_INTERVALS = 3


class Trace(NamedTuple):
    """Gaze in time order, with nothing missing. Every array is (points,).

    Attributes:
        x, y: in the pixels of the word boxes.
        duration_ms: the time that each point stands for.
    """

    time_ms: Floats
    x: Floats
    y: Floats
    duration_ms: Floats

    @classmethod
    def of_samples(cls, time_ms: Floats, x: Floats, y: Floats) -> "Trace":
        """Keep the valid samples. Each lasts until the next, unless gaze is lost in between."""
        steps = np.diff(time_ms)
        usual_ms = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
        duration_ms = np.append(steps, usual_ms).clip(0, _LONGEST_INTERVALS * usual_ms)
        valid = np.isfinite(time_ms + x + y)
        return cls(time_ms[valid], x[valid], y[valid], duration_ms[valid])

    def in_steps(self, step_ms: float) -> "Trace":
        """Average the points within each step of time."""
        steps = np.unique((self.time_ms - self.time_ms[0]) // step_ms, return_inverse=True)[1]
        counts = np.bincount(steps)
        time_ms, x, y, duration_ms = (np.bincount(steps, values) for values in self)
        return Trace(time_ms / counts, x / counts, y / counts, duration_ms.astype(float))

    def error_px(self) -> tuple[float, float]:
        """Estimate the standard deviations of the gaze's error across and down, or give NaN."""
        later = np.searchsorted(self.time_ms, self.time_ms + _LAG_MS)
        earlier = np.flatnonzero(later < len(later))
        if not len(earlier):
            return np.nan, np.nan
        across, down = (
            _ERROR_PER_STEP * float(np.median(np.abs(values[later[earlier]] - values[earlier])))
            for values in (self.x, self.y)
        )
        return across, down
