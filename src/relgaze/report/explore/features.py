"""Figures of the features themselves: their ranking, distributions and correlations."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from relgaze.data.arrays import Floats
from relgaze.models.exploration.features import STRONG_CORRELATION, compress
from relgaze.models.exploration.survey import Exploration, Supervised
from relgaze.report.colours import BLUE, GREY, INK, SOFT
from relgaze.report.explore.legend import WIDTH_IN, Styles, add_class_legend
from relgaze.report.figures import house_style, new_figure

_COLUMNS = 5
_MOST_BINS = 18
_SPIKE = 2.2
_TAIL = 0.005


@house_style()
def draw_ranking(found: Exploration, supervised: Supervised) -> Figure:
    """Draw the features' ranks, with a row for each feature and a panel for each measure."""
    names, held_out = found.ranking, supervised.held_out
    places = np.arange(len(names))
    figure = new_figure(WIDTH_IN, 0.9 + 0.21 * len(names))
    panels = figure.subplots(1, 3 if held_out else 2, sharey=True)
    if held_out:
        value, low, high = held_out.importance.loc[names].to_numpy().T
        colours = [BLUE if bound > 0 else GREY for bound in low]
        panels[0].axvline(0, color=GREY, linewidth=0.8)
        panels[0].hlines(places, low, high, colours)
        panels[0].scatter(value, places, 22, colours, zorder=3)
        panels[0].set(title="Held-out importance", xlabel="Rise in log loss when shuffled, bits")
    ard, alone = panels[-2:]
    ard.barh(places, supervised.ard[names], 0.6, color=BLUE)
    for place in places[supervised.ard[names] == 0]:
        ard.annotate("off", (0, place), (3, -3), textcoords="offset points", color=SOFT, size=8)
    ard.set(title="Automatic relevance determination", xlabel="Prior SD of the weights, log odds")
    alone.barh(places, 100 * found.separation[names], 0.6, color=BLUE)
    alone.set(title="Each feature alone", xlabel="Variance of its ranks between classes, %")
    for axes in ard, alone:
        axes.set_xlim(left=0)
    letters = {name: chr(65 + at) for at, group in enumerate(found.correlated) for name in group}
    labels = [f"{name} [{letters[name]}]" if name in letters else name for name in names]
    panels[0].set_yticks(places, labels, color=INK)
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    for axes in panels:
        axes.grid(axis="y", linewidth=0.5)
        axes.tick_params(axis="y", length=0)
    return figure


@house_style()
def draw_distributions(found: Exploration, styles: Styles) -> Figure:
    """Draw a histogram of each feature for each class."""
    table = found.table[found.labels.notna()] if found.classes else found.table
    labels = found.labels[table.index]
    members = [(labels == name).to_numpy() for name in found.classes] or [np.ones(len(table), bool)]
    n_rows = -(-table.shape[1] // _COLUMNS)
    height_in = 0.35 + 1.55 * n_rows
    figure = new_figure(WIDTH_IN, height_in)
    grid = figure.add_gridspec(n_rows, _COLUMNS, hspace=0.12, wspace=0.06)
    for at, name in enumerate(table):
        axes, knee = figure.add_subplot(grid[at]), found.knees[name]
        values = compress(table[name].to_numpy(float), knee)
        _histograms(axes, [values[own & ~np.isnan(values)] for own in members], styles)
        axes.set_title(name if np.isnan(knee) else f"{name} *", size=9)
        _tick_in_own_units(axes, knee)
    add_class_legend(figure, styles)
    return figure


def _histograms(axes: Axes, samples: list[Floats], styles: Styles) -> None:
    edges = _edges(np.concatenate(samples))
    drawn = [(own, style) for own, style in zip(samples, styles.values(), strict=True) if len(own)]
    shares = np.array(
        [np.histogram(own.clip(edges[0], edges[-1]), edges)[0] / len(own) for own, _ in drawn]
    )
    for heights, (own, style) in zip(shares, drawn, strict=True):
        axes.stairs(heights, edges, fill=True, color=style.colour, alpha=0.1)
        axes.stairs(heights, edges, color=style.colour, linewidth=1.3)
        median = np.clip(np.median(own), edges[0], edges[-1])
        axes.plot(median, 0, style.marker, color=style.colour, clip_on=False, ms=5)
    axes.set(yticks=[], xlim=edges[[0, -1]], ylim=(0, 1.05 * shares.max()))
    axes.spines["left"].set_visible(False)
    # Most sentences have no regression, and that one bar would flatten all the others.
    tallest = shares.max(axis=0).argmax()
    others = np.delete(shares, tallest, axis=1).max(axis=0)
    if np.count_nonzero(others) > 2 and shares.max() > _SPIKE * others.max():
        axes.set_ylim(0, _SPIKE * others.max())
        side, align = (1, "left") if tallest < len(others) / 2 else (-1, "right")
        for at, (share, (_, style)) in enumerate(zip(shares[:, tallest], drawn, strict=True)):
            corner = edges[tallest + (side > 0)], axes.get_ylim()[1]
            label = axes.annotate(
                f"{share:.0%}", corner, (4 * side, -8 - 9 * at), textcoords="offset points"
            )
            label.set(color=style.colour, ha=align, size=8, weight="bold", in_layout=False)


def _edges(values: Floats) -> Floats:
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
    if low == high:
        low, high = values.min(), values.max()
    n_bins = int(np.clip(np.sqrt(len(values)) / 1.5, 4, _MOST_BINS))
    return np.linspace(low, high, n_bins + 1)


def _tick_in_own_units(axes: Axes, knee: float) -> None:
    axes.tick_params(labelsize=8)
    if np.isnan(knee):
        axes.xaxis.set_major_locator(MaxNLocator(4))
        return
    low, high = axes.get_xlim()
    # The roundest numbers come first, and each keeps its distance from those already placed.
    powers = 10.0 ** (np.floor(np.log10(knee)) + np.arange(8))
    rounds = np.outer([1, -1, 3, -3, 2, -2, 5, -5], powers[::-1])
    ticks: dict[float, str] = {}
    for value in [0, *rounds.ravel()]:
        place = float(compress(value, knee))
        if low - 1e-9 <= place <= high and all(abs(place - at) > (high - low) / 6 for at in ticks):
            ticks[place] = f"{value:g}".replace("-", "−")
    axes.set_xticks(list(ticks), list(ticks.values()))


@house_style()
def draw_correlations(found: Exploration) -> Figure:
    """Draw the matrix of correlations, with each group of correlated features framed."""
    matrix: pd.DataFrame = found.correlations
    names, values = list(matrix), matrix.to_numpy()
    side_in = min(3 + 0.25 * len(names), WIDTH_IN - 1)
    figure = new_figure(side_in + 1, side_in)
    axes = figure.subplots()
    image = axes.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    axes.set_facecolor(GREY)
    for row, column in np.argwhere(np.tril(np.abs(values) >= STRONG_CORRELATION, -1)):
        text = f"{values[row, column]:.2f}".replace("0.", ".").replace("1.00", "1")
        axes.text(column, row, text, color="white", size=6.5, ha="center", va="center")
    for group in found.correlated:
        corner = min(map(names.index, group)) - 0.5
        size = len(group)
        axes.add_patch(Rectangle((corner, corner), size, size, fill=False, lw=1.5, clip_on=False))
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(length=0, labelsize=8.5, labelcolor=INK)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(image, shrink=0.5, ticks=[-1, -0.5, 0, 0.5, 1])
    bar.set_label("Spearman's correlation")
    return figure
