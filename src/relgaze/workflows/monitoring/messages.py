"""What passes between a session and the process that serves its monitor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from relgaze.data.store import Session
from relgaze.experiment.loop import Question
from relgaze.experiment.trackers.base import Head
from relgaze.workflows.config import Config

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Heading:
    """Which session is followed. `n_trials` are planned, on a screen of `size_px`."""

    study: Path
    session: Session
    n_trials: int
    size_px: tuple[int, int]
    config: Config


class Moment(NamedTuple):
    """The newest frame.

    Attributes:
        turn: counts the changes in what a key would do. See `Press`.
        n_late: the presses that came too late to count.
        kind: of the view.
        gaze: the last sample of each frame since the moment before, with the fields of `SAMPLE`.
    """

    turn: int
    n_late: int
    kind: str
    trial: str | None
    target: tuple[float, float] | None
    question: Question | None
    head: Head | None
    dropped_frames: int
    gaze: Sequence[tuple[float, ...]] = ()


class Press(NamedTuple):
    """A button's key. It counts only if it still means what it did in the page's `turn`.

    Otherwise a late Skip would hit the next trial, and a second Quit would confirm the first.
    """

    key: str
    turn: int
