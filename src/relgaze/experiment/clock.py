"""The one clock of a session, in milliseconds."""

import math
import time


class Clock:
    """Monotonic time from 0. It may run `speed` times as fast as real time.

    At infinite speed, time passes only in `sleep`, so a run is quick and repeats exactly.

    Example:
        >>> clock = Clock(speed=float("inf"))
        >>> clock.sleep(250)
        >>> clock.now()
        250.0
    """

    def __init__(self, speed: float = 1.0) -> None:
        self.speed = speed
        self.set(0.0)

    def set(self, time_ms: float) -> None:
        """Make it `time_ms` now, as when a session is resumed or replayed."""
        self._set_to, self._set_at = time_ms, time.perf_counter()

    def now(self) -> float:
        if math.isinf(self.speed):
            return self._set_to
        return self._set_to + (time.perf_counter() - self._set_at) * 1000 * self.speed

    def sleep(self, duration_ms: float) -> None:
        if math.isinf(self.speed):
            self._set_to += duration_ms
        else:
            time.sleep(duration_ms / 1000 / self.speed)
