"""The model of partial trials on new questions, against time into the trial.

Run: python -m benchmarks.live_accuracy [SEED]

Without a seed, the folds are the questions' numbers modulo 5.
"""

import sys
from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.harness import FIGURES, pascal_batch, print_table
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.splits import make_folds
from relgaze.models.partial import PartialTrialModel, VisitsSoFar
from relgaze.models.partial.visits import recorded_trials
from relgaze.report.colours import BLUE

SECONDS, SHARE = "Seconds of gaze on words", "Share of the trial's gaze, %"
MOMENTS = {SECONDS: (0.5, 1, 2, 3, 4, 6, 8, 10), SHARE: (10, 25, 40, 50, 60, 75, 90, 100)}
COLOURS = {"Partial model": BLUE, "Majority": "0.45"}
RESAMPLES = 2000


def moments(visits: VisitsSoFar) -> Iterator[tuple[str, float, VisitsSoFar]]:
    """The fixations that had ended by each moment, if any had and the trial had not."""
    ends_ms = np.repeat(visits.visit_ms / visits.fixation_count, visits.fixation_count).cumsum()
    for clock, times in MOMENTS.items():
        for time in times:
            now_ms = time * 1000 if clock == SECONDS else time / 100 * ends_ms[-1]
            if ends_ms[0] <= now_ms <= ends_ms[-1]:
                yield clock, time, visits.first_fixations(np.sum(ends_ms <= now_ms))


def held_out(batch: SequenceBatch, seed: int | None) -> pd.DataFrame:
    """A row for each model, moment and sentence that had been looked at by then."""
    rows = []
    for fold in make_folds(batch, seed=seed):
        model, test = PartialTrialModel().fit(batch.take(fold.train)), batch.take(fold.test)
        labels = np.searchsorted(model.classes_, test.index["label"].to_numpy(str))
        for visits, lengths, sequences in recorded_trials(test):
            item, trial = test.index.loc[sequences[0], ["item", "trial"]]
            for clock, time, past in moments(visits):
                probabilities = model.predict_proba(past, lengths)
                for seen in np.unique(past.sentence):
                    label = labels[sequences[seen]]
                    both = (probabilities[seen], model.frequencies_)
                    rows += [
                        (clock, time, name, item, trial, p.argmax() == label, -np.log(p[label]))
                        for name, p in zip(COLOURS, both, strict=True)
                    ]
    return pd.DataFrame(rows, columns=["clock", "time", "model", "item", "trial", "right", "loss"])


def scores(rows: pd.DataFrame) -> pd.Series:
    """With 95% intervals from resampling the questions."""
    items = rows.assign(n=1).groupby("item")[["right", "loss", "n"]].sum().to_numpy(float)
    draws = np.random.default_rng(0).integers(len(items), size=(RESAMPLES, len(items)))
    right, loss, n = np.vstack([items.sum(axis=0), items[draws].sum(axis=1)]).T
    found = {"trials": rows["trial"].nunique(), "sentences": len(rows)}
    for name, values in ("accuracy", 100 * right / n), ("perplexity", np.exp(loss / n)):
        low, high = np.percentile(values[1:], [2.5, 97.5])
        found |= {name: values[0], f"{name}_low": low, f"{name}_high": high}
    return pd.Series(found)


def plot(table: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(
        2, 2, figsize=(8, 5.2), sharex="col", sharey="row", layout="constrained"
    )
    for column, clock in zip(panels.T, MOMENTS, strict=True):
        for axes, score in zip(column, ("accuracy", "perplexity"), strict=True):
            for name, colour in COLOURS.items():
                curve = table.loc[clock, name]
                axes.plot(curve[score], "o-", color=colour, markersize=3, label=name)
                band = curve[f"{score}_low"], curve[f"{score}_high"]
                axes.fill_between(curve.index, *band, color=colour, alpha=0.15, linewidth=0)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.2)
        column[1].set(xlabel=clock)
    panels[0, 0].set(ylabel="Accuracy, %")
    panels[1, 0].set(ylabel="Perplexity (lower is better)")
    legend = panels[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=2, frameon=False)
    return figure


def main(seed: int | None) -> None:
    rows = held_out(pascal_batch(), seed)
    table = rows.groupby(["clock", "model", "time"])[["item", "trial", "right", "loss"]].apply(
        scores
    )
    for clock in MOMENTS:
        ours, majority = (table.loc[clock, name].itertuples() for name in COLOURS)
        print_table(
            "The sentences looked at so far, in the trials still under way",
            [clock, "Trials", "Sentences", "Accuracy, %", "Majority", "Perplexity", "Majority"],
            (
                [
                    f"{at.Index:g}",
                    f"{at.trials:.0f}",
                    f"{at.sentences:,.0f}",
                    f"{at.accuracy:.1f} ({at.accuracy_low:.1f} to {at.accuracy_high:.1f})",
                    f"{base.accuracy:.1f}",
                    f"{at.perplexity:.2f}",
                    f"{base.perplexity:.2f}",
                ]
                for at, base in zip(ours, majority, strict=True)
            ),
        )
    plot(table).savefig(FIGURES / "live_accuracy.png", dpi=130)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else None)
