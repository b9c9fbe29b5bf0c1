"""A tracker that delivers what was recorded before."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display, Key
from relgaze.experiment.trackers.base import SAMPLE, Samples, Tracker, View
from relgaze.experiment.trackers.keyboard import ScriptedKeyboard
from relgaze.experiment.trackers.replay.script import Replay


class ReplayTracker(Tracker):
    """Plays a step whenever its trial is shown for reading, at the times that were stored.

    It moves the clock to each stored onset, backward if need be. Between trials it has no samples.
    """

    source = "replay"
    needs_calibration = False

    def __init__(self, clock: Clock, replay: Replay) -> None:
        super().__init__(clock, replay.screen)
        self._replay = replay
        # By identity, since two showings of one item are equal.
        self._steps = {id(step.trial): step for step in replay.steps}
        self._end_ms = 0.0
        self._choices: tuple[int, ...] = ()
        self._keyboard = ScriptedKeyboard()
        self._waiting: Samples = np.empty(0, SAMPLE)

    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        return self._replay.facts

    def start(self, trial: str | None) -> None:
        self._waiting = self._waiting[:0]

    def show(self, view: View, flip_ms: float) -> float:
        if view.kind == "reading":
            step = self._steps[id(view.trial)]
            self._waiting, self._choices = step.samples(), step.choices
            flip_ms, self._end_ms = step.start_ms, step.end_ms
            self.clock.set(flip_ms)
        self._keyboard.show(view, flip_ms, self._end_ms, self._choices)
        return flip_ms

    def poll(self) -> Samples:
        count = self._count_due()
        due, self._waiting = self._waiting[:count], self._waiting[count:]
        return due

    def keys(self) -> list[Key]:
        return self._keyboard.pressed(self.clock.now())

    def stop(self, variables: Mapping[str, str]) -> None:
        self._waiting = self._waiting[: self._count_due()]

    def close(self) -> None:
        self.stop({})

    def _count_due(self) -> int:
        return int(self._waiting["time_ms"].searchsorted(self.clock.now(), side="right"))
