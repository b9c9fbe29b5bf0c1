"""Every named model on the PASCAL table, what each part adds, and the thesis's claims.

Run: python -m benchmarks.pascal_accuracy
"""

import warnings
from collections.abc import Mapping
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.harness import FIGURES, pascal_batch, print_table
from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.evaluation.calibration import reliability_curves
from relgaze.models.evaluation.cross_validation import Evaluation, cross_validate
from relgaze.models.evaluation.scoring import Difference, Estimate
from relgaze.models.features import sentences
from relgaze.models.hmm.relevance import DiscriminativeHMM
from relgaze.models.named import MODELS, model_class, without_end_cues
from relgaze.models.quota import USUAL_QUOTAS
from relgaze.models.summaries.competition import Competition
from relgaze.report.colours import BLUE, GREEN, VERMILION

SCORES = {"accuracy": (100, ".1f"), "perplexity": (1, ".2f"), "auc": (1, ".2f")}
HEADINGS = ["Accuracy, %", "Perplexity", "AUC"]
ALSO_WITHOUT_END_CUES = ("hmm", "dhmm", "global", "logistic", "competition", "ensemble")
ALSO_WITH_QUOTA = ("lda", "dhmm", "logistic", "ensemble")
CURVES = {"hmm": (GREEN, "^"), "dhmm": (BLUE, "s"), "ensemble": (VERMILION, "o")}


class OneState(DiscriminativeHMM):
    """`dhmm` with the same features and training, but blind to the order of its rows."""

    n_states = 1


class Blinded(Competition):
    """`competition` without the summaries whose names end in `hidden`."""

    hidden: tuple[str, ...]

    def _columns(self, x: Floats) -> Floats:
        return super()._columns(x) * [not n.endswith(self.hidden) for n in self.summaries_.names]


class WithoutReader(Blinded):
    hidden = ("_for_reader",)


class WithoutNeighbours(Blinded):
    hidden = ("_above", "_below")


class WithoutTrialMeans(Competition):
    """`competition` on the measures as they are."""

    def fit(self, batch: SequenceBatch) -> Any:
        with patch.object(sentences, "against_trial", lambda values, trials: values):
            return super().fit(batch)

    def predict_proba(self, batch: SequenceBatch) -> Floats:
        with patch.object(sentences, "against_trial", lambda values, trials: values):
            return super().predict_proba(batch)


VARIANTS = {
    "one state": OneState,
    "no trial means": WithoutTrialMeans,
    "no reader means": WithoutReader,
    "no neighbours": WithoutNeighbours,
}
# Each part, and the pair of models that differ in it.
PARTS = {
    ("hmm", "lda"): "The time series, as the thesis tests it",
    ("dhmm", "one state"): "The time series, other things equal",
    ("dhmm", "hmm"): "Discriminative training",
    ("dhmm-posterior", "hmm-posterior"): "The discriminative posterior, over the joint one",
    ("dhmm-posterior", "dhmm"): "Averaging over that posterior",
    ("global", "dhmm"): "Modelling the whole trial",
    ("competition", "no trial means"): "Normalising by trial",
    ("competition", "no reader means"): "Normalising by the reader's earlier trials",
    ("competition", "no neighbours"): "The sentences before and after",
    ("crf", "logistic"): "A chain over the lines",
    ("gp", "logistic"): "A kernel",
    ("competition", "logistic"): "Rounds and rivalry",
    ("ensemble", "competition"): "Adding `general` and `global`",
    ("ensemble", "dhmm"): "All of it",
}


def shown(estimate: Estimate, scale: float, style: str) -> str:
    value, low, high = (format(scale * x, style) for x in (estimate.value, *estimate.interval))
    return f"{value} ({low} to {high})"


def tested(difference: Difference, sign: int, scale: float, style: str) -> str:
    low, high = sorted(sign * end for end in difference.interval)
    estimate = Estimate(sign * difference.difference, (low, high))
    return f"{shown(estimate, scale, style)}, p = {difference.p:.2g}"


def print_scores(title: str, evaluations: Mapping[str, Evaluation], names: list[str]) -> None:
    header = [f"{split}{heading}" for split in evaluations for heading in HEADINGS]
    rows = (
        [f"`{name}`"]
        + [
            shown(evaluation.models[name].scores[score], *form)
            for evaluation in evaluations.values()
            for score, form in SCORES.items()
        ]
        for name in names
    )
    print_table(title, ["Model", *header], rows)


def print_parts(evaluation: Evaluation) -> None:
    pairs = {(each.model, each.against): (each, 1) for each in evaluation.comparisons}
    pairs |= {(each.against, each.model): (each, -1) for each in evaluation.comparisons}
    rows = (
        [
            part,
            " − ".join(f"`{name}`" if name in MODELS else name for name in pair),
            tested(comparison.accuracy, sign, 100, "+.1f"),
            tested(comparison.log_loss, sign, 1, "+.3f"),
        ]
        for pair, part in PARTS.items()
        for comparison, sign in [pairs[pair]]
    )
    print_table("What each part adds", ["Part", "Models", "Accuracy, points", "Log loss"], rows)


def plot_calibration(evaluation: Evaluation) -> Figure:
    classes = list(evaluation.classes)
    figure, panels = plt.subplots(1, 3, figsize=(9, 3.2), sharey=True, layout="constrained")
    for name, (colour, marker) in CURVES.items():
        table = evaluation.models[name].predictions
        labels = pd.Index(classes).get_indexer(table["label"])
        curves = reliability_curves(classes, labels, table[[f"p_{c}" for c in classes]].to_numpy())
        for axes, of_class in zip(panels, classes, strict=True):
            bins = curves[curves["class"] == of_class]
            axes.plot(bins["predicted"], bins["observed"], color=colour, linewidth=1)
            sizes = 2.5 * np.sqrt(bins["sentences"])
            axes.scatter(
                "predicted", "observed", sizes, colour, marker=marker, data=bins, label=name
            )
    for axes, of_class in zip(panels, classes, strict=True):
        axes.axline((0, 0), slope=1, color="0.6", linewidth=1, linestyle=":", zorder=0)
        axes.set(xlabel=f"Predicted probability of {of_class}", aspect="equal")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="Share that bear the label")
    panels[0].legend(frameon=False)
    return figure


def main() -> None:
    warnings.simplefilter("ignore", InputWarning)
    batch = pascal_batch()
    named = {name: model_class(name) for name in MODELS if name not in ("screen", "text")}
    on_items = cross_validate(batch, named | VARIANTS)
    exact = on_items.models["ensemble"].to_dict()
    print({score: exact[score] for score in (*SCORES, "expected_calibration_error")})
    print_parts(on_items)
    plot_calibration(on_items).savefig(FIGURES / "calibration.png", dpi=130)

    blind = {name: without_end_cues(named[name]) for name in ALSO_WITHOUT_END_CUES}
    print_scores("Without end-of-trial cues", {"": cross_validate(batch, blind)}, list(blind))
    counted = {name: named[name] for name in ALSO_WITH_QUOTA}
    with_quota = cross_validate(batch, counted, quota=USUAL_QUOTAS["question"])
    print_scores("With the quota", {"": with_quota}, list(counted))
    on_both = cross_validate(batch, named, split="both")
    print_scores("Every model", {"Questions: ": on_items, "Both: ": on_both}, list(named))


if __name__ == "__main__":
    main()
