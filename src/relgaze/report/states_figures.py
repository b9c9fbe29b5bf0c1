"""The figures of the page of states, from the tables of `relgaze states`."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from relgaze.report import colours
from relgaze.report.figures import house_style, new_figure

_NAMED = {"scanning": colours.ORANGE, "reading": colours.BLUE, "deciding": colours.PURPLE}
_OTHERS = (
    colours.GREEN,
    colours.VERMILION,
    colours.SKY,
    "#000000",
    "#b5a800",
    "#5b3a94",
    "#7a4a1d",
)
_MORE = ("#00565c", "#8f1d4b", *_NAMED.values())
_PANELS_ACROSS, _LONGEST_TITLE = 4, 32


class StateStyle(NamedTuple):
    """What a state is called, and its colour."""

    label: str
    colour: str


Styles = Mapping[int, StateStyle]


def state_styles(states: pd.DataFrame) -> dict[int, StateStyle]:
    """Return each state's style by its number. A name keeps its colour, unless two share it."""
    named, others = dict(_NAMED), iter((*_OTHERS, *_MORE))
    return {
        number: StateStyle(f"{number} {name}", named.pop(name, "") or next(others))
        for number, name in zip(states["state"], states["name"].fillna("unnamed"), strict=True)
    }


@house_style()
def draw_distributions(fixations: pd.DataFrame, styles: Styles) -> Figure:
    """Draw the durations and saccade lengths in each state, weighted by the posterior."""
    figure = new_figure(11, 3)
    features = {"fixation_ms": "Fixation duration, ms", "saccade_words": "Saccade length, words"}
    for axes, (name, label) in zip(figure.subplots(1, 2), features.items(), strict=True):
        rows = fixations[fixations[name] > 0].sort_values(name)
        axes.set(xlabel=label, ylabel="Share at or below", ylim=(0, 1))
        if rows.empty:
            continue
        low, high = rows[name].quantile([0.005, 0.995])
        grid = np.geomspace(0.9 * low, 1.1 * high, 200)
        for number, style in styles.items():
            below = np.append(0, rows[f"p_{number}"].cumsum())
            shares = below[np.searchsorted(rows[name], grid, "right")] / (below[-1] or 1)
            axes.plot(grid, shares, color=style.colour, label=style.label)
        axes.set_xscale("log")
        ticks = np.outer(10.0 ** np.arange(-3, 6), [1, 2, 5]).ravel()
        axes.set_xticks(ticks[(ticks >= grid[0]) & (ticks <= grid[-1])])
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
    _legend(figure, figure.axes[0])
    return figure


@house_style()
def draw_occupancy(occupancy: pd.DataFrame, styles: Styles) -> Figure:
    """Draw the states' shares over a trial: in all trials, and then in each condition."""
    # By number, since pandas 2 cannot list a group whose key is missing.
    numbers, conditions = pd.factorize(occupancy["condition"], use_na_sentinel=False)
    panels = [(name, occupancy[numbers == at]) for at, name in enumerate(conditions)]
    across = min(len(panels), _PANELS_ACROSS)
    down = ceil(len(panels) / across)
    figure = new_figure(11 if across > 1 else 7, 2.9 * down)
    for at, (condition, rows) in enumerate(panels):
        axes = figure.add_subplot(down, across, at + 1)
        shares = rows.pivot(index="part", columns="state", values="share")
        below, width = np.zeros(len(shares)), 1 / len(shares)
        for number, style in styles.items():
            middles = (shares.index - 0.5) * width
            axes.bar(
                middles, shares[number], 0.94 * width, below, color=style.colour, label=style.label
            )
            below = below + shares[number].to_numpy()
        title = "All trials" if pd.isna(condition) else str(condition)
        axes.set_title(title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE] + "…")
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Course of the trial")
        axes.set_xticks([0, 0.5, 1], ["start", "middle", "end"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _legend(figure, figure.axes[0])
    return figure


@house_style()
def draw_selection(selection: pd.DataFrame, least_gain: float, unit: str) -> Figure:
    """Draw the held-out likelihood by the number of states, and what each further state gains."""
    figure = new_figure(11, 2.9)
    level, gain = figure.subplots(1, 2, sharex=True)
    numbers, chosen = selection["n_states"], selection[selection["chosen"]]
    level.plot(numbers, selection["log_likelihood"], "o-", color=colours.SOFT)
    level.plot(chosen["n_states"], chosen["log_likelihood"], "o", ms=13, mfc="none", mew=2)
    level.legend(level.lines[1:], ["chosen"], loc="lower right")
    level.set(title=f"Held-out log likelihood a {unit}", xlabel="States")
    gain.vlines(numbers, selection["gain_low"], selection["gain_high"], color=colours.SOFT)
    gain.plot(numbers, selection["gain"], "o", color=colours.SOFT)
    gain.axhline(least_gain, ls="--", lw=1, label=f"the price of a state, {least_gain}")
    gain.axhline(0, lw=0.8, color=colours.RULE)
    gain.set(title="Gain over one state fewer, with its 95% interval", xlabel="States")
    gain.xaxis.set_major_locator(MaxNLocator(integer=True))
    gain.legend(loc="upper right")
    return figure


def _legend(figure: Figure, axes: Axes) -> None:
    if (entries := axes.get_legend_handles_labels())[0]:
        figure.legend(*entries, loc="outside right upper")
