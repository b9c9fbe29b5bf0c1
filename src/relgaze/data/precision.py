"""The regularity and precision of a gaze signal, for validation and analysis alike."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Readers make five saccades a second, so most windows of twice this length would hold one.
_WINDOW_MS = 50
_FEWEST_STEPS_IN_WINDOW = 3


def skipped_rows(steps: Floats, usual_ms: float) -> tuple[float, NDArray[np.bool_]]:
    """Return the interval at which rows are due, and the steps of time that skip at least one.

    A step is allowed as much above the median as the shortest steps fall below it, so that jitter
    and coarse time stamps are not taken for loss.
    """
    low, middle = np.quantile(steps[steps >= 0], [0.01, 0.5])
    middle = middle if middle > usual_ms / 2 else steps[steps > 0].min()
    skips = steps > 1.5 * middle + (middle - low)
    return float(steps[(steps >= 0) & ~skips].mean()), skips


def mean_squared_steps(
    x: Floats, y: Floats, skips: NDArray[np.bool_], interval_ms: float
) -> Floats:
    """Return the mean squared step between valid samples in each 50 ms, as (windows, 2)."""
    usable = ~(skips | np.isnan(x[1:]) | np.isnan(x[:-1]))
    n_steps = int(usable.sum())
    if not n_steps:
        return np.empty((0, 2))
    size = min(max(round(_WINDOW_MS / interval_ms), _FEWEST_STEPS_IN_WINDOW), n_steps)
    whole = n_steps - n_steps % size
    return np.column_stack(
        [np.square(np.diff(axis)[usable][:whole]).reshape(-1, size).mean(1) for axis in (x, y)]
    )


def median_rms(squares: Floats) -> float:
    """RMS sample to sample, as the median over such windows, which leaves saccades out."""
    return float(np.sqrt(np.median(squares.sum(axis=1)))) if len(squares) else np.nan
