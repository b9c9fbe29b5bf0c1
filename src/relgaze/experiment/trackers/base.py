"""What the runner needs of an eye tracker."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from relgaze.data.screen import Screen
from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display, Key
from relgaze.stimuli.trial import Page, PlannedTrial

SAMPLE = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("time_ms", "device_time_ms"),
            *("left_x", "left_y", "left_pupil"),
            *("right_x", "right_y", "right_pupil"),
        )
    ]
)
"""`time_ms` is on the session's clock. Gaze is in screen pixels. What is missing is NaN."""

Samples = NDArray[np.void]


class TrackerError(InputError):
    """The tracker cannot be reached, or was lost. The message says what to check."""


@dataclass(frozen=True, eq=False)
class View:
    """What is on the screen. A "message" or a "prompt" is left with the key "return".

    So is each screen of "reading". A "response" then takes the keys of `responses.keys_for`.

    Attributes:
        page: for "reading", the whole text, however many screens it has.
        screen: which of the page's screens is up, from 0.
        sentence: the index in `trial.lines` of the sentence that a "response" is to rate.
        notice: the words of a "message" that is the experimenter's to leave, and nobody else's.
    """

    kind: Literal["blank", "target", "message", "prompt", "reading", "response"]
    page: Page | None = None
    trial: PlannedTrial | None = None
    target: tuple[float, float] | None = None
    screen: int = 0
    sentence: int | None = None
    notice: str = ""

    @cached_property
    def visible(self) -> Page | None:
        """The part of the page that is on the screen, with its words in the screen's pixels."""
        return self.page.screen(self.screen) if self.page else None


class Head(NamedTuple):
    """Where the eyes are within the range in which the tracker sees them.

    Attributes:
        left: the left eye as in a mirror, from (0, 0) at the range's top left to (1, 1).
            It is None while the eye is not seen.
        right: the right eye, likewise.
        depth: from 0 at the range's near end to 1 at its far end, or NaN. 0.5 is best.
        distance_mm: from the tracker to the eyes, or NaN.
    """

    left: tuple[float, float] | None
    right: tuple[float, float] | None
    depth: float
    distance_mm: float


class CalibrationScreen(Protocol):
    """The screen, as a tracker may use it while it calibrates.

    Attributes:
        points: where the calibration targets go, in pixels.
    """

    display: Display
    points: list[tuple[float, float]]

    def settle_on(self, point: tuple[float, float]) -> None:
        """Show a target until gaze has had time to rest on it, and leave it there."""


class Tracker(ABC):
    """A source of gaze. The runner calls it from one thread. Any call may raise `TrackerError`.

    Making one contacts nothing. The order is `open`; then `calibrate`, or `start` and `stop` around
    a trial or a validation, any number of times; then `close`.
    """

    source: ClassVar[str]
    """The session's source in the study store."""

    needs_calibration: ClassVar[bool] = True
    """Without it, there is no calibration, validation or drift check."""

    guides_head: ClassVar[bool] = False
    """Whether a guide to the head's place comes before a calibration. It shows `head`."""

    redoes_points: ClassVar[bool] = False
    """Whether `recalibrate` can be called."""

    def __init__(self, clock: Clock, screen: Screen) -> None:
        self.clock = clock
        self.screen = screen

    @abstractmethod
    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        """Connect, and return facts such as `model` and `rate_hz`. Its own files go in `folder`."""

    def calibrate(self, stage: CalibrationScreen) -> bool:
        """Run the tracker's calibration, and say whether it took effect."""
        return True

    def recalibrate(self, stage: CalibrationScreen) -> bool:
        """Redo only `stage.points` of the last calibration, and say whether that took effect."""
        return False

    def head(self) -> Head | None:
        """Return the head's newest place, if the tracker tells it. It never waits or raises."""
        return None

    @abstractmethod
    def start(self, trial: str | None) -> None:
        """Begin to deliver samples, for the named trial or for a validation."""

    def show(self, view: View, flip_ms: float) -> float:
        """Learn what appeared at `flip_ms`, and return its onset. Only a replay's differs."""
        return flip_ms

    @abstractmethod
    def poll(self) -> Samples:
        """Every sample since the last call, in order. It is called each frame, and never waits."""

    def messages(self) -> list[tuple[float, str]]:
        """Return (time_ms, text) of each clock pair, loss of data or fault since the last call."""
        return []

    def keys(self) -> list[Key]:
        """Return the presses, since the last call, of a reader who is simulated or replayed."""
        return []

    @abstractmethod
    def stop(self, variables: Mapping[str, str]) -> None:
        """End what `start` began, noting a trial's variables. One more `poll` gives the rest."""

    @abstractmethod
    def close(self) -> None:
        """Fetch its files and disconnect, even after a fault. Calling it again does nothing."""
