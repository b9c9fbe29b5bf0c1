"""The gaze dictionaries of Tobii's SDK, saved as a table with their keys as headings."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from relgaze.data.readers.mapping import ColumnMapping, recordings_of, require_size
from relgaze.data.readers.tobii.clock import units_per_ms
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import EYES, Recording
from relgaze.data.screen import Screen
from relgaze.data.text import Column, find_layout, read_head, read_table

_POINT = "gaze_point_on_display_area"
# The names are those of the columns below.
_UNITS = ColumnMapping(x="x", y="y", coordinates="normalised")
# The tracker's clock is the even one: the computer's is estimated from it.
_TIME = Column("time_ms", number=True, aliases=("device_time_stamp", "system_time_stamp"))
_OTHERS = (
    *(Column(name, required=False, compact=True) for name in ("trial", "participant", "item")),
    Column("message", required=False, compact=True, aliases=("event", "msg")),
)


def is_sdk_dump(head: str) -> bool:
    points = [column for eye in EYES for column in _eye_columns(eye)[:2]]
    layout = find_layout(head, points)
    return layout is not None and layout.separator != " "


def read_sdk_dump(path: Path, trials: TrialMessages, screen: Screen) -> list[Recording]:
    """Positions are fractions of the display area, so `screen` must have its size in pixels."""
    require_size(path, screen)
    head = read_head(path)
    by_eye = [_eye_columns(eye) for eye in EYES]
    layout = find_layout(head, [_TIME, *(column for columns in by_eye for column in columns)])
    assert layout is not None
    layout = replace(layout, has_bare_tuples=layout.separator == "," and '"(' not in head)
    columns = [replace(_TIME, by_name=False), *_OTHERS]
    for eye_columns in by_eye:
        found = layout.positions(eye_columns)
        x, y = (found.get(column.name) for column in eye_columns[:2])
        if x and x == y:
            eye_columns[:2] = [replace(eye_columns[at], element=at) for at in range(2)]
        columns += eye_columns if x or y else []
    table = read_table(path, columns, layout=layout, keep_others=False, may_be_cut_off=True)
    # Scripts often turn the SDK's microseconds into another unit before they save them.
    table.rows["time_ms"] /= units_per_ms(table.rows["time_ms"].to_numpy(), default=1000)
    recordings = recordings_of("tobii-sdk", table, _UNITS, trials, screen)
    return [replace(each, screen=Screen(size_px=screen.size_px)) for each in recordings]


def _eye_columns(eye: str) -> list[Column]:
    point = f"{eye}_{_POINT}"
    number = partial(Column, number=True, by_name=False, is_small=True)
    validity = (f"{eye}_gaze_point_validity", f"{eye}_gaze_point_valid")
    return [
        number(f"{eye}_x", aliases=(f"{point}_x", f"{point}_0", point)),
        number(f"{eye}_y", aliases=(f"{point}_y", f"{point}_1", point)),
        number(f"{eye}_pupil", aliases=(f"{eye}_pupil_diameter",), required=False),
        Column(f"{eye}_validity", aliases=validity, by_name=False, required=False, compact=True),
    ]
