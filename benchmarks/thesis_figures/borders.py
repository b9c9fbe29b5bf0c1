"""Figure 2.3: a linear discriminant's class borders, by conditional and by joint likelihood.

As in the thesis, both models have the within-class covariance and differ in their centroids alone.
The thesis does not give its toy data. Gaussian classes are added as a control.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.metrics import log_loss

from benchmarks.harness import print_table
from relgaze.data.arrays import Floats, Ints
from relgaze.models import DEMLogisticRegression, LinearDiscriminantClassifier
from relgaze.report.colours import BLUE, INK, ORANGE, SOFT
from relgaze.report.figures import new_figure

N_TRAINING, N_TEST = 400, 100_000
LIMITS = (-5.0, 5.0), (-3.3, 3.3)

Toy = Callable[[int, np.random.Generator], tuple[Floats, Ints]]


def skewed(n: int, random: np.random.Generator) -> tuple[Floats, Ints]:
    """Each class crowds against the border, and thins out away from it."""
    labels = np.arange(n) % 2
    across = (2 * labels - 1) * (random.exponential(1.2, n) + random.normal(0, 0.2, n))
    return np.c_[across, random.normal(size=n)], labels


def gaussian(n: int, random: np.random.Generator) -> tuple[Floats, Ints]:
    """With the means and variances of `skewed`."""
    labels = np.arange(n) % 2
    across = random.normal(1.2 * (2 * labels - 1), np.hypot(1.2, 0.2))
    return np.c_[across, random.normal(size=n)], labels


TOYS: dict[str, Toy] = {"Skewed classes": skewed, "Gaussian classes": gaussian}


class Discriminant(NamedTuple):
    """Two equally likely Gaussians: (2, 2) `centroids`, and their (2, 2) `covariance`."""

    centroids: Floats
    covariance: Floats

    @property
    def weights(self) -> Floats:
        return np.linalg.solve(self.covariance, self.centroids[1] - self.centroids[0])

    def probability(self, x: Floats) -> Floats:
        """Of the second class."""
        return expit((x - self.centroids.mean(axis=0)) @ self.weights)


def fit_both(x: Floats, labels: Ints) -> dict[str, Discriminant]:
    joint = LinearDiscriminantClassifier("joint", prior_strength=0).fit(x, labels)
    # Free centroids can give any linear log odds, so the best are logistic regression's.
    logistic = DEMLogisticRegression(C=1e12).fit(x, labels)
    weights, mean = logistic.coef_[0], x.mean(axis=0)
    middle = mean - weights * logistic.decision_function([mean]) / (weights @ weights)
    centroids = middle + np.outer([-0.5, 0.5], joint.covariance_ @ weights)
    return {
        "conditional": Discriminant(centroids, joint.covariance_),
        "joint": Discriminant(joint.means_, joint.covariance_),
    }


def run() -> Figure:
    figure, random, rows = new_figure(7, 5), np.random.default_rng(0), []
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for (name, toy), pair in zip(TOYS.items(), panels, strict=True):
        (x, labels), (new, truth) = toy(N_TRAINING, random), toy(N_TEST, random)
        for (criterion, model), axes in zip(fit_both(x, labels).items(), pair, strict=True):
            _draw(axes, model, x, labels)
            axes.set_title(f"{name}, {criterion} likelihood")
            width = 2 * np.log(9) / np.linalg.norm(model.weights)
            perplexity = np.exp(log_loss(truth, model.probability(new)))
            rows.append([name, criterion, f"{width:.2f}", f"{perplexity:.3f}"])
    header = ["Simulated data", "Likelihood", "Width from p = 0.1 to 0.9", "Test perplexity"]
    print_table("Figure 2.3", header, rows)
    figure.supxlabel(
        "Lines: p(class | x) from 0.1 to 0.9, in steps of 0.1, with 0.5 in bold", size=8
    )
    return figure


def _draw(axes: Axes, model: Discriminant, x: Floats, labels: Ints) -> None:
    axes.plot(*x[labels == 0].T, "x", color=ORANGE, markersize=3.5)
    axes.plot(*x[labels == 1].T, "o", color=BLUE, markersize=3.5, fillstyle="none", mew=0.7)
    grid = np.meshgrid(*(np.linspace(*limits, 300) for limits in LIMITS))
    probability = model.probability(np.dstack(grid))
    axes.contour(*grid, probability, np.arange(1, 10) / 10, colors=SOFT, linewidths=0.6)
    axes.contour(*grid, probability, [0.5], colors=INK, linewidths=1.4)
    axes.set(xlim=LIMITS[0], ylim=LIMITS[1], aspect="equal")
