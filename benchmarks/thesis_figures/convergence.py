"""Figure 4.2: how fast each method trains logistic regression, on the PASCAL features."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize, minimize_scalar
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from benchmarks.harness import pascal_batch, print_table
from relgaze.data.arrays import Floats, Ints
from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.models import DEMLogisticRegression
from relgaze.models.base import encode_labels
from relgaze.models.density.logistic_objective import LogisticObjective
from relgaze.report.colours import BLUE, GREY, INK
from relgaze.report.figures import new_figure

FLAT_PRIOR = 1e12
MOST_PASSES = 10_000
GAPS = (1e-1, 1e-2, 1e-3, 1e-6)
LEAST_GAP = 1e-8

Curve = tuple[Ints, Floats]
"""Passes over the data so far, and the training perplexity, at the start and each iteration."""


def dem(x: Floats, labels: Ints, bound: str, accelerate: bool) -> Curve:
    model = DEMLogisticRegression(bound, C=FLAT_PRIOR, accelerate=accelerate, max_iter=MOST_PASSES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        history = model.fit(x, labels).history_
    return history.passes, np.exp(-history.log_likelihood / len(x))


def gradient_ascent(x: Floats, labels: Ints, tolerance: float) -> Curve:
    """Each golden-section search starts from the last step's length, and is `tolerance` exact."""
    objective = LogisticObjective(x, labels, FLAT_PRIOR)
    point, length = objective.evaluate(objective.origin()), 1 / len(x)
    rows = [(1, point.log_likelihood)]
    while objective.passes < MOST_PASSES:
        direction, tried = length * objective.gradient(point), {0.0: point}

        def loss(share: float, direction: Floats = direction, tried: dict = tried) -> float:
            if share not in tried:
                tried[share] = objective.evaluate(tried[0].parameters + share * direction)
            return -tried[share].objective

        found = minimize_scalar(loss, (0, 1), method="golden", options={"xtol": tolerance})
        if not found.success or found.x <= 0:
            break
        point, length = tried[found.x], length * found.x
        rows.append((objective.passes, point.log_likelihood))
    return _curve(rows, len(x))


def conjugate_gradients(x: Floats, labels: Ints) -> Curve:
    objective = LogisticObjective(x, labels, FLAT_PRIOR)
    origin = objective.origin()
    rows = [(1, -len(x) * np.log(objective.n_classes))]

    def loss(flat: Floats) -> tuple[float, Floats]:
        point = objective.evaluate(flat.reshape(origin.shape))
        return -point.objective, -objective.gradient(point).ravel()

    def record(intermediate_result: dict) -> None:
        rows.append((objective.passes, -intermediate_result["fun"]))

    minimize(loss, origin.ravel(), jac=True, method="CG", callback=record)
    return _curve(rows, len(x))


def _curve(rows: list[tuple[int, float]], n_rows: int) -> Curve:
    passes, log_likelihood = np.array(rows).T
    return passes.astype(np.int64), np.exp(-log_likelihood / n_rows)


# Name: the method, and its colour and line. The first four are drawn as in the thesis.
METHODS: dict[str, tuple[Callable[[Floats, Ints], Curve], str, str]] = {
    "Gradient ascent, search to 1%": (partial(gradient_ascent, tolerance=0.01), GREY, "--"),
    "DEM, global bound": (partial(dem, bound="global", accelerate=False), INK, "--"),
    "DEM, local bound": (partial(dem, bound="local", accelerate=False), INK, "-"),
    "Conjugate gradients": (conjugate_gradients, GREY, "-"),
    "Gradient ascent, search to 30%": (partial(gradient_ascent, tolerance=0.3), GREY, ":"),
    "Accelerated DEM, global": (partial(dem, bound="global", accelerate=True), BLUE, "--"),
    "Accelerated DEM, local": (partial(dem, bound="local", accelerate=True), BLUE, "-"),
}


def run() -> Figure:
    batch = pascal_batch()
    x = np.nan_to_num(scale(batch.means(VISIT_FEATURE_NAMES)))
    labels = encode_labels(batch)[1]
    peer = LogisticRegression(C=FLAT_PRIOR, solver="newton-cg", tol=1e-10).fit(x, labels)
    best = float(np.exp(log_loss(labels, peer.predict_proba(x))))
    curves = {name: method(x, labels) for name, (method, _, _) in METHODS.items()}

    def passes_to(gap: float, curve: Curve) -> str:
        near = curve[0][(curve[1] - best < gap) & (curve[0] <= MOST_PASSES)]
        return f"{near[0]:,}" if len(near) else f"over {MOST_PASSES:,}"

    print_table(
        f"Figure 4.2: passes to come this near scikit-learn's perplexity of {best:.4f}",
        ["Method", *(f"{gap:g}" for gap in GAPS)],
        ([name, *(passes_to(gap, curve) for gap in GAPS)] for name, curve in curves.items()),
    )
    return _draw(curves, best)


def _draw(curves: dict[str, Curve], best: float) -> Figure:
    figure = new_figure(8, 3.8)
    early, whole = figure.subplots(1, 2)
    for name, (passes, perplexity) in curves.items():
        _, colour, line = METHODS[name]
        early.plot(passes, perplexity, line, color=colour, label=name)
        whole.loglog(passes, (perplexity - best).clip(LEAST_GAP / 10), line, color=colour)
    early.set(title="The first passes", xlim=(0, 150), ylabel="Training perplexity")
    whole.set(title="The whole run", xlim=(1, MOST_PASSES), ylim=(LEAST_GAP, 1))
    whole.set_ylabel("Perplexity above the optimum")
    whole.xaxis.set_major_formatter("{x:,.0f}")
    whole.yaxis.set_major_formatter("{x:.0e}")
    whole.minorticks_off()
    for axes in (early, whole):
        axes.set_xlabel("Passes over the data")
    figure.legend(loc="outside lower center", ncols=4, fontsize=8, columnspacing=1.2)
    return figure
