"""The regularity and precision of a gaze signal, for validation and analysis alike."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Readers make five saccades a second, so most windows of twice this length would hold one.
_WINDOW_MS = 50
_FEWEST_STEPS_IN_WINDOW = 3
# Long steps are a habit of the clock only if they are this common, and no longer than this.
_FEWEST_LONG_STEPS = 8
_LEAST_LONG_SHARE = 0.02
_LONGEST_UNEVEN_MS = 120
_MAX_WANDER = 0.2


def skipped_rows(steps: Floats, usual_ms: float) -> tuple[float, NDArray[np.bool_]]:
    """Return the interval at which rows are due, and the steps of time that skip at least one.

    A step is allowed as much above the median as the shortest steps fall below it, so that jitter
    and coarse time stamps are not taken for loss.
    """
    low, middle = np.quantile(steps[steps >= 0], [0.01, 0.5])
    middle = middle if middle > usual_ms / 2 else steps[steps > 0].min()
    skips = steps > longest_step_ms(steps, 1.5 * middle + (middle - low))
    return float(steps[(steps >= 0) & ~skips].mean()), skips


def longest_step_ms(steps: Floats, even_ms: float) -> float:
    """Return the longest step between time stamps that loses no sample.

    That is `even_ms`, unless longer steps are made up for by short ones, as when a clock is coarse
    or samples are stamped in bunches. Losses come by chance, so the time that k rows take varies k
    times as much as one step does. With uneven stamps it hardly varies more for many than for one.
    """
    long = steps[(steps > even_ms) & (steps <= _LONGEST_UNEVEN_MS)]
    if len(long) < max(_FEWEST_LONG_STEPS, _LEAST_LONG_SHARE * len(steps)):
        return even_ms
    # True holes may lie among the long steps, and would hide their regularity.
    for longest_ms in (1.25 * np.quantile(long, share) for share in (1, 0.9, 0.5)):
        kept = steps[(steps >= 0) & (steps <= longest_ms)]
        excess = kept[kept > even_ms] - kept.mean()
        k = max(min(16 * len(kept) // len(excess), len(kept) // 8), 1)
        time_ms = kept.cumsum()
        if np.var(time_ms[k:] - time_ms[:-k]) < _MAX_WANDER * k * (excess @ excess) / len(kept):
            return float(longest_ms)
    return even_ms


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
