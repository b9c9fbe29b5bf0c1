"""The mouse as gaze, to pilot a study without a tracker."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display
from relgaze.experiment.trackers.base import SAMPLE, Samples, Tracker, TrackerError


class MouseTracker(Tracker):
    """One sample a frame, with both eyes at the pointer and no pupil. Off the screen it is lost."""

    source = "mouse"
    needs_calibration = False

    def __init__(self, clock: Clock, screen: Screen) -> None:
        super().__init__(clock, screen)
        self._display: Display | None = None
        self._is_recording = False
        self._last_ms = -math.inf

    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        if display.pointer() is None:
            raise TrackerError(
                "The tracker 'mouse' needs a window with a mouse. Leave out --headless, or use "
                "--tracker simulated."
            )
        self._display = display
        return {"model": "mouse", "rate_hz": f"{1000 / display.frame_ms:.0f}"}

    def start(self, trial: str | None) -> None:
        self._is_recording = True

    def poll(self) -> Samples:
        now_ms, display = self.clock.now(), self._display
        # A second call in one frame would give the same position again, as if gaze stood still.
        if not (display and self._is_recording) or now_ms < self._last_ms + display.frame_ms / 2:
            return np.empty(0, SAMPLE)
        self._last_ms = now_ms
        (x, y), (width, height) = display.pointer() or (np.nan, np.nan), display.size_px
        eye = (x, y, np.nan) if 0 <= x <= width and 0 <= y <= height else (np.nan,) * 3
        return np.array([(now_ms, now_ms, *eye, *eye)], SAMPLE)

    def stop(self, variables: Mapping[str, str]) -> None:
        self._is_recording = False

    def close(self) -> None:
        self._display = None
