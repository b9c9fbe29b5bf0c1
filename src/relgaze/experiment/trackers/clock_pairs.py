"""From a tracker's clock to the session's, through readings of both at once."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.experiment.clock import Clock

PAIR_EVERY_MS = 1000
# A reading that was interrupted says little about either clock.
_MAX_UNCERTAINTY_MS = 0.5
_READINGS = 3
# Clocks drift by far less than this in a second, so one of them was set.
_JUMP_MS = 20


class ClockPair(NamedTuple):
    """One moment on both clocks, and how far off `time_ms` can be."""

    time_ms: float
    tracker_ms: float
    uncertainty_ms: float

    @property
    def offset_ms(self) -> float:
        return self.time_ms - self.tracker_ms


def read_pair(clock: Clock, read_tracker_ms: Callable[[], float]) -> ClockPair:
    """Read the tracker's clock between two readings of ours, and keep the tightest of a few."""
    pairs = []
    for _ in range(_READINGS):
        before, tracker_ms, after = clock.now(), read_tracker_ms(), clock.now()
        pairs.append(ClockPair((before + after) / 2, tracker_ms, (after - before) / 2))
    return min(pairs, key=lambda pair: pair.uncertainty_ms)


class ClockMap:
    """The offset between the clocks, which glides to each new pair's over the next second.

    So it follows drift without a step, and a time once mapped would be mapped the same again.
    """

    def __init__(self, first: ClockPair) -> None:
        self._knots = deque([(first.tracker_ms, first.offset_ms)], maxlen=32)

    def follow(self, pair: ClockPair) -> None:
        if pair.uncertainty_ms > _MAX_UNCERTAINTY_MS:
            return
        offset_ms = float(self._offsets(np.array(pair.tracker_ms)))
        if abs(pair.offset_ms - offset_ms) > _JUMP_MS:
            self._knots.clear()
            offset_ms = pair.offset_ms
        while self._knots and self._knots[-1][0] >= pair.tracker_ms:
            self._knots.pop()
        self._knots.append((pair.tracker_ms, offset_ms))
        self._knots.append((pair.tracker_ms + PAIR_EVERY_MS, pair.offset_ms))

    def to_session(self, tracker_ms: Floats) -> Floats:
        return tracker_ms + self._offsets(tracker_ms)

    def _offsets(self, tracker_ms: Floats) -> Floats:
        times, offsets = zip(*self._knots, strict=True)
        return np.interp(tracker_ms, times, offsets)
