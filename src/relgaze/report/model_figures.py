"""The figures of an evaluation, which is as `evaluate --json` gives it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from relgaze.report.contents import TaskModels
from relgaze.report.figures import BLUE, GREY, INK, SOFT, class_styles, house_style, new_figure

Evaluation = Mapping[str, Any]


class Score(NamedTuple):
    """How a score is shown: under a heading, times a factor, to some decimals."""

    heading: str
    factor: int
    decimals: int


SCORES = {
    "accuracy": Score("Accuracy, %", 100, 1),
    "balanced_accuracy": Score("Balanced accuracy, %", 100, 1),
    "perplexity": Score("Perplexity", 1, 2),
    "auc": Score("AUC, R against I", 1, 2),
}
FIGURES = ("comparison", "confusion", "calibration", "training")
FEWEST_IN_A_BIN = 5

_DASHES = ("-", "--", ":", "-.")


def model_figures(models: TaskModels) -> dict[str, Figure]:
    """Those of `FIGURES` that can be drawn. Each says so itself if the gaze is simulated."""
    if not (evaluation := models.evaluation) or not (shown := models.shown):
        return {}
    with house_style():
        figures = {
            "comparison": _comparison(evaluation, shown),
            "confusion": _confusion(evaluation, shown),
            "calibration": _calibration(evaluation, shown),
        }
        if curves := dict(_objectives(evaluation)):
            figures["training"] = _training(curves)
        if models.simulated:
            for figure in figures.values():
                figure.supxlabel("Simulated gaze", x=0.99, ha="right", fontsize=7.5, color=SOFT)
    return figures


def scores_of(evaluation: Evaluation) -> dict[str, Score]:
    """Those that it has."""
    first = next(iter(evaluation["models"].values()))
    return {name: score for name, score in SCORES.items() if name in first}


def _comparison(evaluation: Evaluation, shown: str) -> Figure:
    models, scores = evaluation["models"], scores_of(evaluation)
    figure = new_figure(12, 0.95 + 0.32 * len(models))
    panels = figure.subplots(1, len(scores), sharey=True)
    for axes, (name, score) in zip(panels, scores.items(), strict=True):
        for row, (model, own) in enumerate(models.items()):
            colour, marker = (BLUE, "D") if model == shown else (SOFT, "o")
            axes.plot(score.factor * np.array(own["intervals"][name]), [row, row], color=colour)
            axes.plot(score.factor * own[name], row, marker, color=colour, markersize=5)
        axes.set_title(score.heading + " (lower is better)" * (name == "perplexity"))
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(models)), list(models))
    panels[0].set_ylim(len(models) - 0.5, -0.5)
    return figure


def _confusion(evaluation: Evaluation, shown: str) -> Figure:
    classes, counts = evaluation["classes"], np.array(evaluation["models"][shown]["confusion"])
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


def _calibration(evaluation: Evaluation, shown: str) -> Figure:
    bins = pd.DataFrame(evaluation["models"][shown]["reliability"])
    bins = bins[bins["sentences"] >= FEWEST_IN_A_BIN]
    figure = new_figure(3.9, 3.7)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    styles, lines = class_styles(evaluation["classes"]), []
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
    """For each model that records its objective, that of each fold."""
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
