"""What real trackers share: a clock of their own, and a stream that can break."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Mapping
from typing import ClassVar, TypeVar

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import SAMPLE, Samples, Tracker, TrackerError
from relgaze.experiment.trackers.clock_pairs import PAIR_EVERY_MS, ClockMap, ClockPair, read_pair

SILENCE_MS = 2000
"""A tracker that sends nothing for this long is lost. One that sees no eyes still sends."""

# While our own process stands still, the SDK's threads may too. That is not the tracker's silence.
_MAX_SILENCE_A_POLL_MS = 250
_MAX_AHEAD_MS = 1000
_TICK_MS = 0.001
_WAIT_MS = 5

_Item = TypeVar("_Item")


class DeviceTracker(Tracker):
    """Stamps a device's samples on the session's clock, and notices what goes missing.

    After a fault, neither `poll` nor `stop` raises until `poll` has given every sample that came.
    """

    device_name: ClassVar[str]

    def __init__(self, clock: Clock, screen: Screen) -> None:
        super().__init__(clock, screen)
        self._is_open = False
        self._fault: str | None = None
        self._notes: deque[tuple[float, str]] = deque()
        self._ready: list[Floats] = []
        self._map: ClockMap | None = None
        self._paired_ms = self._polled_ms = self._started_ms = self._silent_ms = 0.0
        self._last_ms = self._last_device_ms = -math.inf
        self._interval_ms = math.inf
        self._is_recording = False

    @abstractmethod
    def _read_clock_ms(self) -> float:
        """Return the present time, on the clock that stamps samples."""

    @abstractmethod
    def _receive(self) -> Floats:
        """New samples, shaped (n, 8) like `SAMPLE`, with `time_ms` still on the tracker's clock.

        It reports a fault to `_fail`, and does not raise.
        """

    @abstractmethod
    def _remedy(self) -> str:
        """Return what to check when the tracker is lost."""

    @abstractmethod
    def _stop_recording(self, variables: Mapping[str, str]) -> None:
        """Wait for the last samples, and end the recording."""

    def stop(self, variables: Mapping[str, str]) -> None:
        try:
            self._check()
            if self._is_recording:
                self._stop_recording(variables)
        except TrackerError:
            if not (self._fault and self._ready):
                raise

    def poll(self) -> Samples:
        if self._is_open:
            self._collect()
        if not self._ready:
            self._check()
            return np.empty(0, SAMPLE)
        rows, self._ready = np.concatenate(self._ready), []
        return rows.view(SAMPLE)[:, 0]

    def messages(self) -> list[tuple[float, str]]:
        return take_all(self._notes)

    def _note(self, text: str) -> None:
        self._notes.append((self.clock.now(), text))

    def _is_halted(self) -> bool:
        """Say whether the experimenter has stopped the samples, so that silence is no fault."""
        return False

    def _fail(self, cause: str, remedy: str | None = None) -> None:
        if not self._fault:
            self._fault = f"The {self.device_name} was lost: {cause}. {remedy or self._remedy()}"
            self._note(f"tracker lost: {cause}")

    def _check(self) -> None:
        if not self._is_open:
            raise TrackerError(f"The {self.device_name} is not open. Open it before using it.")
        if self._fault:
            raise TrackerError(self._fault)

    def _begin_stream(self, rate_hz: float) -> None:
        """Keep the samples from now on. The rate may be 0 if it is unknown."""
        self._interval_ms = 1000 / rate_hz if rate_hz > 0 else math.inf
        self._started_ms = self._polled_ms = self.clock.now()
        self._silent_ms = 0.0
        self._last_device_ms = -math.inf
        pair = self._pair_clocks()
        self._check()
        self._map = pair and ClockMap(pair)
        self._is_recording = True

    def _await_stream(self, duration_ms: float) -> None:
        """Wait for the samples of the next `duration_ms`, so that none are left on their way."""
        until_ms = self.clock.now() + duration_ms
        self._collect()
        while self._last_ms < until_ms and not (self._fault or self._is_halted()):
            self.clock.sleep(_WAIT_MS)
            self._collect()
        self._check()

    def _collect(self) -> None:
        now_ms = self.clock.now()
        is_due = self._is_recording and now_ms - self._paired_ms >= PAIR_EVERY_MS
        if is_due and self._map and not self._fault and (pair := self._pair_clocks()):
            self._map.follow(pair)
        rows = self._receive()
        if not self._map:
            return
        if len(rows):
            rows[:, 0] = self._map.to_session(rows[:, 0])
            rows = self._in_order(rows[~(rows[:, 0] < self._started_ms)])
        if len(rows):
            self._ready.append(rows)
            self._silent_ms = 0.0
        elif self._is_recording and not self._is_halted():
            self._silent_ms += min(now_ms - self._polled_ms, _MAX_SILENCE_A_POLL_MS)
            if self._silent_ms >= SILENCE_MS:
                self._fail(f"it has sent no samples for {SILENCE_MS / 1000:g} seconds")
        self._polled_ms = now_ms

    def _pair_clocks(self) -> ClockPair | None:
        try:
            pair = read_pair(self.clock, self._read_clock_ms)
        except Exception as error:  # the SDKs' errors share no other base
            self._fail(f"its clock cannot be read ({error})")
            return None
        self._paired_ms = pair.time_ms
        text = f"clock pair {pair.tracker_ms:.3f} within {pair.uncertainty_ms:.3f}"
        self._notes.append((pair.time_ms, text))
        return pair

    def _in_order(self, rows: Floats) -> Floats:
        """Leave out samples whose time cannot be right, and note the gaps between the others."""
        n_given = len(rows)
        rows = rows[(rows[:, 0] < self.clock.now() + _MAX_AHEAD_MS) & np.isfinite(rows[:, 1])]
        latest = np.maximum.accumulate(np.concatenate([[self._last_device_ms], rows[:, 1]]))
        steps = np.diff(latest)
        self._last_device_ms = latest[-1]
        rows, steps = rows[steps > 0], steps[steps > 0]
        if len(rows) < n_given:
            self._note(f"bad samples {n_given - len(rows)}: their times are out of order")
        if not len(rows):
            return rows

        # Tobii's SDK may move its own estimate of the clocks' offset back.
        if (np.diff(rows[:, 0], prepend=self._last_ms) <= 0).any():
            ticks = np.arange(1, len(rows) + 1) * _TICK_MS
            rising = np.maximum.accumulate(np.maximum(rows[:, 0] - ticks, self._last_ms))
            rows[:, 0] = rising + ticks
        self._last_ms = rows[-1, 0]

        for at in np.flatnonzero(np.isfinite(steps) & (steps > 1.75 * self._interval_ms)):
            n_lost = round(steps[at] / self._interval_ms) - 1
            self._notes.append((float(rows[at, 0] - steps[at]), f"lost samples {n_lost}"))
        return rows


def take_all(queue: deque[_Item]) -> list[_Item]:
    """Empty a queue to which another thread may be adding."""
    return [queue.popleft() for _ in range(len(queue))]
