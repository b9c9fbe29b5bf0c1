"""What BIDS has no field for, and an exact import needs. It is a sidecar's entry `relgaze`."""

from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from relgaze.data.screen import Screen

KEY = "relgaze"
EVENT_TYPES = {
    "blocks": "recording_block",
    "calibrations": "calibration",
    "messages": "message",
    "fixations": "fixation",
    "saccades": "saccade",
    "blinks": "blink",
}
"""The `trial_type` that each table's rows have in a physioevents file."""

EYE_COLUMNS = {"x": "x_coordinate", "y": "y_coordinate", "pupil": "pupil_size"}


class ColumnNote(BaseModel):
    """Where one column of a recording's table is, and its type.

    Attributes:
        heading: its column in the file. None for that of an eye that was never tracked.
        eye: the `RecordedEye` of the file that has it, if only one has.
        is_object: whether pandas held the values as Python objects.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    heading: str | None
    dtype: str = Field(
        pattern=r"^(text|string|category|bool|boolean|(u?int|U?Int)(8|16|32|64)|[fF]loat(32|64))$"
    )
    eye: str | None = None
    is_object: bool = False
    categories: list[str] | None = None


ColumnNotes = dict[str, ColumnNote]


class Origin(BaseModel):
    """Whose session a run is, under the names that the study used."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    participant: str
    session: int = Field(ge=1)
    task: str
    source: str
    settings: dict[str, Any] | None = None


class Notes(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    origin: Origin
    format: str
    screen: Screen
    facts: dict[str, str]
    tables: dict[str, ColumnNotes]


def shifted(number: float, places: int) -> float:
    """Multiply by a power of ten exactly, so that 0.298 m is 29.8 cm, not 29.799999999999997."""
    return float(Decimal(repr(number)).scaleb(places))
