"""What adapting gains, on PASCAL readers and questions that no model has seen.

Run: python -m benchmarks.adaptation [MODEL]
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import pascal_batch, print_table
from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.adaptation import AdaptedModel
from relgaze.models.base import RelevanceModel
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.evaluation.splits import make_folds
from relgaze.models.linear_correction import in_classes
from relgaze.models.named import DEFAULT_MODEL, model_class
from relgaze.models.partial import PartialTrialModel
from relgaze.models.partial.visits import recorded_trials

SEED = 1
READER_FOLDS, QUESTION_FOLDS = 4, 3
WAYS = ("Base alone", "Adapted", "Lab alone")


def slowed(batch: SequenceBatch, factors: Floats) -> SequenceBatch:
    """Each sequence's durations times its factor."""
    is_duration = [name.endswith("_ms") for name in batch.feature_names]
    of_rows = np.repeat(factors, batch.lengths)[:, None]
    return replace(batch, values=batch.values * np.where(is_duration, of_rows, 1))


LABS: dict[str, Callable[[SequenceBatch], SequenceBatch]] = {
    "As recorded": lambda batch: batch,
    "C labelled R": lambda batch: replace(batch, index=batch.index.replace({"label": {"C": "R"}})),
    "Simulated: all durations × 1.6": lambda batch: slowed(batch, np.full(len(batch), 1.6)),
    "Simulated: durations on R × 1.3": lambda batch: slowed(
        batch, np.where(batch.index["label"] == "R", 1.3, 1)
    ),
}


def splits(batch: SequenceBatch) -> Iterator[list[SequenceBatch]]:
    """The base's data, the lab's two readers, and the test. No reader is in two of them."""
    readers = batch.index["participant"]
    groups = [
        readers.iloc[fold.test].unique()
        for fold in make_folds(batch, "participants", READER_FOLDS, SEED)
    ]
    for fold in make_folds(batch, "items", QUESTION_FOLDS, SEED):
        is_new = np.isin(np.arange(len(batch)), fold.test)
        for tested, following in zip(groups, groups[1:] + groups[:1], strict=True):
            in_test, in_lab = (
                readers.isin(tested).to_numpy(),
                readers.isin(following[:2]).to_numpy(),
            )
            parts = (~is_new & ~in_test & ~in_lab, ~is_new & in_lab, is_new & in_test)
            yield [batch.take(part) for part in parts]


def outcomes(model: RelevanceModel | PartialTrialModel, test: SequenceBatch) -> pd.DataFrame:
    """A row for each sentence. The partial model sees the first half of each trial's fixations."""
    if isinstance(model, PartialTrialModel):
        found, scored = [], []
        for visits, lengths, sequences in recorded_trials(test):
            past = visits.first_fixations((visits.fixation_count.sum() + 1) // 2)
            seen = np.unique(past.sentence)
            found.append(model.predict_proba(past, lengths)[seen])
            scored.append(sequences[seen])
        probabilities, index = np.vstack(found), test.index.iloc[np.concatenate(scored)]
    else:
        probabilities, index = predict_blind(model, test), test.index
    classes = sorted(set(test.index["label"]))
    probabilities = in_classes(probabilities, model.classes_, classes)
    labels = np.searchsorted(classes, index["label"].to_numpy(str))
    loss = -np.log(probabilities[np.arange(len(labels)), labels])
    return index[["item"]].assign(right=probabilities.argmax(axis=1) == labels, loss=loss)


def cells(rows: pd.DataFrame) -> list[str]:
    """Each way's scores, and what adapting does to the log loss, with questions resampled."""
    means = rows.groupby("way")[["right", "loss"]].mean().loc[list(WAYS)]
    losses = rows.groupby(["item", "way"])["loss"].agg(["sum", "size"]).unstack()
    change = (losses["sum", "Adapted"] - losses["sum", "Base alone"]).to_numpy()
    sizes = losses["size", "Adapted"].to_numpy()
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    low, high = np.percentile(change[draws].sum(axis=1) / sizes[draws].sum(axis=1), [2.5, 97.5])
    return [
        *(f"{right:.1%}, {np.exp(loss):.2f}" for right, loss in means.to_numpy()),
        f"{change.sum() / sizes.sum():+.3f} ({low:+.3f} to {high:+.3f})",
    ]


def main(name: str) -> None:
    pieces, sizes = [], []
    for first, own, test in splits(pascal_batch()):
        sizes.append([part.trial_numbers.max() + 1 for part in (first, own)])
        base, base_partial = model_class(name)().fit(first), PartialTrialModel().fit(first)
        for lab, change in LABS.items():
            unfitted = {
                f"`{name}`": (base, AdaptedModel(name, base), model_class(name)()),
                "partial": (
                    base_partial,
                    PartialTrialModel(base=base_partial),
                    PartialTrialModel(),
                ),
            }
            for kind, (as_it_is, *others) in unfitted.items():
                models = [as_it_is, *(model.fit(change(own)) for model in others)]
                pieces += [
                    outcomes(model, change(test)).assign(kind=kind, lab=lab, way=way)
                    for way, model in zip(WAYS, models, strict=True)
                ]
    n_base, n_lab = np.mean(sizes, axis=0)
    for kind, rows in pd.concat(pieces).groupby("kind", sort=False):
        print_table(
            f"{kind}: accuracy and perplexity. Base of {n_base:.0f} trials, lab of {n_lab:.0f}",
            ["The lab's gaze", *WAYS, "Log loss, adapted − base"],
            ([lab, *cells(part)] for lab, part in rows.groupby("lab", sort=False)),
        )


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL)
