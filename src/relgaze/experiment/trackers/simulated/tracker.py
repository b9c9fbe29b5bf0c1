"""A tracker in front of a simulated reader."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.screen import Screen
from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display, Key
from relgaze.experiment.trackers.base import SAMPLE, CalibrationScreen, Samples, Tracker, View
from relgaze.experiment.trackers.keyboard import ScriptedKeyboard
from relgaze.experiment.trackers.simulated.eyes import Eyes, TrueGaze
from relgaze.experiment.trackers.simulated.reader import Reader, SimulatedReading
from relgaze.experiment.trackers.simulated.traits import Interest, Traits, generator
from relgaze.experiment.trackers.simulated.walk import Look

_RATES_HZ = (30, 2000)
_TYPICAL_SCALE = (40.0, 40.0)
_LATENCY_MS = 150.0
_AHEAD_MS = 500.0
_MARGIN_MS = 50.0
_TRUTH = ["trial", "start_ms", "end_ms", "x", "y", "word", "line", "state"]


class SimulatedTracker(Tracker):
    """Looks at targets, reads each trial, and presses the keys. See `Reader` for the arguments.

    A screen's samples are made at once, so that `poll` is mostly a slice.

    Args:
        clock: the session's clock.
        screen: the geometry that gaze is made for.
        rate_hz: samples a second, from 30 to 2000.
        participant, seed, interest, traits: as for `Reader`.

    Example:
        >>> from relgaze.data.screen import Screen
        >>> screen = Screen(size_px=(1920, 1080), size_cm=(53, 30), distance_cm=65)
        >>> from relgaze.experiment.clock import Clock
        >>> SimulatedTracker(Clock(), screen, "S01", rate_hz=1000).source
        'simulated'
    """

    source = "simulated"

    def __init__(
        self,
        clock: Clock,
        screen: Screen,
        participant: str,
        seed: int = 0,
        rate_hz: float = 120.0,
        *,
        interest: Interest | None = None,
        traits: Traits | None = None,
    ) -> None:
        super().__init__(clock, screen)
        if not _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1]:
            raise InputError(
                f"The simulated tracker cannot run at {rate_hz:g} Hz. "
                f"Choose a rate from {_RATES_HZ[0]} to {_RATES_HZ[1]}."
            )
        self.reader = Reader(participant, seed, interest, traits)
        self.rate_hz = rate_hz
        scale = screen.scale() or _TYPICAL_SCALE
        self._eyes = Eyes(self.reader.traits, scale, rate_hz, generator(participant, seed, "eyes"))
        self._keyboard = ScriptedKeyboard()
        width, height = screen.size_px or (1920, 1080)
        self._centre = (width / 2, height / 2)
        self._path = self._eyes.follow([Look(*self._centre, _LATENCY_MS)], -_LATENCY_MS)
        self._reading = SimulatedReading([], ())
        self._trial: str | None = None
        self._readings: list[tuple[str | None, TrueGaze]] = []
        self._left_ms: list[float] = []
        self._is_recording = False
        # Sample number n is at n / rate_hz seconds. These are made but not yet delivered.
        self._waiting: Samples = np.empty(0, SAMPLE)
        self._next_number = 0

    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        self._eyes.calibrate(self.clock.now())
        facts = {"rate_hz": f"{self.rate_hz:g}", "seed": str(self.reader.seed), "pupil_unit": "mm"}
        return {"model": "simulated reader", **facts}

    def calibrate(self, stage: CalibrationScreen) -> bool:
        for point in stage.points:
            stage.settle_on(point)
        self._eyes.calibrate(self.clock.now())
        return True

    def start(self, trial: str | None) -> None:
        self._trial = trial
        if not self._is_recording:
            self._next_number = self._number_after(self.clock.now())
        self._is_recording = True

    def show(self, view: View, flip_ms: float) -> float:
        self._cut(flip_ms)
        if len(self._left_ms) < len(self._readings):
            self._left_ms.append(flip_ms)
        x, y = self._path.at(np.array([flip_ms]))[0]
        looks = [Look(x, y, _LATENCY_MS)]
        if view.kind == "reading" and view.trial and view.page:
            n_screens = view.page.n_screens
            height_px = view.page.image.height // n_screens if n_screens > 1 else None
            if view.screen == 0:
                self._reading = self.reader.read(view.trial, view.page.words, height_px)
            looks += self._reading.on_screen(view.screen, height_px)
            self._path = self._eyes.follow(looks, flip_ms, blinking=True)
            if self._trial in self.reader.traits.hidden_in:
                self._path = self._path.hidden()
            self._readings.append((self._trial, self._path))
        else:
            looks.append(Look(*(view.target or self._centre), _LATENCY_MS))
            self._path = self._eyes.follow(looks, flip_ms)
        least_ms = view.trial.min_reading_ms + _MARGIN_MS if view.trial else 0.0
        ends_ms = max(self._path.end_ms, flip_ms + least_ms)
        self._keyboard.show(view, flip_ms, ends_ms, self._answer(view))
        self._make(self._path.end_ms)
        return flip_ms

    def poll(self) -> Samples:
        now_ms = self.clock.now()
        if self._next_number < self._number_after(now_ms):
            self._make(now_ms + _AHEAD_MS)
        count = self._count_until(now_ms)
        due, self._waiting = self._waiting[:count], self._waiting[count:]
        return due

    def keys(self) -> list[Key]:
        return self._keyboard.pressed(self.clock.now())

    def stop(self, variables: Mapping[str, str]) -> None:
        self._cut(self.clock.now())
        self._is_recording = False

    def close(self) -> None:
        self.stop({})

    def true_fixations(self) -> pd.DataFrame:
        """Every fixation so far on a reading screen, free of noise and drift.

        Columns: `trial, start_ms, end_ms, x, y, word, line, state`. A screen's first is where the
        eyes already were, and has no word or line. `y` is on the screen.
        """
        ends_ms = [*self._left_ms, self.clock.now()]
        rows = [
            (trial, start, min(end, left_ms), look.x, look.y, look.word, look.line, look.state)
            for (trial, path), left_ms in zip(self._readings, ends_ms, strict=False)
            for look, (start, end) in zip(path.looks, path.spans_ms.tolist(), strict=True)
            if start < left_ms
        ]
        return pd.DataFrame(rows, columns=_TRUTH).astype({"word": "Int64", "line": "Int64"})

    def _answer(self, view: View) -> Sequence[int] | str:
        ratings = self._reading.ratings
        return ratings[view.sentence or 0] if ratings else self._reading.choices

    def _number_after(self, time_ms: float) -> int:
        return math.floor(time_ms * self.rate_hz / 1000) + 1

    def _count_until(self, time_ms: float) -> int:
        return int(self._waiting["time_ms"].searchsorted(time_ms, side="right"))

    def _make(self, until_ms: float) -> None:
        if self._is_recording and (stop := self._number_after(until_ms)) > self._next_number:
            time_ms = np.arange(self._next_number, stop) * 1000 / self.rate_hz
            self._waiting = np.concatenate([self._waiting, self._eyes.sample(self._path, time_ms)])
            self._next_number = stop

    def _cut(self, time_ms: float) -> None:
        """Have every sample up to this time, and none beyond it."""
        self._make(time_ms)
        count = self._count_until(time_ms)
        self._next_number -= len(self._waiting) - count
        self._waiting = self._waiting[:count]
