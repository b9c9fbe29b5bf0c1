"""The settings that say which column of a tracker's table is which."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from relgaze.data.settings import Settings

PREFIXES = ("", "left_", "right_")
IDS = ("trial", "participant", "item")
COLUMN_SETTINGS = (
    *(eye + part for eye in PREFIXES for part in ("x", "y", "pupil", "validity")),
    *IDS,
    *("end", "duration", "eye", "message", "row_type"),
)
"""The settings that name a column, other than time and the scroll."""

_MAY_BE_OPTIONAL = ("left", "right", "pupil", "validity", *IDS, "eye", "message", "row_type")
_Unit = Literal["s", "ms", "us", "ns"]
_Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
]


class Preamble(Settings):
    """The labels that start lines above the header, each of which is followed by its value."""

    screen_px: str | None = Field(default=None, description="The screen's width and height.")
    screen_mm: str | None = Field(default=None, description="The same in millimetres.")
    distance_mm: str | None = Field(default=None, description="From the eyes to the screen.")
    participant: str | None = Field(default=None, description="Who was recorded.")


class ColumnMapping(Settings):
    """The headings of a tracker's own table. Name x and y, or those of either eye or both.

    In a heading, `*` stands for any text, a date for any date, and ` | ` parts alternatives. One
    heading for both x and y holds tuples.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    time: str = Field(
        default="time_ms", description="The column of time stamps, or of fixations' starts."
    )
    time_unit: _Unit = Field(default="ms", description="Their unit.")
    end: str | None = Field(default=None, description="In a table of fixations, their ends.")
    duration: str | None = Field(default=None, description="Or their durations.")
    duration_unit: _Unit | None = Field(default=None, description="Its unit, if not time_unit.")
    eye: str | None = Field(default=None, description="In a table of fixations, the eye of each.")
    x: str | None = Field(default=None, description="Gaze across, where the file names no eye.")
    y: str | None = Field(default=None, description="Gaze up and down.")
    pupil: str | None = Field(default=None, description="Pupil size, in any unit.")
    validity: str | None = Field(default=None, description="Says whether x and y are valid.")
    left_x: str | None = Field(default=None, description="As x, for the left eye.")
    left_y: str | None = Field(default=None, description="As y, for the left eye.")
    left_pupil: str | None = Field(default=None, description="As pupil, for the left eye.")
    left_validity: str | None = Field(default=None, description="As validity, for the left eye.")
    right_x: str | None = Field(default=None, description="As x, for the right eye.")
    right_y: str | None = Field(default=None, description="As y, for the right eye.")
    right_pupil: str | None = Field(default=None, description="As pupil, for the right eye.")
    right_validity: str | None = Field(default=None, description="As validity, for the right eye.")
    valid: _Texts = Field(
        default=("1", "true", "valid"),
        description="What a validity column holds for a good sample.",
    )
    min_validity: float | None = Field(
        default=None, description="In place of valid, the least confidence of a good sample."
    )
    missing: _Texts = Field(
        default=(),
        description="Codes for a lost position or pupil. 0 counts only in x and y at once.",
    )
    coordinates: Literal["pixels", "normalised"] = Field(
        default="pixels",
        description="Normalised is 0 to 1 from a corner, or -1 to 1 around the centre.",
    )
    origin: Literal["top-left", "bottom-left", "centre", "centre-y-down"] = Field(
        default="top-left",
        description="Where x and y are 0. From bottom-left and centre, y is upward.",
    )
    scroll_y: str | None = Field(
        default=None,
        description="The column of a document's pixels above the screen's top, if not scroll_y.",
    )
    trial: str | None = Field(default=None, description="The column that names the trial.")
    participant: str | None = Field(
        default=None, description="The column that names the participant."
    )
    item: str | None = Field(default=None, description="The column that names what was shown.")
    message: str | None = Field(
        default=None, description="The column of messages, which may mark trials."
    )
    no_message: _Texts = Field(default=(), description="What that column holds between messages.")
    message_prefix: str = Field(default="", description="What to take off each message's start.")
    prefer_messages: bool = Field(
        default=False, description="Whether messages that mark trials outrank the trial column."
    )
    row_type: str | None = Field(default=None, description="The column that says what a row is.")
    gaze_rows: _Texts = Field(
        default=(), description="The types of the rows with gaze. Unset, all but message_rows."
    )
    message_rows: _Texts = Field(default=(), description="The types of the rows with a message.")
    message_time_cell: PositiveInt | None = Field(
        default=None, description="The cell of such a row, from 1, if not the column of time."
    )
    skip_notes: bool = Field(
        default=False, description="Whether to pass over lines of plain text between the rows."
    )
    header: bool = Field(
        default=True, description="False for a table without one, whose columns are 1, 2, 3..."
    )
    header_restarts_clock: bool = Field(
        default=False, description="Whether time starts again wherever the header is repeated."
    )
    optional: _Texts = Field(
        default=(),
        description="The settings whose columns a file may lack. Left and right stand for an "
        "eye's, and pupil and validity for both eyes'.",
    )
    signature: _Texts = Field(
        default=(), description="Headings that a file must have side by side, in this order."
    )
    distinct: str | None = Field(
        default=None, description="A column in which a file's first rows must all differ."
    )
    preamble: Preamble = Field(
        default=Preamble(), description="What the lines above the header state."
    )
    warning: str | None = Field(default=None, description="To be said of each file that is read.")

    @property
    def has_fixations(self) -> bool:
        """Whether a row is a fixation, and not a sample."""
        return bool(self.end or self.duration)

    def may_lack(self, setting: str) -> bool:
        """Tell whether a file need not have the column that `setting` names."""
        parts = setting.split("_") if setting.startswith(PREFIXES[1:]) else []
        return not {setting, *parts}.isdisjoint(self.optional)

    @model_validator(mode="after")
    def _names_whole_eyes(self) -> "ColumnMapping":
        parts = ("x", "y", "pupil", "validity")
        named = [eye for eye in PREFIXES if any(getattr(self, eye + part) for part in parts)]
        for eye in named or [""]:
            if not (getattr(self, f"{eye}x") and getattr(self, f"{eye}y")):
                raise ValueError(f"name the columns of both {eye}x and {eye}y")
        if "" in named and len(named) > 1:
            raise ValueError("name either x and y, or the columns of the left and right eye")
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> "ColumnMapping":
        if self.end and self.duration:
            raise ValueError("name either the fixations' end or their duration")
        if self.has_fixations and not self.x:
            raise ValueError("a table of fixations has x and y, and may name a column eye")
        if self.eye and not self.has_fixations:
            raise ValueError("eye is for fixations, so name their end or duration too")
        if bool(self.row_type) != bool(self.gaze_rows or self.message_rows):
            raise ValueError("name row_type together with gaze_rows or message_rows")
        for name in self.optional:
            if name not in _MAY_BE_OPTIONAL:
                raise ValueError(f"optional may list {', '.join(_MAY_BE_OPTIONAL)}, not {name!r}")
        for setting in ("time", *COLUMN_SETTINGS):
            heading = getattr(self, setting)
            if not self.header and heading and not re.fullmatch("[1-9][0-9]*", heading):
                raise ValueError(f"without a header, {setting} is a column's number, from 1")
        return self
