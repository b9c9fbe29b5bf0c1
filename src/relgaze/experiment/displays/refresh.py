"""Whether flips wait for the monitor's refresh, and how often that comes."""

import statistics
import time
from collections.abc import Callable

_FLIPS = 15
# No monitor refreshes faster than about 500 Hz, or slower than 24 Hz.
_PLAUSIBLE_S = (0.0018, 0.045)


def measure_refresh_ms(
    flip: Callable[[], object], now: Callable[[], float] = time.perf_counter
) -> float | None:
    """Return the time between refreshes, or None if `flip` does not wait for them.

    `now` is in seconds.

    Slow software drawing can take as long as a refresh. It is told apart by working between
    flips, which delays them only if they are not synchronised.
    """
    _flip_interval(flip, now, work_s=0)  # A new window's first flips are irregular.
    idle_s = _flip_interval(flip, now, work_s=0)
    if not _PLAUSIBLE_S[0] <= idle_s <= _PLAUSIBLE_S[1]:
        return None
    busy_s = _flip_interval(flip, now, work_s=0.4 * idle_s)
    return 1000 * idle_s if abs(busy_s - idle_s) < 0.15 * idle_s else None


def _flip_interval(flip: Callable[[], object], now: Callable[[], float], work_s: float) -> float:
    intervals = []
    for _ in range(_FLIPS):
        start = now()
        while now() < start + work_s:  # Sleep is too coarse for this on Windows.
            pass
        flip()
        intervals.append(now() - start)
    return statistics.median(intervals)
