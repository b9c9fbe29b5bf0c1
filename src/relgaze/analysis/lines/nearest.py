"""Lines and words by distance alone. What is found is an index into a layout, or -1."""

from collections.abc import Iterator

import numpy as np

from relgaze.analysis.lines.layout import Layout
from relgaze.data.arrays import Bools, Floats, Ints

# Lines whose distances differ by less than this many pixels are equally near.
_TIE = 1e-6
# At most about this many pairs of a point and a candidate are held at once.
_PAIRS = 2**18


def containing_word(x: Floats, y: Floats, layout: Layout) -> Ints:
    """Find the word whose box holds each point. Of several, the one whose middle is nearest wins.

    A box owns its left and top edges and not the other two, as in Data Viewer.
    """
    downward = np.argsort(layout.top)
    first = np.searchsorted(np.maximum.accumulate(layout.bottom[downward]), y, side="right")
    stop = np.searchsorted(layout.top[downward], y, side="right")
    found = np.empty(len(x), np.int64)
    for rows, words in _candidates(downward, first, stop):
        across = x[rows], layout.left[words], layout.right[words]
        down = y[rows], layout.top[words], layout.bottom[words]
        inside = _within(*across) & _within(*down)
        distance = np.where(inside, _from_middle(*across) ** 2 + _from_middle(*down) ** 2, np.inf)
        found[rows] = np.where(inside.any(axis=1), _least(distance, words), -1)
    return found


def nearest_line(x: Floats, y: Floats, layout: Layout) -> Ints:
    """Find the line whose middle is nearest in height, and of lines side by side the nearest."""
    downward = np.argsort(layout.line_y)
    line_y = layout.line_y[downward]
    below = np.searchsorted(line_y, y)
    first = np.searchsorted(line_y, line_y.take(below - 1, mode="clip") - 2 * _TIE)
    stop = np.searchsorted(line_y, line_y.take(below, mode="clip") + 2 * _TIE, side="right")
    found = np.empty(len(x), np.int64)
    for rows, lines in _candidates(downward, first, stop):
        down = np.abs(y[rows, None] - layout.line_y[lines])
        tied = down <= down.min(axis=1, keepdims=True) + _TIE
        across = outside(x[rows], layout.line_left[lines], layout.line_right[lines])
        # Halfway between two lines belongs to the lower, like the edge that their boxes share.
        found[rows] = _least(np.where(tied, across, np.inf)[:, ::-1], lines[:, ::-1])
    return found


def nearest_word(x: Floats, lines: Ints, layout: Layout) -> Ints:
    """Find the word nearest to each `x` on the line of that index, which may be -1."""
    first, stop = layout.line_starts, np.append(layout.line_starts[1:], len(layout.word))
    found = np.empty(len(x), np.int64)
    for rows, words in _candidates(np.arange(len(layout.word)), first[lines], stop[lines]):
        spans = x[rows], layout.left[words], layout.right[words]
        inside = _within(*spans)
        within = np.where(inside, _from_middle(*spans), np.inf)
        distance = np.where(inside.any(axis=1, keepdims=True), within, outside(*spans))
        found[rows] = _least(distance, words)
    return np.where(lines < 0, -1, found)


def is_near_a_line(x: Floats, y: Floats, layout: Layout, across: float, down: float) -> Bools:
    """Tell which points are within `across` pixels of a line's span and `down` of its middle."""
    downward = np.argsort(layout.line_y)
    first, stop = np.searchsorted(layout.line_y[downward], [y - down - _TIE, y + down + _TIE])
    is_near = np.empty(len(x), bool)
    for rows, lines in _candidates(downward, first, stop):
        along = outside(x[rows], layout.line_left[lines], layout.line_right[lines]) <= across
        is_near[rows] = (along & (np.abs(y[rows, None] - layout.line_y[lines]) <= down)).any(axis=1)
    return is_near


def outside(points: Floats, low: Floats, high: Floats) -> Floats:
    """Return how far each point lies outside each of its spans, with shape (points, spans)."""
    return np.maximum(np.maximum(low - points[:, None], points[:, None] - high), 0)


def _candidates(order: Ints, first: Ints, stop: Ints) -> Iterator[tuple[slice, Ints]]:
    """Yield blocks of points, with each point's `order[first:stop]` as a sorted row.

    A short row is filled by repeats. An empty one gets any index, which the caller must refuse.
    """
    width = int((stop - first).max(initial=1))
    step = _PAIRS // width + 1
    for start in range(0, len(first), step):
        rows = slice(start, start + step)
        places = np.minimum(first[rows, None] + np.arange(width), stop[rows, None] - 1)
        yield rows, np.sort(order[places], axis=1)


def _least(distance: Floats, candidates: Ints) -> Ints:
    return candidates[np.arange(len(candidates)), distance.argmin(axis=1)]


def _within(points: Floats, low: Floats, high: Floats) -> Bools:
    return (low <= points[:, None]) & (points[:, None] < high)


def _from_middle(points: Floats, low: Floats, high: Floats) -> Floats:
    return np.abs(points[:, None] - (low + high) / 2)
