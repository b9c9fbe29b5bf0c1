"""Perceived relevance in the g-REL recordings, from the raw samples.

Run: python -m benchmarks.grel_accuracy [MODEL...]
"""

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.corpora import grel
from benchmarks.harness import print_table
from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.base import RelevanceModel
from relgaze.models.evaluation.cross_validation import ModelResult, cross_validate
from relgaze.models.named import model_class
from relgaze.models.summaries.logistic import ScreenModel

Models = Mapping[str, type[RelevanceModel]]

COMPARED = ("majority", "layout", "lda", "dhmm", "logistic", "gp")
SCREEN_WIDTH_PX = 2560
SEEDS = range(1, 11)
SCORES = ("balanced_accuracy", "accuracy", "auc", "perplexity")
HEADER = ("Model", "Balanced accuracy", "Accuracy", "AUC", "Perplexity")


class WithoutEnding(ScreenModel):
    end_cues = False


class TrainingPriors(ScreenModel):
    """`screen`, with its probabilities moved to the class frequencies of the training data."""

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        self.counts_ = np.bincount(labels)
        return super()._fit(x, labels, batch)

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        weighted = super()._predict(x, batch) * self.counts_
        return weighted / weighted.sum(axis=1, keepdims=True)


VARIANTS = {
    "screen": ScreenModel,
    "screen, without the ending": WithoutEnding,
    "screen, at the training frequencies": TrainingPriors,
}


def results(
    batch: SequenceBatch, models: Models, split: str = "both", seed: int | None = None
) -> dict[str, ModelResult]:
    return cross_validate(batch, models, split=split, seed=seed, n_jobs=1).models


def rows(by_model: Mapping[str, ModelResult]) -> Iterator[list[str]]:
    for name, result in by_model.items():
        estimates = [
            (result.scores[score].value, *result.scores[score].interval) for score in SCORES
        ]
        yield [name, *("{:.3f} ({:.2f} to {:.2f})".format(*each) for each in estimates)]


def over_seeds(batch: SequenceBatch) -> Iterator[list[str]]:
    partitions = [results(batch, VARIANTS, seed=seed) for seed in SEEDS]
    for name in VARIANTS:
        scores = [each[name].scores["balanced_accuracy"].value for each in partitions]
        yield [name, *(f"{summary(scores):.3f}" for summary in (np.mean, min, max))]


def main(names: Sequence[str]) -> None:
    # The screen's size in cm is unknown, and the split that shares texts is meant to.
    warnings.simplefilter("ignore", InputWarning)
    with TemporaryDirectory() as folder:
        batch = grel(Path(folder, "text-wide")).batch
        wide = grel(Path(folder, "screen-wide"), 0, SCREEN_WIDTH_PX).batch
    found = results(batch, {name: model_class(name) for name in names} | VARIANTS)
    found |= results(wide, {"screen, with boxes as wide as the screen": ScreenModel})
    print_table(f"New readers and new texts, {len(batch)} trials", HEADER, rows(found))
    print_table(
        f"Balanced accuracy on {len(SEEDS)} seeded partitions of the same trials",
        ["Model", "Mean", "Lowest", "Highest"],
        over_seeds(batch),
    )
    leaky = results(
        batch, {name: model_class(name) for name in ("layout", "screen")}, "participants"
    )
    print_table("New readers on known texts", HEADER, rows(leaky))


if __name__ == "__main__":
    main(sys.argv[1:] or COMPARED)
