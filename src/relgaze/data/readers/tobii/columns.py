"""The headings of Pro Lab and of Studio 1 to 3, of which users export any they like.

Spaces and brackets do not count in a heading, so many of Studio 3's are Pro Lab's too.
"""

import re
from dataclasses import replace
from pathlib import Path

from relgaze.data.recording import EYES
from relgaze.data.text import Column, TableLayout, find_layout
from relgaze.data.text.layout import heading_key
from relgaze.errors import InputError

PRO_LAB, STUDIO = "tobii-pro-lab", "tobii-studio"
MISSING = ("-9999",)

# The last three are what becomes of μs in the wrong encoding.
_MICROSECONDS = ("μs", "us", "?s", "Î¼s", "Âµs")
_TIME_UNITS = ("", "ms", *_MICROSECONDS)
_SCREEN_PIXELS = ("DACS px", "ADCS px", "px", "")
_MEDIA_PIXELS = ("MCS px",)
_STUDIO_ONLY = re.compile(
    r"adcs|^studio|^(timestamp|gazeeventtype|medianame|fixationindex|recordingresolution)$"
    r"|^gazepoint[xy](left|right)$|^pupil(left|right)$"
)


def _number(name: str, *headings: str, units: tuple[str, ...] = ("",)) -> Column:
    aliases = tuple(f"{heading} {unit}".strip() for unit in units for heading in headings)
    return Column(name, True, False, aliases, by_name=False, missing=MISSING)


def _small(name: str, *headings: str, units: tuple[str, ...] = ("",)) -> Column:
    return replace(_number(name, *headings, units=units), compact=True)


def _text(name: str, *headings: str, units: tuple[str, ...] = ("",)) -> Column:
    return replace(_small(name, *headings, units=units), number=False)


_CLOCKS = (
    _number("time_ms", "Recording timestamp", "Timestamp", units=_TIME_UNITS),
    _number("time_ms", "Computer timestamp", units=_TIME_UNITS),
    _number("fine", "MicroSecondTimestamp", "Eyetracker timestamp", units=_TIME_UNITS),
)
_EYES = tuple(
    _number(f"{eye}_{a}", f"Gaze point {eye} {a}", f"GazePoint{a}{eye}", units=_SCREEN_PIXELS)
    for eye in EYES
    for a in "xy"
)
_BOTH_EYES = tuple(_number(a, f"Gaze point {a}", units=_SCREEN_PIXELS) for a in "xy")
_ON_MEDIA = tuple(_number(a, f"Gaze point {a}", units=_MEDIA_PIXELS) for a in "xy")
_FIXATION_POINT = tuple(
    _small(
        f"fixation_{a}",
        f"Fixation point {a}",
        f"MappedFixationPoint{a}",
        units=_SCREEN_PIXELS + _MEDIA_PIXELS,
    )
    for a in "xy"
)
_VALIDITY = tuple(_text(f"{eye}_validity", f"Validity {eye}") for eye in EYES)
EVENTS = (
    (
        _text("event", "Event", "StudioEvent"),
        _text("value", "Event value", "StudioEventData", "Descriptor"),
    ),
    (_text("external", "ExternalEvent"), _text("external_value", "ExternalEventValue")),
    (_text("key", "KeyPressEvent"),),
    (_text("click", "MouseEvent"),),
)
"""The columns that make up each kind of message."""
_OTHERS = (
    *_FIXATION_POINT,
    *_VALIDITY,
    *(column for kind in EVENTS for column in kind),
    *(
        replace(
            _number(f"{eye}_pupil", f"Pupil diameter {eye}", f"Pupil{eye}", units=("", "mm")),
            is_small=True,
        )
        for eye in EYES
    ),
    _text("sensor", "Sensor"),
    _text("mouse", "Mouse position X", units=_SCREEN_PIXELS),
    _text("participant", "Participant name"),
    _text("recording", "Recording name"),
    _text("date", "Recording date"),
    _text("filter", "Recording Fixation filter name", "FixationFilter"),
    _text("resolution", "RecordingResolution"),
    _text("width", "Recording resolution width", units=("", "px")),
    _text("height", "Recording resolution height", units=("", "px")),
    _text(
        "stimulus", "Presented Stimulus name", "Presented Media name", "MediaName", "StimuliName"
    ),
    _text("movement", "Eye movement type", "GazeEventType"),
    _small("index", "Eye movement type index", "FixationIndex"),
    _small(
        "duration",
        "Eye movement event duration",
        "Gaze event duration",
        "FixationDuration",
        units=_TIME_UNITS,
    ),
)
_MEDIA_CORNER = tuple(
    _small(f"media_{a}", f"MediaPos{a}", f"Presented Media position {a}", units=_SCREEN_PIXELS)
    for a in "xy"
)
_KNOWN = (*_CLOCKS[::2], *_EYES, *_BOTH_EYES, *_OTHERS)
_TELLING = re.compile(
    r"gazepoint(left|right)?[xy](left|right|[adcsm]+(px|mm|norm)|px)?|validity(left|right)"
    r"|(mapped)?fixationpoint[xy].*|(recording|eyetracker)timestamp.*|eyemovementtype"
)
# PyGaze borrows Studio's headings, but not its validity codes. Neither program writes these.
_OF_SCRIPTS = {f"pupilvalidity{eye}" for eye in EYES}


def is_export(head: str) -> bool:
    layout = find_layout(head, _KNOWN)
    if layout is None or layout.separator == " " or layout.positions([Column("time_ms")]):
        return False
    keys = [heading_key(name) for name in layout.headings]
    return sum(bool(_TELLING.fullmatch(key)) for key in keys) >= 2 and _OF_SCRIPTS.isdisjoint(keys)


def export_layout(head: str) -> TableLayout:
    layout = find_layout(head, _KNOWN)
    assert layout is not None
    return layout


def program_of(layout: TableLayout) -> str:
    is_studio = any(_STUDIO_ONLY.search(heading_key(name)) for name in layout.headings)
    return STUDIO if is_studio or "RecordingTimestamp" in layout.headings else PRO_LAB


def wanted_columns(path: Path, layout: TableLayout) -> list[Column]:
    """Return the best clock and gaze columns that the export has, and whatever else is of use."""

    def has(columns: tuple[Column, ...]) -> bool:
        return len(layout.positions(columns)) == len(columns)

    clock = next((column for column in _CLOCKS if has((column,))), None)
    if clock is None:
        raise InputError(
            f"{path} is a Tobii export without time stamps. "
            "Export it again with the column Recording timestamp."
        )
    eyes = tuple(column for pair in (_EYES[:2], _EYES[2:]) if has(pair) for column in pair)
    gaze = eyes or next((pair for pair in (_BOTH_EYES, _ON_MEDIA) if has(pair)), ())
    if not gaze and not has(_FIXATION_POINT):
        raise InputError(
            f"{path} is a Tobii export without gaze in pixels. "
            "Export it again with the columns Gaze point left and right, X and Y."
        )
    fine = [_CLOCKS[2]] if clock.name != "fine" else []
    columns = [replace(clock, name="time_ms"), *fine, *gaze, *_OTHERS]
    found = layout.positions(columns)
    if any(is_on_media(layout.headings[at[0]]) for at in found.values()):
        columns += _MEDIA_CORNER
    # A sensor column says which rows are the mouse's, and is far smaller.
    return [column for column in columns if column.name != "mouse" or "sensor" not in found]


def is_on_media(heading: str) -> bool:
    """Tell whether a column's pixels count from the corner of the stimulus, not of the screen."""
    key = heading_key(heading)
    return key.endswith("mcspx") or key.startswith("mappedfixationpoint")


def stated_units_per_ms(heading: str) -> float | None:
    key = heading_key(heading)
    if key.startswith("microsecond") or key.endswith(tuple(map(heading_key, _MICROSECONDS))):
        return 1000.0
    return 1.0 if key.endswith("ms") else None
