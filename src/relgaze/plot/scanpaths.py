"""The scanpath over the text, before and after line correction."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import NDArray

from relgaze.data.arrays import Floats
from relgaze.data.wording import counted
from relgaze.errors import unknown_choice
from relgaze.plot import panels
from relgaze.plot.gaze import fixations_of, require, samples_of
from relgaze.plot.lettering import width_of, write
from relgaze.plot.words import corners, draw_words, fitting_width_in, is_noisy, word_boxes
from relgaze.report.colours import BLUE, GREEN, GREY, INK, SOFT, VERMILION
from relgaze.report.figures import house_style
from relgaze.report.scanpaths import Area
from relgaze.study.trial import Trial

_TITLES = {"recorded": "as recorded", "corrected": "after line correction"}
_LINE_COLOURS = (BLUE, VERMILION, GREEN)
# As shares of a page's width. The diameter is that of a fixation of `_TYPICAL_MS`.
_DIAMETER, _MARGIN, _KEY_FONT, _HIGHEST_ARC = 0.014, 0.02, 0.0155, 0.018
_TYPICAL_MS, _MANY_FIXATIONS = 200, 100
# Gaze further from the text than this share of its width would only shrink the text.
_REACH = 0.25
_PAIR_WIDTH_IN = 11.0


@house_style()
def scanpath(
    trial: Trial,
    ax: Axes | Sequence[Axes] | None = None,
    *,
    positions: str = "recorded",
    samples: bool | None = None,
) -> Figure:
    """Draw a trial's fixations and saccades over its text.

    A fixation's area is in proportion to its duration, and its colour alternates with the line that
    it was given. After correction, a saccade within a line is an arc: above the line if it goes to
    the right, and below if it goes to the left. A document that scrolled is drawn whole.

    Args:
        trial: the trial, from `Study.trial`.
        ax: the axes to draw on, or two of them for "both". By default a new figure is made.
        positions: "recorded", "corrected" for the places after line correction and any corrections
            by hand, or "both" for a panel of each.
        samples: whether to draw the gaze samples under the recorded fixations. By default they are
            drawn if the gaze is too noisy for words.

    Returns:
        The figure. Its axes are in the pixels of the word boxes.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> figure = relgaze.plot.scanpath(trial, positions="both")
        >>> figure.savefig("scanpath.pdf")
    """
    panels.check_trial(trial)
    require(trial, "y", "positions")
    if positions not in (choices := [*_TITLES, "both"]):
        raise unknown_choice("choice of `positions`", positions, choices)
    shown = list(_TITLES) if positions == "both" else [positions]
    words, fixations = word_boxes(trial), fixations_of(trial)
    gaze = np.empty((0, 2))
    if is_noisy(trial) if samples is None else samples:
        gaze = samples_of(trial)[["x", "y"]].dropna().to_numpy()
    points = np.vstack([gaze, *(_places(fixations, each) for each in shown)])
    left, top, right, bottom = area = _area(trial, words, points)
    width_in = fitting_width_in(words, right - left)
    page_px = (right - left) * panels.WIDTH_IN / width_in
    key_height = 3 * _KEY_FONT * page_px * bool(len(fixations))
    all_axes = panels.given_axes(ax, [len(shown)]) or _new_axes(
        width_in, (bottom + key_height - top) / (right - left), len(shown)
    )
    for axes, own in zip(all_axes, shown, strict=True):
        draw_words(axes, words)
        if own == "recorded" and len(gaze):
            axes.scatter(gaze[:, 0], gaze[:, 1], 3, color=GREY, alpha=0.6, lw=0, label="samples")
        if len(fixations):
            _draw_path(axes, fixations, own, page_px)
            _draw_key(axes, fixations, own, area, page_px)
        panels.show_area(axes, left, top, right, bottom + key_height)
        title = f"{panels.title_of(trial)}, {_TITLES[own]}"
        panels.caption(axes, title, _notes(trial, fixations, own, area))
    return panels.finish(all_axes)


def _new_axes(width_in: float, height_to_width: float, count: int) -> list[Axes]:
    if count == 2 and height_to_width > 0.5:
        return panels.new_axes(_PAIR_WIDTH_IN, _PAIR_WIDTH_IN / 2 * height_to_width + 0.5, 1, 2)
    return panels.new_axes(width_in, count * (width_in * height_to_width + 0.4), count)


def _places(fixations: pd.DataFrame, positions: str) -> Floats:
    """Return x and y: shape (fixations, 2). One that got no line stays where it was recorded."""
    recorded = fixations[["x", "y"]].to_numpy()
    if positions == "recorded":
        return recorded
    corrected = fixations[["corrected_x", "corrected_y"]].to_numpy()
    return np.where(np.isnan(corrected).any(axis=1, keepdims=True), recorded, corrected)


def _area(trial: Trial, words: pd.DataFrame, points: Floats) -> Area:
    """Return the edges of the text and the gaze near it, or without text of the screen and gaze."""
    held: Floats
    if len(words):
        held = corners(words).reshape(-1, 2)
        reach = _REACH * np.ptp(held[:, 0])
        (left, top), (right, bottom) = held.min(axis=0) - reach, held.max(axis=0) + reach
        points = points[_is_inside(points, (left, top, right, bottom))]
    elif trial.screen.size_px or not len(points):
        held = np.array([(0, 0), trial.screen.size_px or (400, 100)], float)
    else:
        held = points
    held = np.vstack([held, points])
    start, end = held.min(axis=0), held.max(axis=0)
    margin = _MARGIN * max(end[0] - start[0], 500)
    return start[0] - margin, start[1] - margin, end[0] + margin, end[1] + margin


def _is_inside(points: Floats, area: Area) -> NDArray[np.bool_]:
    return np.asarray(((points >= area[:2]) & (points <= area[2:])).all(axis=1))


def _is_discarded(fixations: pd.DataFrame, positions: str) -> NDArray[np.bool_]:
    lacks_line = fixations["corrected_y"].isna().to_numpy()
    return lacks_line & (positions == "corrected" and not lacks_line.all())


def _draw_path(axes: Axes, fixations: pd.DataFrame, positions: str, page_px: float) -> None:
    points, is_discarded = _places(fixations, positions), _is_discarded(fixations, positions)
    if is_discarded.any():
        _mark(axes, points[is_discarded], "x", "discarded")
    points, kept = points[~is_discarded], fixations[~is_discarded]
    lines = kept["line"].to_numpy()
    no_line = BLUE if np.isnan(lines).all() else SOFT
    colours = np.array(
        [no_line if np.isnan(n) else _LINE_COLOURS[int(n - 1) % len(_LINE_COLOURS)] for n in lines]
    )
    is_within = (lines[1:] == lines[:-1]) | np.isnan(lines).all()
    # Saccades between lines would hide a long trial's text, and are a short one's main feature.
    faint = 0.3 if len(points) > _MANY_FIXATIONS else 0.65
    saccades = LineCollection(
        list(_saccades(points, _HIGHEST_ARC * page_px * (positions == "corrected"))),
        colors=[
            to_rgba_array(colour, 0.7)[0] if within else to_rgba_array(SOFT, faint)[0]
            for colour, within in zip(colours[1:], is_within, strict=True)
        ],
        linewidths=0.5,
        label="saccades",
    )
    axes.add_collection(saccades)
    durations_ms = kept["duration_ms"].to_numpy()
    _draw_discs(axes, points, durations_ms, colours, _diameter(fixations, page_px)).set_label(
        "fixations"
    )
    _mark(axes, points[:1], ">", "first")
    _mark(axes, points[-1:], "s", "last")


def _saccades(points: Floats, highest_arc: float) -> Iterator[Floats]:
    """Yield the vertices of each saccade. Level ones are arcs, or they would hide each other."""
    along = np.linspace(0, 1, 13)[:, None]
    for start, end in pairwise(points):
        if highest_arc and start[1] == end[1]:
            rise = highest_arc * np.tanh((end[0] - start[0]) / (2 * highest_arc))
            yield start + along * (end - start) - 4 * along * (1 - along) * [0, rise]
        else:
            yield np.array([start, end])


def _diameter(fixations: pd.DataFrame, page_px: float) -> float:
    """Return the pixels across a typical fixation's disc, which is larger where there are few."""
    return _DIAMETER * page_px * (1 if len(fixations) > _MANY_FIXATIONS else 1.3)


def _draw_discs(
    axes: Axes, points: Floats, durations_ms: Floats, colours: Any, diameter: float
) -> EllipseCollection:
    diameters = diameter * np.sqrt(durations_ms.clip(1) / _TYPICAL_MS)
    discs = EllipseCollection(
        diameters,
        diameters,
        np.zeros(len(points)),
        units="xy",
        offsets=points,
        offset_transform=axes.transData,
        facecolors=to_rgba_array(colours, 0.28),
        edgecolors=to_rgba_array(colours, 0.85),
        linewidths=0.5,
        zorder=3,
    )
    axes.add_collection(discs)
    return discs


def _mark(axes: Axes, points: Floats, marker: str, label: str = "_key") -> None:
    edge = {"mec": SOFT, "mew": 0.9} if marker == "x" else {"mec": "white", "mew": 0.5}
    style: dict[str, Any] = {"ms": 5.5 if marker == ">" else 4, "mfc": INK, "zorder": 6, **edge}
    axes.plot(*points.T, linestyle="none", marker=marker, label=label, **style)


def _draw_key(
    axes: Axes, fixations: pd.DataFrame, positions: str, area: Area, page_px: float
) -> None:
    """Explain the marks in a strip below the area. A legend's discs could not keep to scale."""
    size, diameter = _KEY_FONT * page_px, _diameter(fixations, page_px)
    x, y = area[0] + _MARGIN * page_px + size / 2, area[3] + 1.5 * size
    entries: dict[str, int | str] = {"100 ms": 100, "400 ms": 400, "first": ">", "last": "s"}
    if _is_discarded(fixations, positions).any():
        entries["discarded"] = "x"
    for text, mark in entries.items():
        if isinstance(mark, str):
            _mark(axes, np.array([[x, y]]), mark)
        else:
            _draw_discs(axes, np.array([[x, y]]), np.array([mark], float), SOFT, diameter)
        write(axes, x + 1.1 * size, y, text, size, color=SOFT, clip_on=True)
        x += (width_of(text) + 3) * size
    if fixations["line"].nunique() > 1:
        write(axes, x - size, y, "Colour: the assigned line", size, color=SOFT, clip_on=True)


def _notes(trial: Trial, fixations: pd.DataFrame, positions: str, area: Area) -> Iterator[str]:
    if fixations.empty:
        yield "This trial has no fixations."
    elif positions == "corrected" and fixations["corrected_y"].isna().all():
        yield "No fixation has a line, so all are drawn as recorded."
    if outside := int((~_is_inside(_places(fixations, positions), area)).sum()):
        yield f"Outside the picture: {counted(outside, 'fixation')}."
    if is_noisy(trial):
        yield "The gaze is too noisy for words, so its fixations and lines are unreliable."
