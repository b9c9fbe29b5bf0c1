"""The figure of a projection: the rows on its axes, and what each axis is made of."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from relgaze.data.arrays import Floats, Ints
from relgaze.models.exploration import Exploration
from relgaze.models.exploration.projections import Projection
from relgaze.report.colours import BLUE, GREY, INK, SKY
from relgaze.report.explore.legend import WIDTH_IN, Styles, add_class_legend
from relgaze.report.figures import house_style, new_figure

_MOST_POINTS = 3000
_MOST_FEATURES = 8
# In standard deviations: the ellipse that holds half of a normal distribution.
_HALF_RADIUS = np.sqrt(2 * np.log(2))


@house_style()
def draw_projection(found: Exploration, projection: Projection, styles: Styles) -> Figure:
    """Draw the rows in a projection, its loadings and, for principal components, their variance."""
    is_principal = projection is found.components
    noun, whole = ("Component", "variance") if is_principal else ("Direction", "class separation")
    n_axes = projection.scores.shape[1]
    titles = [f"{noun} {at + 1}: {projection.shares[at]:.0%} of {whole}" for at in range(n_axes)]
    figure = new_figure(WIDTH_IN, 5.2 if n_axes == 2 else 3.4)
    grid = figure.add_gridspec(
        n_axes, 2 + is_principal, width_ratios=[2.3, 1, 0.8][: 2 + is_principal]
    )
    axes = figure.add_subplot(grid[:, 0])
    (_scatter if n_axes == 2 else _histogram)(axes, projection.scores, found.sample_labels, styles)
    axes.set(xlabel=titles[0], ylabel=titles[1] if n_axes == 2 else "Share of the class")
    for at in range(n_axes):
        axes = figure.add_subplot(grid[at, 1], title=f"{noun} {at + 1}", xlim=(-1.05, 1.05))
        loadings, weights = projection.loadings[:, at], projection.weights[:, at]
        shown = np.argsort(-np.maximum(np.abs(loadings), np.abs(weights)))[:_MOST_FEATURES][::-1]
        axes.barh(found.table.columns[shown], loadings[shown], 0.6, color=SKY)
        if not is_principal:
            axes.plot(weights[shown], range(len(shown)), "D", color=INK, ms=4)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.tick_params(axis="y", length=0, labelcolor=INK)
        axes.spines["left"].set_visible(False)
    axes.set_xlabel("Correlation" if is_principal else "Correlation (bar) and weight (diamond)")
    if is_principal:
        axes = figure.add_subplot(grid[:, 2], title="Variance held, %", xlabel="Components")
        held = 100 * projection.shares.cumsum()
        axes.plot(np.arange(len(held)) + 1, held, ".-", color=BLUE, clip_on=False)
        axes.set_ylim(0, 100)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid()
    add_class_legend(figure, styles)
    return figure


def _scatter(axes: Axes, scores: Floats, labels: Ints, styles: Styles) -> None:
    is_shown = np.random.default_rng(0).permutation(len(scores)) < _MOST_POINTS
    size, alpha = (9, 0.45) if len(scores) > 500 else (22, 0.7)
    for at, (colour, marker) in enumerate(styles.values()):
        x, y = scores[is_shown & (labels == at)].T
        axes.scatter(x, y, size, colour, marker=marker, alpha=alpha, lw=0, rasterized=True)
        own = scores[labels == at]
        variances, directions = np.linalg.eigh(np.cov(own.T))
        width, height = 2 * _HALF_RADIUS * np.sqrt(variances.clip(0))
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        centre = own.mean(axis=0)
        for edge, line_width in ("white", 4), (colour, 2):
            outline = Ellipse(centre, width, height, angle=angle, fill=False, zorder=3)
            outline.set(edgecolor=edge, linewidth=line_width)
            axes.add_patch(outline)
        axes.plot(*centre, marker, color=colour, ms=9, markeredgecolor=INK, zorder=4)


def _histogram(axes: Axes, scores: Floats, labels: Ints, styles: Styles) -> None:
    edges = np.histogram_bin_edges(scores, int(np.clip(np.sqrt(len(scores)), 4, 40)))
    for at, style in enumerate(styles.values()):
        counts = np.histogram(scores[labels == at], edges)[0]
        axes.stairs(counts / counts.sum(), edges, fill=True, color=style.colour, alpha=0.13)
        axes.stairs(counts / counts.sum(), edges, color=style.colour, linewidth=1.5)
