"""What the lines of an ASC file say, before any of it is put together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from relgaze.data.readers.eyelink.rows import ScannedRows


@dataclass
class RecordingBlock:
    """A span of recording, and what its header declares.

    Attributes:
        first_row, first_message: how many of each came before it.
        eyes: those of its samples, left first. Empty if unknown.
        sample_space, event_space: GAZE (pixels), HREF (head-referenced) or PUPIL (the camera's).
        resolution: pixels in a degree, across and down.
    """

    first_row: int
    first_message: int
    start_ms: float = math.nan
    end_ms: float = math.nan
    has_start: bool = False
    has_end: bool = False
    eyes: tuple[str, ...] = ()
    rate_hz: float = math.nan
    prescaler: float = 1
    sample_space: str = "GAZE"
    event_space: str = "GAZE"
    events_have_resolution: bool = False
    resolution: tuple[float, float] | None = None


class Event(NamedTuple):
    """A fixation, saccade or blink. `values` are those after its duration.

    `block` is a position in the transcript's, and `row` the number of sample rows before it.
    """

    block: int
    row: int
    eye: str
    start_ms: float
    end_ms: float
    values: Sequence[float]


class Message(NamedTuple):
    """`time_ms` is when it was written, and `row` the number of sample rows before it."""

    time_ms: float
    text: str
    row: int


@dataclass
class Transcript:
    """The parts of a file, each in the order written.

    Attributes:
        events: by their keyword.
        damaged_lines: their numbers, from 1.
        unfinished_line: the number of the last line, if it has no line end.
        is_cut_off: whether that is known from more than its lines.
    """

    rows: ScannedRows = field(default_factory=ScannedRows)
    blocks: list[RecordingBlock] = field(default_factory=list)
    events: dict[str, list[Event]] = field(
        default_factory=lambda: {"EFIX": [], "ESACC": [], "EBLINK": []}
    )
    messages: list[Message] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)
    pupil_measure: str | None = None
    damaged_lines: list[int] = field(default_factory=list)
    unfinished_line: int | None = None
    is_cut_off: bool = False
