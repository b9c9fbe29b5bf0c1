"""The drawing loop: each frame flips the screen, and collects gaze and key presses."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from typing import Literal, NamedTuple, Protocol

from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display, Key
from relgaze.experiment.hooks import Event, GuardedHook, Hook
from relgaze.experiment.trackers.base import Samples, Tracker, View
from relgaze.stimuli.trial import Page


class Command(Enum):
    """The experimenter's keys. They are function keys, which a participant never needs."""

    PAUSE = "f5"
    RECALIBRATE = "f6"
    SKIP = "f7"
    QUIT = "f8"
    REPEAT = "f9"


_COMMANDS = {command.value: command for command in Command}


class Interruption(Exception):
    """The experimenter pressed one of their keys."""

    def __init__(self, command: Command) -> None:
        super().__init__(command)
        self.command = command


class DisplayFrame(NamedTuple):
    """When a frame appeared, and the gaze and the participant's presses since the one before."""

    time_ms: float
    samples: Samples
    keys: list[Key]


class Sink(Protocol):
    """Where the loop hands what it collects. None of these may wait, or touch a disk."""

    def add_samples(self, samples: Samples) -> None: ...

    def add_message(self, time_ms: float, text: str) -> None: ...

    def check(self) -> None:
        """Raise if what was handed over cannot be kept."""


class Question(NamedTuple):
    """What the window waits for the experimenter to decide, and what each key then does."""

    title: str
    choices: Mapping[str, str]


class Onlooker(Protocol):
    """Follows the loop, and may press keys. It may neither wait nor raise."""

    def after_frame(self, loop: "FrameLoop", samples: Samples) -> list[Key]:
        """Take note of a frame and its gaze, and return the keys to add to it."""


class FrameLoop:
    """Shows screens, and keeps gaze flowing to the recorder for as long as `frame` is called.

    Attributes:
        dropped_frames: how many flips were missed so far, while a screen was up.
        trial: the name of the trial under way, which the hook is told.
        view: what was last presented.
        page: the picture that is up, which a redraw may have changed since.
        question: what the experimenter is being asked, if anything.
        onlooker: may be set, to follow the session as the monitor does.
    """

    def __init__(
        self,
        display: Display,
        tracker: Tracker,
        clock: Clock,
        screen: Screen,
        recorder: Sink | None = None,
        hook: Hook | None = None,
    ) -> None:
        self.display = display
        self.tracker = tracker
        self.clock = clock
        self.screen = screen
        self.dropped_frames = 0
        self.trial: str | None = None
        self.view = View("blank")
        self.page: Page | None = None
        self.question: Question | None = None
        self.onlooker: Onlooker | None = None
        self._recorder = recorder
        self._hook = None if hook is None else GuardedHook(hook, self.log)
        self._last_flip_ms: float | None = None
        self._early_commands: list[Key] = []

    def present(self, view: View) -> float:
        """Put a view on the screen, and return its onset.

        What the participant pressed before it appeared is no answer to it, and is dropped.
        """
        self.display.show(view.visible, view.target)
        onset_ms = self.appeared(view, self.display.flip())
        self._early_commands += [key for key in self.display.keys() if key.name in _COMMANDS]  # noqa: SIM118
        return onset_ms

    def appeared(self, view: View, flip_ms: float) -> float:
        """Tell the hook, the tracker and the recorder of a view's flip, and return its onset."""
        self._tell_hook("onset", view, flip_ms)  # first, since a tracker may take milliseconds
        onset_ms = self.tracker.show(view, flip_ms)
        self.view, self.page = view, view.visible
        # A replay moves the clock to the stored onset.
        self._last_flip_ms = onset_ms
        self.log(f"onset {view.kind}", onset_ms)
        return onset_ms

    def responded(self, view: View, answer: str, time_ms: float) -> None:
        """Tell the hook of the answer that the participant gave to this view at `time_ms`."""
        self._tell_hook("response", view, time_ms, answer)

    def redraw(self, page: Page) -> None:
        """From the next frame on, show the same view as `page`, as when a key is echoed."""
        self.display.show(page)
        self.page, self._last_flip_ms = page, None

    @contextmanager
    def asking(self, title: str, choices: Mapping[str, str]) -> Iterator[None]:
        """Say that the block waits for one of these keys, so that the monitor can offer them."""
        outer, self.question = self.question, Question(title, choices)
        try:
            yield
        finally:
            self.question = outer

    def frame(self) -> DisplayFrame:
        """Wait for the next frame. Raises `Interruption` on any of the experimenter's keys."""
        time_ms = self.display.flip()
        self._count_dropped(time_ms)
        samples = self.collect()
        if self._recorder:
            self._recorder.check()
        keys = [*self._early_commands, *self.display.keys(), *self.tracker.keys()]
        self._early_commands.clear()
        if self.onlooker:
            keys += self.onlooker.after_frame(self, samples)
        for key in keys:
            self.log(f"key {key.name}", key.time_ms)
        for key in keys:
            if key.name in _COMMANDS:
                raise Interruption(_COMMANDS[key.name])
        return DisplayFrame(time_ms, samples, keys)

    def wait_for(self, name: str) -> Key:
        """Run frames until the named key is pressed."""
        while True:
            for key in self.frame().keys:
                if key.name == name:
                    return key

    def collect(self) -> Samples:
        """Hand the tracker's new samples and messages to the recorder, without a flip."""
        try:
            samples = self.tracker.poll()
            if self._recorder and len(samples):
                self._recorder.add_samples(samples)
        finally:  # a tracker that is lost says why in its messages
            self.collect_messages()
        return samples

    def stop_tracker(self, row: Mapping[str, object]) -> None:
        """End a trial's gaze, tell the tracker its row's filled cells, and collect the rest."""
        self.tracker.stop({name: str(cell) for name, cell in row.items() if cell not in (None, "")})
        self.collect()

    def collect_messages(self) -> None:
        for time_ms, text in self.tracker.messages():
            self.log(text, time_ms)

    def log(self, text: str, time_ms: float | None = None) -> None:
        """Note an event in the session's messages, at the present time unless one is given."""
        if self._recorder:
            self._recorder.add_message(self.clock.now() if time_ms is None else time_ms, text)

    def _tell_hook(
        self,
        kind: Literal["onset", "response"],
        view: View,
        time_ms: float,
        answer: str | None = None,
    ) -> None:
        if self._hook is None:
            return
        planned = view.trial
        event = Event(
            kind=kind,
            view=view.kind,
            time_ms=time_ms,
            trial=self.trial,
            item=(planned.item or None) if planned else None,
            condition=planned.condition if planned else None,
            variables=dict(planned.variables) if planned else {},
            screen=view.screen + 1,
            answer=answer,
        )
        self._hook(event)

    def _count_dropped(self, flip_ms: float) -> None:
        last_ms, self._last_flip_ms = self._last_flip_ms, flip_ms
        # On a clock that runs fast, a late frame says nothing about the display.
        if last_ms is None or 1 < self.clock.speed < float("inf"):
            return
        if (missed := round((flip_ms - last_ms) / self.display.frame_ms) - 1) > 0:
            self.dropped_frames += missed
            self.log(f"dropped frames {missed}", flip_ms)
