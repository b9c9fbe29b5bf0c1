"""A tracker that delivers what was recorded before."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display, Key
from relgaze.experiment.trackers.base import SAMPLE, Samples, Tracker, TrackerError, View
from relgaze.experiment.trackers.gaze_marks import GazeMarks
from relgaze.experiment.trackers.keyboard import ScriptedKeyboard
from relgaze.experiment.trackers.replay.script import Replay


class ReplayTracker(Tracker):
    """Plays a step whenever its trial is shown for reading, at the times that were stored.

    It moves the clock to each stored onset, backward if need be. Between trials it has no samples.
    """

    source = "replay"
    needs_calibration = False

    def __init__(self, clock: Clock, replay: Replay, shows_gaze: bool = False) -> None:
        super().__init__(clock, replay.screen)
        self._shows_gaze = shows_gaze
        self._marking: tuple[Display, GazeMarks] | None = None
        self._replay = replay
        # By identity, since two showings of one item are equal.
        self._steps = {id(step.trial): step for step in replay.steps}
        self._step = replay.steps[0]
        self._is_answering = False
        self._keyboard = ScriptedKeyboard()
        self._waiting: Samples = np.empty(0, SAMPLE)

    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        if self._shows_gaze:
            self._marking = display, GazeMarks(display.size_px)
        return self._replay.facts

    def start(self, trial: str | None) -> None:
        self._waiting = self._waiting[:0]

    def show(self, view: View, flip_ms: float) -> float:
        self._is_answering = view.kind == "response" and bool(self._step.log.answers)
        if view.kind == "reading":
            return self._show_text(view)
        if self._is_answering:
            self._keyboard.repeat(self._step.log.answers[view.sentence or 0], flip_ms)
        else:
            self._keyboard.show(view, flip_ms, flip_ms, self._step.choices)
        return flip_ms

    def poll(self) -> Samples:
        count = self._count_due()
        due, self._waiting = self._waiting[:count], self._waiting[count:]
        if self._marking:
            display, gaze = self._marking
            display.mark(gaze.after(due, self.clock.now()))
        return due

    def keys(self) -> list[Key]:
        if self._is_answering and self._keyboard.is_idle:
            raise TrackerError(
                f"Trial {self._step.name!r} cannot be replayed: its logged keys and clicks do not "
                "complete its response. Replay it with the relgaze that recorded it."
            )
        return self._keyboard.pressed(self.clock.now())

    def stop(self, variables: Mapping[str, str]) -> None:
        self._waiting = self._waiting[: self._count_due()]

    def close(self) -> None:
        self.stop({})

    def _show_text(self, view: View) -> float:
        """A screen that an interrupted reader never reached comes and goes at the trial's end."""
        step = self._step = self._steps[id(view.trial)]
        if not view.screen:
            self._waiting = step.samples()
        turns_ms = [step.start_ms, *step.log.onsets_ms[1:]]
        onset_ms, end_ms, *_ = *turns_ms[view.screen :], step.end_ms, step.end_ms
        self.clock.set(onset_ms)
        self._keyboard.show(view, onset_ms, end_ms, ())
        return onset_ms

    def _count_due(self) -> int:
        return int(self._waiting["time_ms"].searchsorted(self.clock.now(), side="right"))
