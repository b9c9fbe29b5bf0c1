"""Figures of the self-organising maps: where the classes fall, and how features vary over them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from relgaze.data.arrays import Floats
from relgaze.models.exploration import Exploration
from relgaze.models.exploration.som import SelfOrganisingMap
from relgaze.report.explore.legend import WIDTH_IN, Styles, add_class_legend
from relgaze.report.figures import house_style, new_figure

_PLANES = 5
_PLANE_SD = 1.5
_LARGEST_RADIUS = 0.48


@house_style()
def draw_maps(found: Exploration, styles: Styles) -> Figure:
    """Draw each map with a pie of the classes on each unit, as large as its count of rows."""
    maps = _maps(found)
    counts = [som.counts(found.sample, found.sample_labels) for som in maps.values()]
    fullest = max(each.sum(axis=1).max() for each in counts)
    colours = [style.colour for style in styles.values()]
    figure = new_figure(WIDTH_IN * len(maps) / 2, 4.4)
    panels = figure.subplots(1, len(maps), squeeze=False)[0]
    for axes, (title, som), table in zip(panels, maps.items(), counts, strict=True):
        _hexagons(axes, som.grid).set_facecolor("#f1f3f6")
        wedges, fills = [], []
        for centre, own in zip(som.grid, table, strict=True):
            radius = _LARGEST_RADIUS * np.sqrt(own.sum() / fullest)
            turns = np.r_[0, own.cumsum()] / max(own.sum(), 1)
            for at in np.flatnonzero(own):
                n_corners = 2 + int(32 * own[at] / own.sum())
                arc = radius * _on_circle(np.linspace(turns[at], turns[at + 1], n_corners))
                wedges.append(centre + np.vstack([[0, 0], arc]))
                fills.append(colours[at])
        axes.add_collection(PolyCollection(wedges, facecolors=fills, linewidths=0))
        axes.set_title(title)
    add_class_legend(figure, styles)
    return figure


@house_style()
def draw_planes(found: Exploration) -> Figure:
    """Draw each unit's mean of the leading features, with a row of panels for each map."""
    maps, names = _maps(found), list(found.table)
    shown = found.ranking[:_PLANES]
    if not found.classes:
        varying = np.argsort(-found.plain_map.prototypes.std(axis=0))
        shown = [names[at] for at in varying[:_PLANES]]
    figure = new_figure(1 + (WIDTH_IN - 1) * len(shown) / _PLANES, 0.1 + 1.8 * len(maps))
    panels = figure.subplots(len(maps), len(shown), squeeze=False)
    for row, (title, som) in zip(panels, maps.items(), strict=True):
        means = som.means(found.sample)
        for axes, name in zip(row, shown, strict=True):
            cells = _hexagons(axes, som.grid)
            cells.set(array=means[:, names.index(name)], cmap="RdBu_r", rasterized=True)
            cells.set_clim(-_PLANE_SD, _PLANE_SD)
            axes.set_title(name, size=9)
        row[0].set_ylabel(title)
    figure.colorbar(cells, ax=panels, label="SD from the mean", shrink=0.8, pad=0.02, extend="both")
    return figure


def _maps(found: Exploration) -> dict[str, SelfOrganisingMap]:
    learning = {"Learning metric": found.supervised.learning_map} if found.supervised else {}
    return {"Plain map": found.plain_map, **learning}


def _hexagons(axes: Axes, grid: Floats) -> PolyCollection:
    corners = grid[:, None] + _on_circle(np.arange(6) / 6) / np.sqrt(3)
    cells = PolyCollection(list(corners), edgecolors="white", linewidths=0.8)
    axes.add_collection(cells)
    (left, bottom), (right, top) = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    return cells


def _on_circle(turns: Floats) -> Floats:
    """Return points on the unit circle, clockwise from the top: shape (turns, 2)."""
    return np.column_stack([np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)])
