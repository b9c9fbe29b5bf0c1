"""The tracker's own fixations, saccades and blinks, as tables."""

import numpy as np
import pandas as pd

from relgaze.data.readers.eyelink.messages import ScreenEdges
from relgaze.data.readers.eyelink.transcript import Event, RecordingBlock

_POINTS = {
    "EFIX": [("x", "y")],
    "ESACC": [("start_x", "start_y"), ("end_x", "end_y")],
    "EBLINK": [],
}
_MEASURES = {"EFIX": ["pupil"], "ESACC": ["amplitude_deg", "peak_velocity_deg_s"], "EBLINK": []}


def events_table(
    keyword: str, events: list[Event], blocks: list[RecordingBlock], frames: list[ScreenEdges]
) -> pd.DataFrame:
    """Return the events in the order written, with `block` as a position in `blocks`."""
    points = _POINTS[keyword]
    names = [*(name for point in points for name in point), *_MEASURES[keyword]]
    values = np.array([event.values for event in events]).reshape(len(events), len(names))
    columns = {
        "start_ms": np.array([event.start_ms for event in events], dtype=np.float64),
        "end_ms": np.array([event.end_ms for event in events], dtype=np.float64),
        **dict(zip(names, values.T, strict=True)),
    }
    sources = np.array([event.block for event in events], dtype=np.int64)
    bounds = np.searchsorted(sources, np.arange(len(blocks) + 1)).tolist()
    for block, frame, start, stop in zip(blocks, frames, bounds, bounds[1:], strict=False):
        values[start:stop, : 2 * len(points)] /= block.prescaler
        for x, y in points:
            frame.move_to_screen(columns[x][start:stop], columns[y][start:stop])
    if keyword == "EFIX":
        columns["pupil"][columns["pupil"] <= 0] = np.nan
    if keyword == "ESACC":
        # Without both ends, the tracker computes an amplitude from its code for a missing value.
        columns["amplitude_deg"][np.isnan(values[:, :4]).any(axis=1)] = np.nan
    return pd.DataFrame({**columns, "eye": [event.eye for event in events], "block": sources})
