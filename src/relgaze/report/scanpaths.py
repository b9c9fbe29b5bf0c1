"""A trial's scanpath over its screen or document, as shapes in pixels for the page's SVG."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.recording import durations_ms
from relgaze.data.scrolling import in_document

EDGES = ["left", "top", "right", "bottom"]
Area = tuple[float, float, float, float]

# As shares of the width. The radius is that of a fixation of `_TYPICAL_FIXATION_MS`.
_MARGIN_ACROSS, _MARGIN_DOWN, _RADIUS = 0.11, 0.03, 0.016
_TYPICAL_FIXATION_MS = 200
_SMALLEST_SIDE_PX = 100


class ViewBox(NamedTuple):
    """The part of a screen that is shown."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class ScanpathShapes:
    """What is drawn of a trial.

    Attributes:
        fixations: x, y and radius in time order. The area is in proportion to the duration.
        radius: that of a typical fixation.
    """

    frame: ViewBox
    fixations: list[tuple[int, int, int]]
    radius: int


def text_area(words: pd.DataFrame) -> Area | None:
    """Return the words' left, top, right and bottom in pixels, with room for line numbers."""
    if words.empty:
        return None
    left, top = words[["left", "top"]].min()
    right, bottom = words[["right", "bottom"]].max()
    across, down = _MARGIN_ACROSS * (right - left), _MARGIN_DOWN * (right - left)
    return left - across, top - down, right + down, bottom + down


def trimmed(boxes: pd.DataFrame) -> pd.DataFrame:
    """Return word boxes no taller than two usual words are wide, about the same middles.

    Some programs make a box as tall as the screen, which would leave the text tiny.
    """
    spare = (boxes["bottom"] - boxes["top"] - 2 * (boxes["right"] - boxes["left"]).median()).clip(0)
    return boxes.assign(top=boxes["top"] + spare / 2, bottom=boxes["bottom"] - spare / 2)


def draw_scanpath(fixations: pd.DataFrame, area: Area | None) -> ScanpathShapes:
    """Return the fixations' circles, in a frame that holds them and the text's `area`."""
    fixations = in_document(fixations)
    timed = fixations.assign(ms=durations_ms(fixations)).sort_values("start_ms", kind="stable")
    values = timed[["x", "y", "ms"]].to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values).all(axis=1)]
    points, lengths_ms = values[:, :2], values[:, 2].clip(0)
    frame = _frame(points, area)
    radius = _RADIUS * frame.width
    radii = (radius * np.sqrt(lengths_ms / _TYPICAL_FIXATION_MS)).clip(1)
    circles = np.column_stack([points, radii]).round().astype(int).tolist()
    return ScanpathShapes(frame, [tuple(circle) for circle in circles], max(1, round(radius)))


def _frame(points: Floats, area: Area | None) -> ViewBox:
    area = area or (0, 0, 0, 0)
    margin = _MARGIN_DOWN * (area[2] - area[0])
    corners = np.vstack([np.reshape(area, (2, 2)), points - margin, points + margin])
    start = np.floor(corners.min(axis=0))
    end = np.maximum(np.ceil(corners.max(axis=0)), start + _SMALLEST_SIDE_PX)
    return ViewBox(*map(int, start), *map(int, end - start))
