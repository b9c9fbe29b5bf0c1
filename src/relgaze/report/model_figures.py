"""The figures of an evaluation, which is as `evaluate --json` gives it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from relgaze.models.evaluation.headings import BY_READERS, OVER_SENTENCES, Shown, headings
from relgaze.report.colours import BLUE, GREY, INK, SOFT, ClassStyle, class_styles
from relgaze.report.contents import TaskModels
from relgaze.report.figures import house_style, new_figure

Evaluation = Mapping[str, Any]

FIGURES = ("comparison", "confusion", "calibration", "training", "consensus")
FEWEST_IN_A_BIN = 5

_DASHES = ("-", "--", ":", "-.")
# A range of this ratio has at least two ticks on a log axis.
_WIDEST_LINEAR = 100


def model_figures(models: TaskModels, scale: Sequence[str] = ()) -> dict[str, Figure]:
    """Draw those of `FIGURES` that the results allow, each marked if the gaze is simulated."""
    if not (evaluation := models.evaluation) or not (shown := models.shown):
        return {}
    styles = class_styles(evaluation["classes"], scale)
    with house_style():
        figures = {
            "comparison": _comparison(evaluation, shown),
            "confusion": _confusion(evaluation, shown, list(styles)),
            "calibration": _calibration(evaluation, shown, styles),
        }
        if curves := dict(_objectives(evaluation)):
            figures["training"] = _training(curves)
        if evaluation.get("consensus"):
            figures["consensus"] = _consensus(evaluation)
        if models.simulated:
            for figure in figures.values():
                figure.supxlabel("Simulated gaze", x=0.99, ha="right", fontsize=7.5, color=SOFT)
    return figures


def scores_of(evaluation: Evaluation, wanted: Sequence[str] = OVER_SENTENCES) -> dict[str, Shown]:
    """Return how to show those of the `wanted` scores that the evaluation's models have."""
    return headings(wanted, next(iter(evaluation["models"].values())), evaluation["classes"])


def _title(name: str, score: Shown) -> str:
    return score.heading + " (lower is better)" * (name == "perplexity")


def _consensus(evaluation: Evaluation) -> Figure:
    points = evaluation["consensus"]["by_readers"]
    scores = headings(BY_READERS, points[0], evaluation["classes"])
    readers = [point["readers"] for point in points]
    figure = new_figure(12, 2.9)
    for axes, (name, score) in zip(figure.subplots(1, len(scores)), scores.items(), strict=True):
        low, high = score.factor * np.array([point["intervals"][name] for point in points]).T
        axes.fill_between(readers, low, high, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(readers, [score.factor * point[name] for point in points], "o-", color=BLUE, ms=4)
        axes.set(title=_title(name, score), xlabel="Most readers pooled for an item")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(axis="y")
    return figure


def _comparison(evaluation: Evaluation, shown: str) -> Figure:
    models, scores = evaluation["models"], scores_of(evaluation)
    figure = new_figure(12, 0.95 + 0.32 * len(models))
    panels = figure.subplots(1, len(scores), sharey=True)
    for axes, (name, score) in zip(panels, scores.items(), strict=True):
        for row, (model, own) in enumerate(models.items()):
            colour, marker = (BLUE, "D") if model == shown else (SOFT, "o")
            axes.plot(score.factor * np.array(own["intervals"][name]), [row, row], color=colour)
            axes.plot(score.factor * own[name], row, marker, color=colour, markersize=5)
        axes.set_title(_title(name, score))
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.grid(axis="x")
        if name == "perplexity" and axes.dataLim.x1 > _WIDEST_LINEAR * axes.dataLim.x0:
            # One model that is sure and wrong would press all the others into a point.
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
    panels[0].set_yticks(range(len(models)), list(models))
    panels[0].set_ylim(len(models) - 0.5, -0.5)
    return figure


def _confusion(evaluation: Evaluation, shown: str, classes: Sequence[str]) -> Figure:
    order = [evaluation["classes"].index(name) for name in classes]
    counts = np.array(evaluation["models"][shown]["confusion"])[np.ix_(order, order)]
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    side = max(3.7, 0.55 * len(classes))
    figure = new_figure(side + 0.2, side)
    axes = figure.subplots()
    shades = LinearSegmentedColormap.from_list("share", ["#f7fafc", "#005a9c"])
    edges = np.arange(len(classes) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, edgecolor="white")
    for (row, column), share in np.ndenumerate(shares):
        text, colour = f"{counts[row, column]:,}\n{share:.0%}", "white" if share > 0.65 else INK
        axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), classes)
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Predicted", ylabel="True", title=f"Confusion matrix of {shown}")
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def _calibration(evaluation: Evaluation, shown: str, styles: Mapping[str, ClassStyle]) -> Figure:
    bins = pd.DataFrame(evaluation["models"][shown]["reliability"])
    bins = bins[bins["sentences"] >= FEWEST_IN_A_BIN]
    figure = new_figure(3.9, 3.7)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    lines = []
    for name, (colour, marker) in styles.items():
        own = bins[bins["class"] == name]
        lines += axes.plot(own["predicted"], own["observed"], color=colour, marker=marker, ms=4)
    axes.legend(lines, list(styles), loc="upper left")
    axes.set(xlabel="Predicted probability", ylabel="Share that bears the label")
    axes.set_title(f"Calibration of {shown}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def _objectives(evaluation: Evaluation) -> Iterator[tuple[str, list[list[float]]]]:
    """Yield the name and each fold's training curve, for the models that recorded one."""
    for name, own in evaluation["models"].items():
        if all(isinstance(fold.get("objective"), list) for fold in own["training"]):
            yield name, [fold["objective"] for fold in own["training"]]


def _training(curves: Mapping[str, list[list[float]]]) -> Figure:
    figure = new_figure(3.9, max(3.7, 1.8 * len(curves)))
    panels = figure.subplots(len(curves), squeeze=False)[:, 0]
    for axes, (name, folds) in zip(panels, curves.items(), strict=True):
        for at, objective in enumerate(folds):
            axes.plot(objective, _DASHES[at % len(_DASHES)], label=f"fold {at + 1}")
        axes.set(title=f"Training of {name}", ylabel="Log likelihood + log prior")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panels[-1].set_xlabel("Iteration")
    panels[0].legend(loc="lower right")
    return figure
