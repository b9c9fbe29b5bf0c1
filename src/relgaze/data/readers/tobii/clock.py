"""The unit of Tobii's time stamps, and the fractions that its milliseconds lack."""

import numpy as np

from relgaze.data.arrays import Floats

_STAMPS_LOOKED_AT = 100_000
# Rounding to milliseconds, and a little jitter.
_AGREEMENT_MS = 2.0


def units_per_ms(stamps: Floats, default: float) -> float:
    """1000 for microseconds, and so on, from the step between samples.

    Trackers run at 10 to 2000 Hz, so the steps in one unit never reach those in the next.
    """
    steps = np.diff(stamps[:_STAMPS_LOOKED_AT])
    steps = steps[steps > 0]
    if not len(steps):
        return default
    step = np.median(steps)
    return next((unit for unit in (1e-3, 1.0, 1e3) if step < 250 * unit), 1e6)


def refined(time_ms: Floats, fine: Floats) -> Floats:
    """Whole milliseconds, with their fractions restored from a finer clock if that agrees.

    The result stays on the clock of `time_ms`, which the events are on.
    """
    if not len(fine) or np.isnan(fine).any() or (time_ms % 1).any():
        return time_ms
    result = fine / units_per_ms(fine, default=1000)
    # Studio has a column with the very same origin.
    if not _agree(result, time_ms):
        result -= result[0]
        some = slice(None, None, len(fine) // _STAMPS_LOOKED_AT + 1)
        result += np.median(time_ms[some] - result[some])
        if not _agree(result, time_ms) and np.ptp(result[some]):
            # The tracker's clock drifts against the computer's.
            slope, intercept = np.polyfit(result[some], time_ms[some], 1)
            result *= slope
            result += intercept
    return result.round(3, out=result) if _agree(result, time_ms) else time_ms


def _agree(one: Floats, other: Floats) -> bool:
    parts = (slice(at, at + _STAMPS_LOOKED_AT) for at in range(0, len(one), _STAMPS_LOOKED_AT))
    return all(np.abs(one[part] - other[part]).max() <= _AGREEMENT_MS for part in parts)
