"""Gaze against time, with the fixations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from relgaze.data.scrolling import SCROLL
from relgaze.plot import panels
from relgaze.plot.gaze import fixations_of, require, samples_of
from relgaze.plot.words import word_boxes
from relgaze.report.colours import BLUE, GREY, RULE, SOFT, VERMILION
from relgaze.report.figures import house_style
from relgaze.study.trial import Trial

_MOST_LINE_NUMBERS, _MOST_LINES_RULED = 13, 40


@house_style()
def timeline(trial: Trial, ax: Axes | Sequence[Axes] | None = None) -> Figure:
    """Draw a trial's horizontal and vertical gaze against time, with a bar for each fixation.

    A gap in the thin line is lost data. Without samples, that line joins the fixations. In a
    document that scrolled, y is measured from the document's top.

    Args:
        trial: the trial, from `Study.trial`.
        ax: two axes, for x and for y, or one that takes both. By default a new figure is made.

    Returns:
        The figure. Its axes are in pixels, and in seconds from the trial's first gaze.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> figure = relgaze.plot.timeline(trial)
        >>> limits = figure.axes[0].set_xlim(0, 3)
        >>> figure.savefig("first-seconds.png", dpi=300)
    """
    panels.check_trial(trial)
    require(trial, "start_ms", "times")
    require(trial, "y", "positions")
    if not (all_axes := panels.given_axes(ax, [1, 2])):
        all_axes = panels.new_axes(panels.WIDTH_IN, 4.4, rows=2)
        all_axes[0].sharex(all_axes[1])
        all_axes[0].tick_params(labelbottom=False)
    upper, lower = all_axes[0], all_axes[-1]
    fixations, samples = fixations_of(trial), samples_of(trial)
    origin_ms = min([*samples["time_ms"].nsmallest(1), *fixations["start_ms"][:1]], default=0)
    spans_s = (fixations[["start_ms", "end_ms"]].to_numpy() - origin_ms) / 1000
    starts_s, ends_s = spans_s.T
    for axes, name in (upper, "x"), (lower, "y"):
        if len(samples):
            trace, kind = ((samples["time_ms"] - origin_ms) / 1000, samples[name]), "samples"
        else:
            trace, kind = (spans_s.ravel(), fixations[name].repeat(2)), "saccades"
        axes.plot(*trace, color=GREY, linewidth=0.5, label=kind if name == "x" else f"_{kind}")
        colour = VERMILION if upper is lower and name == "y" else BLUE
        bars = axes.hlines(fixations[name], starts_s, ends_s, colour, linewidth=2.2, zorder=3)
        bars.set_label(f"fixations, {name}" if upper is lower else "fixations")
        axes.margins(x=0.005)
        axes.set_ylabel(f"{name} (px)")

    is_scrolled = SCROLL in trial.fixations and trial.fixations[SCROLL].notna().any()
    down = "y in the document" if is_scrolled else "y"
    if upper is lower:
        lower.set_ylabel(f"x and {down} (px)")
        _limit(lower, fixations[["x", "y"]], samples[["x", "y"]])
    else:
        lower.set_ylabel(f"{down} (px)")
        _limit(upper, fixations[["x"]], samples[["x"]])
        _limit(lower, fixations[["y"]], samples[["y"]])
        lower.yaxis.set_inverted(True)
        _rule_lines(lower, word_boxes(trial))
    lower.set_xlabel("Time (s)")
    lacking = ": no fixations" if fixations.empty else ""
    panels.caption(upper, panels.title_of(trial) + lacking, gap_pt=18)
    upper.legend(loc=(0, 1), ncols=3, fontsize=8, borderpad=0.2, handlelength=1.2)
    return panels.finish(all_axes)


def _limit(axes: Axes, fixations: pd.DataFrame, samples: pd.DataFrame) -> None:
    """Show all fixations and nearly all samples. Those of a blink can lie far off the screen."""
    shown, seen = fixations.to_numpy().ravel(), samples.dropna().to_numpy()
    if seen.size:
        shown = np.append(shown, np.quantile(seen, [0.02, 0.98], axis=0))
    if shown.size:
        margin = max(0.08 * np.ptp(shown), 20)
        axes.set_ylim(shown.min() - margin, shown.max() + margin)


def _rule_lines(axes: Axes, words: pd.DataFrame) -> None:
    """Mark the middles of the text's lines, and number them on the right."""
    middles = ((words["top"] + words["bottom"]) / 2).groupby(words["line"]).median()
    middles = middles[middles.between(*sorted(axes.get_ylim()))]
    if middles.empty:
        return
    numbered = middles.iloc[:: -(-len(middles) // _MOST_LINE_NUMBERS)]
    for middle in middles if len(middles) <= _MOST_LINES_RULED else numbered:
        axes.axhline(middle, color=RULE, linewidth=0.5, zorder=0)
    numbers = axes.secondary_yaxis("right")
    numbers.set_ticks(numbered.to_numpy(), [f"{line:.0f}" for line in numbered.index])
    numbers.tick_params(length=0, labelsize=7, labelcolor=SOFT)
    numbers.spines["right"].set_visible(False)
    numbers.set_ylabel("Line")
