"""Every trainer on the PASCAL table, from the same start and prior, by passes and by time.

Run: python -m benchmarks.trainers
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter
from threadpoolctl import threadpool_limits

from benchmarks.harness import FIGURES, pascal_batch, print_machine, print_table
from relgaze.data.arrays import Floats
from relgaze.models import HMMClassifier
from relgaze.models.features.emissions import FAMILY_OF_FEATURE, visit_sequences
from relgaze.models.trainers.monitor import History
from relgaze.report.colours import BLUE, GREEN, ORANGE, PURPLE, VERMILION

PASSES = 500
SHOWN_AT = (0, 10, 50, 200, PASSES)
# Each has a line style of its own, for print.
TRAINERS = {
    "dem": ("DEM", VERMILION, "-"),
    "lbfgs": ("L-BFGS", BLUE, "--"),
    "ebw": ("Extended Baum-Welch", GREEN, "-."),
    "tm": ("TM", PURPLE, ":"),
    "viterbi": ("Viterbi (best paths)", ORANGE, (0, (5, 1, 1, 1, 1, 1))),
}


def perplexity(history: History, n_sequences: int) -> Floats:
    return np.exp(-history.log_likelihood / n_sequences)


def plot(histories: dict[str, History], n_sequences: int, em_perplexity: float) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for trainer, history in histories.items():
        label, colour, style = TRAINERS[trainer]
        shown = history.passes <= PASSES
        for axes, effort in zip(panels, (history.passes, history.seconds), strict=True):
            curve = perplexity(history, n_sequences)[shown]
            axes.plot(effort[shown], curve, color=colour, linestyle=style, label=label)
    for axes, effort in zip(panels, ("Passes over the data", "Seconds"), strict=True):
        axes.axhline(em_perplexity, color="0.4", linewidth=1, label="EM, converged")
        axes.set(xscale="log", yscale="log", xlabel=effort)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    panels[0].set(ylabel="Training perplexity", yticks=[1.7, 1.8, 2, 2.25, 2.5, 3])
    panels[0].yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def main() -> None:
    print_machine()
    batch = pascal_batch()
    sequences, labels = visit_sequences(batch), batch.index["label"].to_numpy(str)

    def fit(trainer: str) -> HMMClassifier:
        return HMMClassifier(
            trainer=trainer,
            families=list(FAMILY_OF_FEATURE.values()),
            end_state=True,
            prior_strength=1,
            max_iter=PASSES,
            tol=0,
            random_state=0,
        ).fit(sequences, labels)

    with threadpool_limits(1):
        histories = {trainer: fit(trainer).history_ for trainer in TRAINERS}
        em = fit("em")
    em_perplexity = np.exp(-em.predict_log_proba(sequences)[labels[:, None] == em.classes_].mean())

    rows = []
    for trainer, history in histories.items():
        at = np.searchsorted(history.passes, SHOWN_AT, side="right").clip(1) - 1
        figures = [f"{value:.3f}" for value in perplexity(history, len(batch))[at]]
        rows.append([f"`{trainer}`", *figures, f"{history.seconds[at[-1]]:.1f}"])
    header = ["Trainer", "Start", *map(str, SHOWN_AT[1:]), "Seconds"]
    print_table("Training perplexity after so many passes", header, rows)
    print(f"\nEM, converged: {em_perplexity:.3f}")
    FIGURES.mkdir(exist_ok=True)
    plot(histories, len(batch), em_perplexity).savefig(FIGURES / "trainers.png", dpi=130)


if __name__ == "__main__":
    main()
