"""Lines and words by distance alone. Each function gives indices into a layout, or -1."""

import numpy as np

from relgaze.analysis.lines.layout import Layout
from relgaze.data.arrays import Bools, Floats, Ints


def containing_word(x: Floats, y: Floats, layout: Layout) -> Ints:
    """The word whose box holds each point. Of several, the one whose middle is nearest.

    A box owns its left and top edges and not the other two, as in Data Viewer.
    """
    inside = _within(x, layout.left, layout.right) & _within(y, layout.top, layout.bottom)
    across = _from_middle(x, layout.left, layout.right)
    down = _from_middle(y, layout.top, layout.bottom)
    nearest = np.where(inside, across**2 + down**2, np.inf).argmin(axis=1)
    return np.where(inside.any(axis=1), nearest, -1)


def nearest_line(x: Floats, y: Floats, layout: Layout) -> Ints:
    """The line whose middle is nearest in height. Of lines side by side, the nearest across."""
    down = np.abs(y[:, None] - layout.line_y)
    tied = down <= down.min(axis=1, keepdims=True) + 1e-6
    across = np.where(tied, outside(x, layout.line_left, layout.line_right), np.inf)
    # Halfway between two lines belongs to the lower, like the edge that their boxes share.
    return across.shape[1] - 1 - across[:, ::-1].argmin(axis=1)


def nearest_word(x: Floats, lines: Ints, layout: Layout) -> Ints:
    """The word nearest to each `x` on the line of that index, which may be -1."""
    on_line = layout.line == layout.line_numbers[lines][:, None]
    inside = on_line & _within(x, layout.left, layout.right)
    within = np.where(inside, _from_middle(x, layout.left, layout.right), np.inf).argmin(axis=1)
    beside = np.where(on_line, outside(x, layout.left, layout.right), np.inf).argmin(axis=1)
    return np.where(lines < 0, -1, np.where(inside.any(axis=1), within, beside))


def outside(points: Floats, low: Floats, high: Floats) -> Floats:
    """How far each point lies outside each span: shape (points, spans)."""
    return np.maximum(np.maximum(low - points[:, None], points[:, None] - high), 0)


def _within(points: Floats, low: Floats, high: Floats) -> Bools:
    return (low <= points[:, None]) & (points[:, None] < high)


def _from_middle(points: Floats, low: Floats, high: Floats) -> Floats:
    return np.abs(points[:, None] - (low + high) / 2)
